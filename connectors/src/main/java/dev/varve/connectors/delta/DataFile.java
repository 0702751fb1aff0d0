package dev.varve.connectors.delta;

import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.storage.StoredFile;
import java.io.Serializable;
import java.net.URI;
import java.util.Collection;
import java.util.Map;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * One live file of a Delta table.
 *
 * @param path URI-encoded, and as a rule relative to the table
 * @param partition the values of the partition columns that are not NULL, as the log spells them
 * @param stats Delta's JSON statistics, or empty text
 * @param origin the folder that it lies in, if that is not its table's but that of which its table is a {@link TableCopy}
 */
public record DataFile(
        String path,
        Map<String, String> partition,
        long size,
        long modified,
        String stats,
        @Nullable Deletions deletions,
        @Nullable URI origin)
        implements Serializable {
    private static final Pattern RECORDS = Pattern.compile("\"numRecords\"\\s*:\\s*(\\d+)");

    public DataFile(
            String path,
            Map<String, String> partition,
            long size,
            long modified,
            String stats,
            @Nullable Deletions deletions) {
        this(path, partition, size, modified, stats, deletions, null);
    }

    /** This file, lying in another table's folder. */
    DataFile from(Path table) {
        return new DataFile(path, partition, size, modified, stats, deletions, table.toUri());
    }

    /** A deletion vector. */
    public record Deletions(String storage, String location, @Nullable Integer offset, int size, long rows)
            implements Serializable {}

    /** Differs whenever the rows do. */
    public String id() {
        return deletions == null ? path : id(path, deletions.location(), deletions.offset());
    }

    static String id(String path, String deletions, @Nullable Object offset) {
        return path + "#" + deletions + "@" + offset;
    }

    /** The rows that are not deleted, if the statistics tell. */
    public OptionalLong rows() {
        Matcher records = RECORDS.matcher(stats);
        return records.find()
                ? OptionalLong.of(Long.parseLong(records.group(1)) - (deletions == null ? 0 : deletions.rows()))
                : OptionalLong.empty();
    }

    public StoredFile in(Path table) {
        return new StoredFile(
                new Path(origin == null ? table : new Path(origin), new Path(URI.create(path))).toUri(),
                size,
                modified);
    }

    public static long bytes(Collection<DataFile> files) {
        return files.stream().mapToLong(DataFile::size).sum();
    }

    public static long rows(Collection<DataFile> files) {
        return files.stream().mapToLong(file -> file.rows().orElse(0)).sum();
    }

    /** The same for the same files, in any order. */
    public static String fingerprint(Collection<DataFile> files) {
        return Fingerprint.of(files.stream().map(DataFile::id).sorted());
    }
}
