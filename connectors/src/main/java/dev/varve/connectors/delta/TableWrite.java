package dev.varve.connectors.delta;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.storage.Storage;
import io.delta.exceptions.DeltaConcurrentModificationException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SaveMode;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaOperations;
import org.apache.spark.sql.delta.OptimisticTransaction;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.delta.actions.Metadata;
import org.apache.spark.sql.types.StructType;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/**
 * One change to a Delta table: files, schema and properties land in a single commit. The commit fails if anyone has
 * changed the table since {@code base}, or made it when there was none.
 */
public final class TableWrite {

    private final Path location;
    private final Snapshot base;
    private final StructType schema;
    private final List<String> partitionColumns;

    public TableWrite(
            SparkSession spark,
            Path location,
            Optional<TableVersion> base,
            StructType schema,
            List<String> partitionColumns) {

        this.location = location;
        this.base = base.map(table -> DeltaTables.snapshot(spark, table))
                .orElseGet(() -> DeltaTables.latest(spark, location));
        this.schema = schema.asNullable();
        this.partitionColumns = partitionColumns;
        if (base.isEmpty() && this.base.version() >= 0) {
            throw lostRace();
        }
        if (!base.map(table -> table.properties().getOrDefault("delta.columnMapping.mode", "none"))
                .orElse("none")
                .equals("none")) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    Storage.display(location) + " uses column mapping, which Varve does not write",
                    "turn it off with ALTER TABLE, or write to another table");
        }
    }

    /** The version that the commit will make, unless one that changes nothing gets in first. */
    public long nextVersion() {
        return base.version() + 1;
    }

    /** Writes rows as files of the table, which no reader sees until they are committed. */
    public List<DataFile> stage(Dataset<Row> rows) {
        return Scala.list(transaction(Map.of()).writeFiles(rows)).stream()
                .map(AddFile.class::cast)
                .map(add -> new DataFile(
                        add.path(),
                        TableVersion.withoutNulls(CollectionConverters.asJava(add.partitionValues())),
                        add.size(),
                        add.modificationTime(),
                        Objects.requireNonNullElse(add.stats(), ""),
                        null))
                .toList();
    }

    /** {@code note} becomes the commit's user metadata. */
    public void commit(List<DataFile> added, List<DataFile> removed, Map<String, String> properties, String note) {
        OptimisticTransaction transaction = transaction(properties);
        transaction.readWholeTable();
        List<String> oldColumns = Scala.list(base.metadata().partitionColumns());
        List<Action> actions = new ArrayList<>();
        added.forEach(file -> actions.add(DeltaTables.action(file, partitionColumns)));
        removed.forEach(file -> actions.add(DeltaTables.action(file, oldColumns).remove()));
        try {
            transaction.commit(
                    Scala.seq(actions),
                    new DeltaOperations.Write(
                            removed.isEmpty() ? SaveMode.Append : SaveMode.Overwrite,
                            Option.apply(Scala.seq(partitionColumns)),
                            Option.empty(),
                            Option.apply(note),
                            Option.empty(),
                            Option.apply(true),
                            Option.empty(),
                            Option.empty(),
                            Option.empty()));
        } catch (DeltaConcurrentModificationException e) {
            throw lostRace().causedBy(e);
        }
    }

    private OptimisticTransaction transaction(Map<String, String> properties) {
        OptimisticTransaction transaction = base.deltaLog().startTransaction(Option.empty(), Option.apply(base));
        Metadata old = transaction.metadata();
        Map<String, String> configuration = new HashMap<>(CollectionConverters.asJava(old.configuration()));
        configuration.putAll(properties);
        transaction.updateMetadataForTableOverwrite(new Metadata(
                old.id(),
                old.name(),
                old.description(),
                old.format(),
                schema.json(),
                Scala.seq(partitionColumns),
                Scala.map(configuration),
                old.createdTime().isDefined() ? old.createdTime() : Option.apply(System.currentTimeMillis())));
        return transaction;
    }

    private VarveException lostRace() {
        return new VarveException(
                ErrorCode.TABLE_BUSY, "another writer changed " + Storage.display(location) + " first", "run again");
    }
}
