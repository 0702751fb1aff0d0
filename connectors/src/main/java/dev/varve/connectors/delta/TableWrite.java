package dev.varve.connectors.delta;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Format;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.spark.Structs;
import dev.varve.connectors.storage.Storage;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaConcurrentModificationException;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One change to a Delta table: files, schema and properties land in a single commit. The commit fails if anyone has
 * changed the table since {@code base}, or made it when there was none.
 */
public final class TableWrite {

    /** Among a change's properties, the table's comment. */
    public static final String DESCRIPTION = "comment";

    private final SparkSession spark;
    private final Path location;
    private final Snapshot base;
    private final StructType schema;
    private final List<String> partitionColumns;
    private final Map<String, String> properties;

    /** The table keeps its other properties. One given as empty text is removed. */
    public TableWrite(
            SparkSession spark,
            Path location,
            Optional<TableVersion> base,
            StructType schema,
            List<String> partitionColumns,
            Map<String, String> properties) {
        this.spark = spark;
        this.location = location;
        this.base = base.map(table -> DeltaTables.snapshot(spark, table))
                .orElseGet(() -> DeltaTables.latest(spark, location));
        this.schema = schema;
        this.partitionColumns = partitionColumns;
        this.properties = properties;
        if (base.isEmpty() && this.base.version() >= 0) {
            throw lostRace();
        }
        base.ifPresent(table -> TableFeatures.refuseUnwritable(table, this.base.protocol()));
    }

    public StructType schema() {
        return schema;
    }

    public List<String> partitionColumns() {
        return partitionColumns;
    }

    /** The version that the commit will make, unless one that changes nothing gets in first. */
    public long nextVersion() {
        return base.version() + 1;
    }

    /** Writes rows as files of the table, which no reader sees until they are committed. */
    public List<DataFile> stage(Dataset<Row> rows) {
        return Scala.list(transaction(Map.of()).writeFiles(rows)).stream()
                .map(AddFile.class::cast)
                .map(DeltaTables::file)
                .toList();
    }

    /** Reads staged files as the table will. */
    public Dataset<Row> read(List<DataFile> staged) {
        StructType stored = Structs.where(schema, field -> !partitionColumns.contains(field.name()));
        List<ListedFiles.Tagged> files = IntStream.range(0, staged.size())
                .mapToObj(i -> new ListedFiles.Tagged(staged.get(i).in(location), i))
                .toList();
        Dataset<Row> rows = ListedFiles.read(spark, Format.PARQUET, stored.asNullable(), files);
        for (String column : partitionColumns) {
            Column values = lit(staged.stream()
                            .map(file -> file.partition().get(column))
                            .toArray(String[]::new))
                    .cast(DataTypes.createArrayType(schema.apply(column).dataType()));
            rows = rows.withColumn(column, values.apply(col(ListedFiles.TAG)));
        }
        return rows.select(Rows.columns(List.of(schema.fieldNames())));
    }

    /** {@code note} becomes the commit's user metadata. */
    public void commit(List<DataFile> added, List<DataFile> removed, Map<String, String> more, String note) {
        OptimisticTransaction transaction = transaction(more);
        transaction.readWholeTable();
        commit(
                transaction,
                actions(added, removed, true),
                DeltaInternals.write(removed.isEmpty() ? SaveMode.Append : SaveMode.Overwrite, partitionColumns, note));
    }

    /** Commits files that hold the very rows of those removed. Readers of changes pass over it, and appends do not conflict. */
    public void compact(List<DataFile> added, List<DataFile> removed) {
        commit(
                base.deltaLog().startTransaction(Option.empty(), Option.apply(base)),
                actions(added, removed, false),
                new DeltaOperations.Optimize(Scala.seq(List.of()), Scala.seq(List.of()), false, Option.empty(), false));
    }

    private List<Action> actions(List<DataFile> added, List<DataFile> removed, boolean changesRows) {
        List<String> oldColumns = Scala.list(base.metadata().partitionColumns());
        List<Action> actions = new ArrayList<>();
        added.forEach(file -> actions.add(DeltaTables.action(file, partitionColumns, changesRows)));
        removed.forEach(file -> actions.add(DeltaTables.action(file, oldColumns, changesRows)
                .removeWithTimestamp(System.currentTimeMillis(), changesRows)));
        return actions;
    }

    private void commit(OptimisticTransaction transaction, List<Action> actions, DeltaOperations.Operation operation) {
        try {
            transaction.commit(Scala.seq(actions), operation);
        } catch (DeltaConcurrentModificationException e) {
            throw lostRace().causedBy(e);
        }
    }

    private OptimisticTransaction transaction(Map<String, String> more) {
        OptimisticTransaction transaction = base.deltaLog().startTransaction(Option.empty(), Option.apply(base));
        Metadata old = transaction.metadata();
        Map<String, String> configuration = new HashMap<>(CollectionConverters.asJava(old.configuration()));
        Stream.of(properties, more)
                .forEach(given -> given.forEach(
                        (key, value) -> configuration.compute(key, (unused, was) -> value.isEmpty() ? null : value)));
        String description =
                properties.containsKey(DESCRIPTION) ? configuration.remove(DESCRIPTION) : old.description();
        if (base.version() >= 0) {
            configuration.putAll(TableFeatures.neededBy(schema, base.protocol()));
        }
        transaction.updateMetadataForTableOverwrite(new Metadata(
                old.id(),
                old.name(),
                description,
                old.format(),
                schema.json(),
                Scala.seq(partitionColumns),
                Scala.map(configuration),
                old.createdTime().isDefined() ? old.createdTime() : Option.apply(System.currentTimeMillis())));
        return transaction;
    }

    private VarveException lostRace() {
        return ErrorCode.TABLE_BUSY.failure(
                "another writer changed " + Storage.display(location) + " first", "run again");
    }
}
