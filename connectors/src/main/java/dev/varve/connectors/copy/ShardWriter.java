package dev.varve.connectors.copy;

import com.google.common.base.Preconditions;
import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import dev.varve.api.Format;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.formats.ShardReader;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.PartitionFolders;
import dev.varve.connectors.spark.PlainObjects;
import dev.varve.connectors.spark.RowHash;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.spark.parquet.ParquetWriters;
import dev.varve.connectors.spark.parquet.WidenedFile;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.Serializable;
import java.net.URI;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.ProjectingInternalRow;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;

/**
 * Puts shards into a table's folder as Parquet files, which no reader sees until they are committed. A shard's rows
 * arrive together and belong to one partition, so nothing is sorted or shuffled. Every attempt of a task writes under
 * new names, so nothing is renamed either.
 */
public final class ShardWriter implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int BUFFER_BYTES = 1 << 18;
    private static final int ROWS_PER_FILE = 4_000_000;
    /** As many as Delta itself keeps statistics of. */
    private static final int INDEXED_COLUMNS = 32;

    /** A new file of the shard with this tag. {@code digest} is of the rows that went in, if it was asked for. */
    public record Written(int tag, DataFile file, Digest digest) implements Serializable {}

    /** Where the rows of one tag belong: a table, and its partition's values in the order of the partition columns. */
    public record Home(URI table, Map<String, String> partition) implements Serializable {}

    /** Gives the home of each tag, in tasks. */
    public interface Homes extends Serializable {
        Home of(int tag);
    }

    private record Copy(StoredFile file, int tag) implements Serializable {}

    private record Pair(StoredFile source, StoredFile copy) implements Serializable {}

    private final StructType schema;
    private final Set<String> indexed;
    private final Homes homes;
    private final long rowsPerFile;
    private final SerializableConfiguration configuration;
    private final ParquetWriters writers;

    /**
     * Makes a writer of files with the columns of {@code schema}, given the home of each tag. The {@code sorted} columns always get statistics. */
    public ShardWriter(SparkSession spark, StructType schema, Map<Integer, Home> homes, List<String> sorted) {
        this(spark, schema, tag -> Objects.requireNonNull(homes.get(tag)), sorted, ROWS_PER_FILE);
    }

    public ShardWriter(SparkSession spark, StructType schema, Homes homes, List<String> sorted, long rowsPerFile) {
        this.rowsPerFile = rowsPerFile;
        this.indexed = Stream.concat(Stream.of(schema.fieldNames()).limit(INDEXED_COLUMNS), sorted.stream())
                .collect(Collectors.toSet());
        this.schema = schema;
        this.homes = homes;
        this.writers = ParquetWriters.of(spark, schema);
        this.configuration = writers.configuration();
    }

    /** Copies Parquet files byte for byte, on the executors. */
    public List<Written> copy(SparkSession spark, List<ListedFiles.Tagged> files) {
        List<Copy> copies =
                files.stream().map(file -> new Copy(file.file(), file.tag())).toList();
        return copies.isEmpty()
                ? List.of()
                : PlainObjects.collect(
                        ShardReader.distribute(spark, copies, Copy::file).map(this::copyFile));
    }

    /** Reads files and their copies again, which are in the same order, and returns the files whose copy has other bytes. */
    public List<StoredFile> miscopied(SparkSession spark, List<ListedFiles.Tagged> files, List<Written> copies) {
        List<Pair> pairs = IntStream.range(0, files.size())
                .mapToObj(i -> new Pair(files.get(i).file(), stored(copies.get(i))))
                .toList();
        return pairs.isEmpty()
                ? List.of()
                : PlainObjects.collect(ShardReader.distribute(spark, pairs, Pair::source)
                        .filter(this::differ)
                        .map(Pair::source));
    }

    /** Writes Datasets that end with {@link ListedFiles#TAG}, in one Spark job, and digests the rows with some of the tags. */
    public List<Written> rewrite(List<Dataset<Row>> parts, Set<Integer> digested) {
        return TaggedRows.map(parts, unused -> rows -> writeRows(rows, digested));
    }

    /**
     * Writes Datasets that have every row of some Parquet files in order, with the {@code added} columns beside the files' own. The
     * files' own are not decoded.
     */
    public List<Written> widen(SparkSession spark, List<Dataset<Row>> parts, List<String> added) {
        if (parts.isEmpty()) {
            return List.of();
        }
        ParquetWriters ofAdded = ParquetWriters.of(
                spark,
                new StructType(added.stream().map(name -> schema.apply(name)).toArray(StructField[]::new)));
        Column[] columns = ArrayUtils.addAll(
                Rows.columns(added),
                functions.input_file_name(),
                functions.input_file_block_start(),
                functions.input_file_block_length(),
                functions.col(ListedFiles.TAG));
        return TaggedRows.map(
                parts.stream().map(part -> part.select(columns)).toList(), unused -> rows -> widenFiles(rows, ofAdded));
    }

    /** Reads files back as the table will, tagged. */
    public Dataset<Row> readBack(SparkSession spark, List<Written> written) {
        List<ListedFiles.Tagged> files = written.stream()
                .map(one -> new ListedFiles.Tagged(stored(one), one.tag()))
                .toList();
        return ListedFiles.read(spark, Format.PARQUET, schema, files);
    }

    private Written copyFile(Copy copy) throws IOException {
        String name = newName(copy.tag());
        Path path = path(copy.tag(), name);

        try (InputStream in = open(copy.file());
                OutputStream out = path.getFileSystem(configuration.value()).create(path, false)) {
            org.apache.commons.io.IOUtils.copy(in, out, BUFFER_BYTES);
        }
        return register(copy.tag(), name, Digest.EMPTY);
    }

    private boolean differ(Pair pair) throws IOException {
        byte[] given = new byte[BUFFER_BYTES];
        byte[] found = new byte[BUFFER_BYTES];
        try (InputStream source = open(pair.source());
                InputStream copy = open(pair.copy())) {
            int length;
            do {
                length = source.readNBytes(given, 0, BUFFER_BYTES);
                if (!Arrays.equals(given, 0, length, found, 0, copy.readNBytes(found, 0, BUFFER_BYTES))) {
                    return true;
                }
            } while (length > 0);
            return false;
        }
    }

    private InputStream open(StoredFile file) throws IOException {
        return file.path().getFileSystem(configuration.value()).open(file.path());
    }

    private StoredFile stored(Written written) {
        return written.file().in(new Path(homes.of(written.tag()).table()));
    }

    private Iterator<Written> writeRows(Iterator<InternalRow> input, Set<Integer> digested) throws IOException {
        List<Written> written = new ArrayList<>();
        RowHash hash = new RowHash(schema);
        ProjectingInternalRow untagged = firstColumns(schema);

        InternalRow row = input.hasNext() ? input.next() : null;
        while (row != null) {
            int tag = row.getInt(schema.size());
            String name = newName(tag);
            boolean hashes = digested.contains(tag);
            long rows = 0;
            long sum = 0;

            try (ParquetWriters.Output file = writers.open(path(tag, name))) {
                while (row != null && row.getInt(schema.size()) == tag && rows < rowsPerFile) {
                    rows++;
                    sum += hashes ? hash.of(row) : 0;
                    untagged.project(row);
                    file.rows().accept(untagged);
                    row = input.hasNext() ? input.next() : null;
                }
            }
            written.add(register(tag, name, hashes ? new Digest(rows, sum) : Digest.EMPTY));
        }
        return written.iterator();
    }

    private Iterator<Written> widenFiles(Iterator<InternalRow> input, ParquetWriters ofAdded) throws IOException {
        List<Written> written = new ArrayList<>();
        WidenedFile widened = new WidenedFile(ofAdded);
        ProjectingInternalRow added = firstColumns(ofAdded.schema());
        int fileAt = ofAdded.schema().size();
        PeekingIterator<InternalRow> rows = Iterators.peekingIterator(input);
        while (rows.hasNext()) {
            InternalRow first = rows.peek();
            Path source = new Path(URI.create(first.getString(fileAt)));
            int tag = first.getInt(fileAt + 3);
            String name = newName(tag);
            widened.write(
                    source,
                    first.getLong(fileAt + 1),
                    first.getLong(fileAt + 2),
                    () -> {
                        // Generated code makes a row only when it is asked whether it has one.
                        Preconditions.checkState(rows.hasNext(), "%s has more rows than Spark read", source);
                        added.project(rows.next());
                        return added;
                    },
                    path(tag, name));
            written.add(register(tag, name, Digest.EMPTY));
        }
        return written.iterator();
    }

    private static ProjectingInternalRow firstColumns(StructType columns) {
        return ProjectingInternalRow.apply(
                columns,
                Scala.<Object>seq(IntStream.range(0, columns.size()).boxed().toList())
                        .toIndexedSeq());
    }

    private Written register(int tag, String name, Digest digest) throws IOException {
        Path path = path(tag, name);
        FileStatus status = path.getFileSystem(configuration.value()).getFileStatus(path);
        String statistics = FooterStatistics.of(configuration.value(), status, schema, indexed);
        String encoded = new Path(null, null, name).toUri().toString();
        DataFile file = new DataFile(
                encoded, homes.of(tag).partition(), status.getLen(), status.getModificationTime(), statistics, null);
        return new Written(tag, file, digest);
    }

    private String newName(int tag) {
        return PartitionFolders.of(homes.of(tag).partition()) + "part-" + UUID.randomUUID() + ".parquet";
    }

    private Path path(int tag, String name) {
        return Storage.child(new Path(homes.of(tag).table()), name);
    }
}
