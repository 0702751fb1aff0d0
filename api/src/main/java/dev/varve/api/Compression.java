package dev.varve.api;

/** How text files are compressed. */
public enum Compression {
    /** Plain text. */
    NONE,
    /** Gzip. */
    GZIP
}
