package dev.varve.connectors.formats;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import com.google.common.collect.Iterators;
import com.google.common.collect.Lists;
import dev.varve.api.Format;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.connectors.text.BadRecord;
import dev.varve.connectors.text.TextOptions;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.avro.AvroFileFormat;
import org.apache.spark.sql.execution.datasources.FileFormat;
import org.apache.spark.sql.execution.datasources.orc.OrcFileFormat;
import org.apache.spark.sql.execution.datasources.parquet.ParquetFileFormat;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.CollectionAccumulator;
import org.apache.spark.util.SerializableConfiguration;

/** Reads many shards of any formats at once: first to learn their schemas, then as rows of one schema. */
public final class ShardReader {
    private static final long BYTES_PER_TASK = 128L << 20;
    private static final int FILES_PER_TASK = 200;

    /** A shard whose contents are known. */
    public record Opened(Shard shard, Type.Struct schema, List<Part> parts, Optional<Dataset<Row>> table) {}

    private final SparkSession spark;
    private final Settings ingest;
    private final TextOptions options;
    private final SerializableConfiguration configuration;
    private final CollectionAccumulator<BadRecord> rejected;

    public ShardReader(SparkSession spark, Settings ingest, Optional<Declared> declared) {
        this.spark = spark;
        this.ingest = ingest;
        this.options = TextOptions.of(
                ingest,
                declared.map(schema -> schema.columns().names()).orElse(List.of()),
                declared.stream()
                        .flatMap(schema -> schema.required().stream())
                        .filter(path -> path.size() == 1)
                        .map(path -> SafeNames.fold(Naming.of(ingest).apply(path.get(0))))
                        .toList(),
                declared.filter(Declared::fromFile).isPresent());
        this.configuration = new SerializableConfiguration(spark.sessionState().newHadoopConf());
        this.rejected = spark.sparkContext().collectionAccumulator();
    }

    /** Opens all the shards in one Spark job. */
    public List<Opened> open(List<Shard> shards) {
        Prober prober = new Prober(
                configuration, ingest.find(Keys.FORMAT).orElse(null), options, ingest.get(Keys.MAX_BAD_RECORDS) == 0);
        List<StoredFile> files =
                shards.stream().flatMap(shard -> shard.files().stream()).toList();
        Iterator<Part> parts = files.isEmpty()
                ? Collections.emptyIterator()
                : distribute(spark, files, file -> file)
                        .map(prober::probe)
                        .collect()
                        .iterator();
        List<Opened> opened = new ArrayList<>();
        for (Shard shard : shards) {
            List<Part> own =
                    Lists.newArrayList(Iterators.limit(parts, shard.files().size()));
            Optional<Dataset<Row>> table = shard.table().map(rows -> rows.apply(spark));
            opened.add(new Opened(
                    shard,
                    table.map(rows -> SparkTypes.fromSpark(rows.schema())).orElseGet(() -> union(own)),
                    own,
                    table));
        }
        return opened;
    }

    /**
     * The shards' rows, in as few Datasets as their formats and schemas allow. Each has the columns of {@code schema}
     * and then {@link ListedFiles#TAG}, the shard's key in the map.
     */
    public List<Dataset<Row>> read(Map<Integer, Opened> shards, Type.Struct schema) {
        Naming naming = Naming.of(ingest);
        List<Dataset<Row>> typed = new ArrayList<>();
        List<TextRows.Task> texts = new ArrayList<>();
        Map<Map.Entry<Format, StructType>, List<ListedFiles.Tagged>> alike = new LinkedHashMap<>();
        shards.forEach((tag, shard) -> {
            shard.table().ifPresent(rows -> typed.add(rows.withColumn(ListedFiles.TAG, lit(tag))));
            for (Part part : shard.parts()) {
                if (part.isText()) {
                    texts.add(new TextRows.Task(part.file(), part.format(), tag));
                } else {
                    alike.computeIfAbsent(Map.entry(part.format(), part.stored()), unused -> new ArrayList<>())
                            .add(new ListedFiles.Tagged(part.file(), tag));
                }
            }
        });
        alike.forEach((kind, files) ->
                typed.add(ListedFiles.read(spark, sparkFormat(kind.getKey()), kind.getValue(), files)));
        List<Dataset<Row>> all = typed.stream()
                .map(rows -> conform(rows, naming, schema))
                .collect(Collectors.toCollection(ArrayList::new));
        texts.removeIf(task -> task.file().size() == 0);
        if (!texts.isEmpty()) {
            TextRows reader =
                    new TextRows(configuration, options, naming, schema, ingest.get(Keys.MAX_BAD_RECORDS), rejected);
            all.add(Rows.dataset(
                    spark,
                    "text files",
                    SparkTypes.toSpark(schema).add(ListedFiles.TAG, DataTypes.IntegerType),
                    () -> distribute(spark, texts, TextRows.Task::file).flatMap(reader)));
        }
        return all;
    }

    /** Brings tagged rows to {@code schema}. */
    public Dataset<Row> conform(Dataset<Row> rows, Naming naming, Type.Struct schema) {
        List<Column> columns = new ArrayList<>(new Conformer(options).columns(rows.schema(), naming, schema));
        columns.add(col(ListedFiles.TAG));
        return rows.select(columns.toArray(Column[]::new));
    }

    /** The bad records that reads have come upon so far, each once. Throws if they are too many. */
    public List<BadRecord> badRecords() {
        List<BadRecord> records = rejected.value().stream()
                .distinct()
                .sorted(Comparator.comparing(BadRecord::file).thenComparing(BadRecord::line))
                .toList();
        if (records.size() > ingest.get(Keys.MAX_BAD_RECORDS)) {
            throw records.get(ingest.get(Keys.MAX_BAD_RECORDS)).toError();
        }
        return records;
    }

    /** Shares out work on whole files, neighbours together. */
    public static <T> JavaRDD<T> distribute(SparkSession spark, List<T> work, Function<T, StoredFile> file) {
        long bytes = work.stream().map(file).mapToLong(StoredFile::size).sum();
        long tasks = Math.max(
                spark.sparkContext().defaultParallelism(),
                Math.max(bytes / BYTES_PER_TASK, work.size() / FILES_PER_TASK));
        return JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(work, (int) Math.max(1, Math.min(tasks, work.size())));
    }

    private static FileFormat sparkFormat(Format format) {
        return format == Format.PARQUET
                ? new ParquetFileFormat()
                : format == Format.ORC ? new OrcFileFormat() : new AvroFileFormat();
    }

    /** The fields of all parts, each with every type that it has in one. */
    private static Type.Struct union(List<Part> parts) {
        Map<String, Type.Member> members = new LinkedHashMap<>();
        for (Type.Struct schema : parts.stream().map(Part::schema).distinct().toList()) {
            List<String> names = Naming.PLAIN.apply(schema.names());
            for (int i = 0; i < names.size(); i++) {
                members.merge(
                        SafeNames.fold(names.get(i)),
                        schema.members().get(i),
                        (known, added) -> known.as(either(known.type(), added.type())));
            }
        }
        return new Type.Struct(List.copyOf(members.values()));
    }

    private static Type either(Type one, Type other) {
        if (one instanceof Type.Text text && other instanceof Type.Text more) {
            return text.and(more);
        }
        List<Type> shapes = Stream.of(one, other)
                .flatMap(type -> type instanceof Type.AnyOf any ? any.shapes().stream() : Stream.of(type))
                .filter(type -> type != Type.Scalar.NULL)
                .distinct()
                .toList();
        return shapes.isEmpty() ? one : shapes.size() == 1 ? shapes.get(0) : new Type.AnyOf(shapes);
    }
}
