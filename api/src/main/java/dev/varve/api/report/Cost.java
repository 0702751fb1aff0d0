package dev.varve.api.report;

/** The files that some work would open after partitions and clusters are pruned, beside all those of its sources. */
public interface Cost {
    /** The stored size of the files to open. Fewer bytes are read where only some columns or row groups are needed. */
    long bytes();

    /** The number of files to open. */
    long files();

    /** The stored size of all the sources' files. */
    long totalBytes();

    /** The number of all the sources' files. */
    long totalFiles();
}
