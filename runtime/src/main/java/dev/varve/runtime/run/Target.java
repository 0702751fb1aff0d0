package dev.varve.runtime.run;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.TableLock;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.layout.PartitionColumn;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.CommitNote;
import dev.varve.runtime.state.Json;
import dev.varve.runtime.state.StateFolder;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** The table that a step or an operation writes, at the version that the run has pinned. */
public final class Target {
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private final Workspace workspace;
    private final String name;
    private final TableName parts;
    private final Path location;
    /** The checkpoint of this run's last commit. */
    private Optional<Checkpoint> committed = Optional.empty();

    Target(Workspace workspace, String name, Path location) {
        this.workspace = workspace;
        this.name = name;
        this.parts = TableName.of(name);
        this.location = location;
    }

    public String name() {
        return name;
    }

    public Path location() {
        return location;
    }

    /** The id of the one partition that is meant, if the name has a decorator. */
    public Optional<String> partition() {
        return parts.partition();
    }

    /** Whether its name has date fields, and so stands for a table for each day. */
    public boolean isSharded() {
        return ShardPattern.isDated(name);
    }

    /** This target, if it is one whole table. */
    public Target whole() {
        if (isSharded() || partition().isPresent()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    name + " is not one whole table",
                    isSharded()
                            ? "leave out the date; only select writes a table for each day"
                            : "leave out the decorator; only load and drop take one");
        }
        return this;
    }

    /** Whether a source's name means this table, or takes it in. */
    public boolean isReadBy(String source) {
        String table = TableName.of(source).table();
        String sample = isSharded()
                ? ShardPattern.of(name)
                        .spell(workspace.started().atZone(workspace.zone()).toLocalDateTime())
                : parts.table();
        return table.equals(parts.table())
                || ShardPattern.of(table).matches(sample)
                || (isSharded() && ShardPattern.of(name).matches(table))
                || Sources.folder(workspace, source).equals(Optional.of(location));
    }

    public Optional<TableVersion> table() {
        return workspace.pin(location);
    }

    public Optional<Checkpoint> checkpoint() {
        return table().flatMap(Checkpoint::of);
    }

    public TableLayout layout() {
        return table().map(Layouts::of).orElse(TableLayout.NONE);
    }

    public List<DataFile> files() {
        return table().map(TableVersion::files).orElse(List.of());
    }

    /** The files of the partition that the name means, or else all. */
    public List<DataFile> addressedFiles() {
        return table().flatMap(table -> partition().map(id -> Layouts.partition(table, parts.table(), id)))
                .orElseGet(this::files);
    }

    public List<DataFile> filesBut(Collection<DataFile> removed) {
        Set<DataFile> gone = new HashSet<>(removed);
        return files().stream().filter(file -> !gone.contains(file)).toList();
    }

    public Dataset<Row> read(List<DataFile> files) {
        return DeltaTables.read(workspace.spark(), table().orElseThrow(), files);
    }

    /** Some files' rows, without the column that the layout added. */
    public Dataset<Row> readOwn(List<DataFile> files) {
        return Rows.without(read(files), layout().addedColumn().stream().toList());
    }

    /** The table's rows as they would be after a commit. */
    public Dataset<Row> readAfter(TableWrite write, List<DataFile> added, List<DataFile> removed) {
        List<DataFile> staying = filesBut(removed);
        return staying.isEmpty() ? write.read(added) : write.read(added).unionByName(read(staying), true);
    }

    public StateFolder state() {
        return new StateFolder(workspace.storage(), location);
    }

    public void reached(String stage) {
        workspace.reached(name, stage);
    }

    public boolean allowsLoss() {
        return workspace.allowsLoss(name) || workspace.allowsLoss(parts.table());
    }

    /** The checkpoint, for work that needs the table to have been made. */
    public Checkpoint made() {
        return checkpoint()
                .orElseThrow(() -> new VarveException(
                        ErrorCode.UNKNOWN_SOURCE, "Varve has not made " + name + " yet", "run the job first"));
    }

    /** The table's own CHECK constraints, which Delta does not apply to files that it did not write. */
    public List<String> constraints() {
        return table().stream()
                .flatMap(table -> table.properties().entrySet().stream())
                .filter(property -> property.getKey().startsWith("delta.constraints."))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Refuses to overwrite rows that cannot be recomputed, unless the user has allowed it. */
    public void guard(String kind) {
        Optional<Checkpoint> checkpoint = checkpoint();
        if (table().isPresent() && checkpoint.isEmpty()) {
            refuseLoss(name + " is a table that Varve did not make");
        }
        checkpoint
                .filter(made -> made.isPrimary() && !made.kind().equals(kind))
                .ifPresent(made -> refuseLoss(name + " holds "
                        + (made.kind().equals(Checkpoint.MIGRATE)
                                ? "migrated"
                                : made.kind().equals(Checkpoint.COPY) ? "copied" : "appended")
                        + " rows, which may be the only copy"));
        if (table().isEmpty()
                && workspace.storage().status(state().path(".")).isEmpty()
                && workspace.storage().hasFiles(location)) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    Storage.display(location) + " has files, and is no Delta table",
                    "choose another name, or move them away");
        }
    }

    public void refuseLoss(String problem) {
        if (!allowsLoss()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    problem,
                    "choose another name; or, to overwrite it, give --allow-loss " + name);
        }
    }

    /** What someone else did to the rows since the checkpoint, if anything. Compaction is nothing. */
    public Optional<String> foreignWrites() {
        Optional<Checkpoint> checkpoint = checkpoint();
        if (checkpoint.isEmpty() || checkpoint.get().describes(table().orElseThrow())) {
            return Optional.empty();
        }
        String operations = Changes.since(
                        workspace.spark(),
                        table().orElseThrow(),
                        checkpoint.get().version())
                .map(changes -> changes.commits().stream()
                        .map(Changes.Change::operation)
                        .distinct()
                        .collect(Collectors.joining(", ")))
                .orElse("the log no longer says how");
        return operations.isEmpty()
                ? Optional.empty()
                : Optional.of("someone else wrote to " + name + " (" + operations + ")");
    }

    /** Does some work as the table's only writer, on its latest version. */
    public void whileLocked(Runnable work) {
        try (TableLock lock = TableLock.take(location, name, LOCK_PATIENCE)) {
            claimFolder();
            workspace.unpin(location);
            work.run();
        }
    }

    /** Marks the place as Varve's, whatever a killed first run leaves in it. */
    public void claimFolder() {
        workspace.storage().at(location, files -> files.mkdirs(state().path(".")));
    }

    /** Starts a change after which the table has these columns and this layout. */
    public TableWrite begin(StructType columns, TableLayout layout) {
        return begin(columns, layout, List.of());
    }

    /** The {@code searched} columns get statistics too, wherever they stand. */
    public TableWrite begin(StructType columns, TableLayout layout, List<String> searched) {
        if (committed.isPresent() && !committed.equals(checkpoint())) {
            throw new VarveException(
                    ErrorCode.TABLE_BUSY,
                    "another run wrote " + name + " between two of this run's commits",
                    "run again");
        }
        StructType schema = new PartitionColumn(layout).schema(columns);
        return new TableWrite(
                workspace.spark(),
                location,
                table(),
                schema,
                layout.partitionColumns(),
                Layouts.properties(layout, schema, searched, table()));
    }

    /** Commits rows and checkpoint together. The checkpoint is sealed with the version, the files and the state's name. */
    public void commit(
            TableWrite write,
            List<DataFile> added,
            List<DataFile> removed,
            Optional<Object> state,
            Optional<Days> replaced,
            Checkpoint unsealed) {
        String stateFile =
                state.map(value -> state().write(write.nextVersion(), value)).orElse("");
        commit(write, added, removed, replaced, Optional.of(seal(unsealed, write, added, removed, stateFile)));
    }

    /** Commits a change that leaves the table as right as it was, such as a new layout or an expiry. */
    public void amend(TableWrite write, List<DataFile> added, List<DataFile> removed) {
        commit(
                write,
                added,
                removed,
                Optional.empty(),
                checkpoint()
                        .filter(made -> foreignWrites().isEmpty())
                        .map(made -> seal(made, write, added, removed, made.state())));
    }

    private Checkpoint seal(
            Checkpoint checkpoint, TableWrite write, List<DataFile> added, List<DataFile> removed, String state) {
        return checkpoint.sealed(
                write.nextVersion(),
                DataFile.fingerprint(Stream.concat(filesBut(removed).stream(), added.stream())
                        .toList()),
                state);
    }

    private void commit(
            TableWrite write,
            List<DataFile> added,
            List<DataFile> removed,
            Optional<Days> replaced,
            Optional<Checkpoint> checkpoint) {
        reached("committing");
        write.commit(
                added,
                removed,
                checkpoint
                        .map(made -> Map.of(Checkpoint.PROPERTY, Json.write(made)))
                        .orElse(Map.of()),
                Json.write(new CommitNote(workspace.id(), replaced)));
        workspace.unpin(location);
        committed = checkpoint;
        register();
        reached("committed");
    }

    /** Makes sure that a catalog knows the table, if it is named by one. */
    void register() {
        if (Workspace.isCatalogName(parts.table()) && table().isPresent()) {
            CatalogTables.register(workspace.spark(), parts.table(), location);
        }
    }

    /** Takes the table out of its catalog, if it is in one. */
    public void forget() {
        if (Workspace.isCatalogName(parts.table())) {
            CatalogTables.forget(workspace.spark(), parts.table());
        }
    }

    /** Returns files that were written, or deletes them if they do not pass the test. */
    public List<DataFile> discardingOnFailure(List<DataFile> files, Runnable test) {
        try {
            test.run();
            return files;
        } catch (Exception e) {
            discard(files);
            throw e;
        }
    }

    /** Deletes files that were written and will not be committed. */
    public void discard(List<DataFile> files) {
        files.forEach(file -> workspace.storage().delete(file.in(location).path()));
    }
}
