package dev.varve.connectors.delta;

import com.google.common.base.Suppliers;
import com.google.common.collect.Maps;
import dev.varve.connectors.spark.Scala;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.StoredFile;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.data.FilteredColumnarBatch;
import io.delta.kernel.data.Row;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.exceptions.TableNotFoundException;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.SnapshotImpl;
import io.delta.kernel.internal.TableConfig;
import io.delta.kernel.internal.actions.AddFile;
import io.delta.kernel.utils.CloseableIterator;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.schema.SchemaMergingUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** One pinned version of a Delta table, read from its log without Spark. */
public final class TableVersion {
    public static final String LOG = "_delta_log";

    private final Path location;
    private final Storage storage;
    private final Engine engine;
    private final SnapshotImpl snapshot;
    private final StructType schema;
    private final Supplier<List<DataFile>> files;
    private final Map<Long, Optional<String>> commits = new ConcurrentHashMap<>();

    private TableVersion(Path location, Storage storage, Engine engine, Snapshot snapshot) {
        this.storage = storage;
        this.location = location;
        this.engine = engine;
        this.snapshot = (SnapshotImpl) snapshot;
        // Kernel would meet a type that it does not know only when it is first asked for files.
        snapshot.getSchema();
        this.schema = (StructType) DataType.fromJson(this.snapshot.getMetadata().getSchemaString());
        this.files = Suppliers.memoize(() -> TableCopy.located(storage, location, list(engine, snapshot)));
    }

    public static boolean existsAt(Storage storage, Path location) {
        return storage.status(location).filter(FileStatus::isDirectory).isPresent()
                && storage.status(new Path(location, LOG)).isPresent();
    }

    /** Whether a commit has made a table there, be it one that Varve can read or not. */
    public static boolean hasLog(Storage storage, Path location) {
        return storage.list(new Path(location, LOG)).stream()
                .anyMatch(file -> file.getPath().getName().matches("\\d{20}\\.(json|checkpoint.*)"));
    }

    public static Optional<TableVersion> latest(Storage storage, Path location) {
        if (!existsAt(storage, location)) {
            return Optional.empty();
        }
        Engine engine = PlainParquetEngine.whereNeeded(storage.configuration());
        try {
            Snapshot latest = TableManager.loadSnapshot(location.toString()).build(engine);
            return Optional.of(new TableVersion(location, storage, engine, latest));
        } catch (TableNotFoundException e) {
            return Optional.empty();
        } catch (Exception e) {
            TableFeatures.refuseUnreadable(location, e);
            throw e;
        }
    }

    /** An earlier version, which the log must still have. */
    TableVersion at(long version) {
        Snapshot past = TableManager.loadSnapshot(location.toString())
                .atVersion(version)
                .build(engine);
        return new TableVersion(location, storage, engine, past);
    }

    /** An earlier version, unless the log no longer has all that it takes. */
    public Optional<TableVersion> past(long version) {
        try {
            return Optional.of(version == version() ? this : at(version));
        } catch (io.delta.kernel.exceptions.KernelException e) {
            return Optional.empty();
        }
    }

    /** A fingerprint of a version's commit, unless the log no longer has it. */
    public Optional<String> commit(long version) {

        Path file = commitFile(version);
        return commits.computeIfAbsent(version, unused -> storage.status(file)
                .map(found -> UUID.nameUUIDFromBytes(storage.read(file)).toString()));
    }

    /** By path, the name in data files of each field; none without column mapping, where the two are the same. */
    public Map<String, String> physicalNames() {
        return properties().getOrDefault("delta.columnMapping.mode", "none").equals("none")
                ? Map.of()
                : physicalNames(schema);
    }

    private static Map<String, String> physicalNames(StructType schema) {
        Map<String, String> names = new TreeMap<>();
        Scala.list(SchemaMergingUtils.explode(schema))
                .forEach(field -> names.put(field._1().mkString("."), DeltaTables.physicalName(field._2())));
        return names;
    }

    /** Whether the name of some field stands for other data than at an earlier version, or that can no longer be told. */
    public boolean isRemappedSince(long version) {
        Map<String, String> now = physicalNames();
        try {
            return !now.isEmpty()
                    && !Maps.difference(physicalNames(at(version).schema), now)
                            .entriesDiffering()
                            .isEmpty();
        } catch (io.delta.kernel.exceptions.KernelException e) {
            return true;
        }
    }

    /** The size of the files that are newer than an earlier version's commit; of all, if the log no longer has that. */
    public long bytesAddedSince(long version) {
        long then = storage.status(commitFile(version))
                .map(FileStatus::getModificationTime)
                .orElse(0L);
        return DataFile.bytes(
                files().stream().filter(file -> file.modified() > then).toList());
    }

    private Path commitFile(long version) {
        return new Path(location, String.format(Locale.ROOT, "%s/%020d.json", LOG, version));
    }

    /** The oldest version whose commit is still in the log. */
    public static long earliest(Storage storage, Path location) {
        return storage.names(new Path(location, LOG)).stream()
                .filter(name -> name.matches("\\d{20}\\.json"))
                .mapToLong(name -> Long.parseLong(name.substring(0, 20)))
                .findFirst()
                .orElse(0);
    }

    public Path location() {
        return location;
    }

    /** Differs when a table is dropped and made again. */
    public String id() {
        return snapshot.getMetadata().getId();
    }

    public long version() {
        return snapshot.getVersion();
    }

    public Map<String, String> properties() {
        return snapshot.getTableProperties();
    }

    /** How long files that were removed are to stay, unless the table states that in a way that Delta cannot read. */
    public Optional<Duration> retention() {
        try {
            return Optional.of(Duration.ofMillis(TableConfig.TOMBSTONE_RETENTION.fromMetadata(snapshot.getMetadata())));
        } catch (IllegalArgumentException | io.delta.kernel.exceptions.KernelException unreadable) {
            return Optional.empty();
        }
    }

    /** Delta's comment on the table. */
    public Optional<String> description() {
        return snapshot.getMetadata().getDescription();
    }

    public StructType schema() {
        return schema;
    }

    public List<String> partitionColumns() {
        return snapshot.getPartitionColumnNames();
    }

    /** The key of a partition column in {@link DataFile#partition()}, which column mapping changes. */
    public String partitionKey(String column) {
        return DeltaTables.physicalName(schema().apply(column));
    }

    /** A file's partition values by their columns' names. */
    public Map<String, String> partitionOf(DataFile file) {
        Map<String, String> values = new TreeMap<>();
        partitionColumns()
                .forEach(column -> Optional.ofNullable(file.partition().get(partitionKey(column)))
                        .ifPresent(value -> values.put(column, value)));
        return values;
    }

    public List<DataFile> files() {
        return files.get();
    }

    public List<StoredFile> storedFiles() {
        return files().stream().map(file -> file.in(location)).toList();
    }

    private static List<DataFile> list(Engine engine, Snapshot snapshot) {
        List<DataFile> files = new ArrayList<>();
        try (CloseableIterator<FilteredColumnarBatch> batches =
                ((ScanImpl) snapshot.getScanBuilder().build()).getScanFiles(engine, true)) {
            while (batches.hasNext()) {
                try (CloseableIterator<Row> rows = batches.next().getRows()) {
                    rows.forEachRemaining(row -> files.add(file(row)));
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        files.sort(Comparator.comparing(DataFile::path));
        return List.copyOf(files);
    }

    private static DataFile file(Row row) {
        AddFile add = new AddFile(row.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL));
        return new DataFile(
                add.getPath(),
                withoutNulls(InternalScanFileUtils.getPartitionValues(row)),
                add.getSize(),
                add.getModificationTime(),
                add.getStatsJson().orElse(""),
                add.getDeletionVector()
                        .map(vector -> new DataFile.Deletions(
                                vector.getStorageType(),
                                vector.getPathOrInlineDv(),
                                vector.getOffset().orElse(null),
                                vector.getSizeInBytes(),
                                vector.getCardinality()))
                        .orElse(null));
    }

    static Map<String, String> withoutNulls(Map<String, String> partition) {
        Map<String, String> values = new TreeMap<>(partition);
        values.values().removeIf(value -> value == null || value.isEmpty());
        return values;
    }
}
