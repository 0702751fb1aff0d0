package dev.varve.connectors.delta;

import dev.varve.api.error.ErrorCode;
import dev.varve.connectors.storage.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.delta.DeltaLog;
import org.apache.spark.sql.delta.DeltaParquetFileFormat;
import org.apache.spark.sql.delta.Snapshot;
import org.apache.spark.sql.delta.actions.AddFile;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;

/** Reads pinned versions of Delta tables with Spark. */
public final class DeltaTables {
    public static final String EXTENSION = "io.delta.sql.DeltaSparkSessionExtension";
    public static final String CATALOG = "org.apache.spark.sql.delta.catalog.DeltaCatalog";

    private DeltaTables() {}

    /** The rows of some of a version's files. The session must be the active one. */
    public static Dataset<Row> read(SparkSession spark, TableVersion table, List<DataFile> files) {
        return read(spark, table, files, UnaryOperator.identity());
    }

    /** {@code narrow} may take nested fields out of the schema, and these are then not read. */
    public static Dataset<Row> read(
            SparkSession spark, TableVersion table, List<DataFile> files, UnaryOperator<StructType> narrow) {
        return spark.baseRelationToDataFrame(relation(spark, table, files, narrow));
    }

    static HadoopFsRelation relation(
            SparkSession spark, TableVersion table, List<DataFile> files, UnaryOperator<StructType> narrow) {
        Snapshot snapshot = snapshot(spark, table);
        List<String> keys =
                table.partitionColumns().stream().map(table::partitionKey).toList();
        List<AddFile> added = files.stream()
                .map(file -> action(forSpark(table, file), keys, true))
                .toList();
        SkippingIndex index = new SkippingIndex(spark, snapshot, table, added);
        HadoopFsRelation whole =
                snapshot.deltaLog().buildHadoopFsRelationWithFileIndex(snapshot, index, Option.empty(), false);
        DictionaryFormat format = new DictionaryFormat((DeltaParquetFileFormat) whole.fileFormat());
        StructType data = narrow.apply(whole.dataSchema());
        return whole.copy(index, whole.partitionSchema(), data, whole.bucketSpec(), format, whole.options(), spark);
    }

    private static DataFile forSpark(TableVersion table, DataFile file) {
        Map<String, String> partition = new HashMap<>();
        table.partitionOf(file)
                .forEach((column, value) -> partition.put(
                        table.partitionKey(column),
                        spelledForSpark(value, table.schema().apply(column).dataType())));
        String path = file.origin() == null
                ? file.path()
                : file.in(table.location()).uri().toString();
        return new DataFile(path, partition, file.size(), file.modified(), file.stats(), file.deletions());
    }

    /**
     * Spark takes an instant without an offset to be in the session's zone, as its own older versions wrote it. One with all
     * six decimals is from delta-rs, which writes UTC.
     */
    static String spelledForSpark(String partitionValue, DataType type) {
        return type instanceof TimestampType
                ? partitionValue.replaceFirst("^(\\S+) ([\\d:]+\\.\\d{6})$", "$1T$2Z")
                : partitionValue;
    }

    /** Deletes the files that no version within the table's retention needs. */
    public static void vacuum(SparkSession spark, Path location) {
        latest(spark, location);
        // By default Delta lists even the smallest table in ten thousand tasks.
        long tasks = Math.min(
                spark.sessionState().conf().parallelPartitionDiscoveryParallelism(),
                16L * spark.sparkContext().defaultParallelism());
        spark.conf().set("spark.sql.sources.parallelPartitionDiscovery.parallelism", tasks);
        io.delta.tables.DeltaTable.forPath(spark, location.toString()).vacuum();
    }

    /** A column's name in data files and partition values. Under column mapping, one dropped and added again has a new one. */
    public static String physicalName(StructField column) {
        return org.apache.spark.sql.delta.DeltaColumnMapping.getPhysicalName(column);
    }

    /** The folder of the Delta table that a Dataset reads whole, if that is all it does. */
    public static Optional<Path> locate(Dataset<Row> table) {
        LogicalPlan plan = table.queryExecution().analyzed();
        while (plan instanceof org.apache.spark.sql.catalyst.plans.logical.SubqueryAlias alias) {
            plan = alias.child();
        }
        return plan instanceof LogicalRelation relation
                        && relation.relation() instanceof HadoopFsRelation files
                        && files.location() instanceof org.apache.spark.sql.delta.files.TahoeFileIndex index
                ? Optional.of(index.path())
                : Optional.empty();
    }

    static DeltaLog log(SparkSession spark, Path location) {

        if (!spark.conf().get("spark.sql.extensions", "").contains(EXTENSION)) {
            throw ErrorCode.INVALID_JOB.failure(
                    "the Spark session was made without Delta's extension",
                    "set spark.sql.extensions=" + EXTENSION + " before the session is made");
        }
        LogStores.install(location);
        return DeltaLog.forTable(spark, location);
    }

    static Snapshot snapshot(SparkSession spark, TableVersion table) {
        DeltaLog log = log(spark, table.location());
        Snapshot snapshot = log.unsafeVolatileSnapshot();
        if (snapshot.version() != table.version() || !snapshot.metadata().id().equals(table.id())) {
            snapshot = latest(spark, table.location());
        }
        if (snapshot.version() < table.version() || !snapshot.metadata().id().equals(table.id())) {
            throw ErrorCode.SOURCE_CHANGED.failure(
                    Storage.display(table.location()) + " was replaced during the run", "run again");
        }
        return snapshot.version() == table.version()
                ? snapshot
                : DeltaInternals.snapshotAt(snapshot.deltaLog(), table.version());
    }

    /** Forgets what Delta has cached, which may be of a table that has since been dropped. */
    static Snapshot latest(SparkSession spark, Path location) {
        DeltaLog.invalidateCache(spark, location);
        return log(spark, location).unsafeVolatileSnapshot();
    }

    /** A file that was just added, and so has no deletion vector. */
    static DataFile file(AddFile add) {
        Map<String, String> partition = TableVersion.withoutNulls(CollectionConverters.asJava(add.partitionValues()));
        return new DataFile(
                add.path(),
                partition,
                add.size(),
                add.modificationTime(),
                Objects.requireNonNullElse(add.stats(), ""),
                null);
    }

    static AddFile action(DataFile file, List<String> partitionKeys, boolean changesRows) {
        Map<String, String> partition = new HashMap<>();
        partitionKeys.forEach(key -> partition.put(key, file.partition().get(key)));
        return DeltaInternals.addFile(file, partition, changesRows);
    }
}
