package dev.varve.runtime.execute.write;

import com.google.common.collect.Sets;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.delta.TimeTravel;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.TableLock;
import dev.varve.planner.decision.ChangedColumns;
import dev.varve.planner.decision.Replaced;
import dev.varve.planner.job.Labels;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.CommitNote;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.store.WatchState;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.OneWriter;
import dev.varve.runtime.observe.table.PartitionColumn;
import dev.varve.runtime.observe.table.Target;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/**
 * The one way in which a table changes, for every step and command: under its lock, after its checks, and with rows and
 * checkpoint in one commit. What other writers have declared on the table stays, and is obeyed.
 */
public final class Committer {
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private final Target target;
    private final Catalog catalog;

    /** The checkpoint of this run's last commit. */
    private Optional<Checkpoint> committed = Optional.empty();

    /** What the table's job says about it. Other work leaves the labels as they are. */
    private final Optional<Labels> labels;

    public Committer(Target target, Optional<Labels> labels) {
        this.target = target;
        this.catalog = target.catalog();
        this.labels = labels;
    }

    /** Does some work as the table's only writer, on its latest version. */
    public static void whileLocked(Target target, Runnable work) {
        claimFolder(target);
        try (TableLock lock = TableLock.take(target.location(), target.name(), LOCK_PATIENCE)) {
            target.catalog().unpin(target.location());
            target.owner().check();
            work.run();
        }
    }

    /** Marks the place as Varve's and this warehouse's, whatever a killed first run leaves in it. */
    static void claimFolder(Target target) {
        target.storage().checkWritable(target.location());
        target.refuseStrayFiles();
        target.owner().check();
        target.state().create();
        target.owner().claim();
    }

    /** Starts a change after which the table has these columns and this layout. The {@code searched} columns get statistics, wherever they stand. */
    public TableWrite begin(StructType columns, TableLayout layout, List<String> searched) {
        return begin(columns, layout, searched, Map.of());
    }

    /** The same, with {@code more} properties. */
    public TableWrite begin(StructType columns, TableLayout layout, List<String> searched, Map<String, String> more) {
        catalog.watch().ifPresent(WatchState::postponeIfStopped);
        if (committed.isPresent() && !committed.equals(target.checkpoint())) {
            throw new VarveException(
                    ErrorCode.TABLE_BUSY,
                    "another run wrote " + target.name() + " between two of this run's commits",
                    "run again");
        }
        OneWriter.check(catalog.storage(), target);
        StructType own = new PartitionColumn(layout).schema(columns);
        StructType schema = target.table()
                .map(table -> Constraints.carriedOver(table.schema(), own))
                .orElse(own);
        Labels before = TableLabels.of(target.table());
        Map<String, String> properties = new HashMap<>(Layouts.properties(layout, schema, searched, target.table()));
        properties.putAll(TableLabels.properties(before, labels.orElse(before)));
        properties.putAll(more);
        boolean labelled = labels.isPresent() || !before.equals(Labels.NONE);
        StructType stored = labelled ? TableLabels.onto(schema, before, labels.orElse(before)) : schema;
        return new TableWrite(
                spark(), target.location(), target.table(), stored, layout.partitionColumns(), properties);
    }

    /** Commits the labels alone. */
    public void relabel() {
        amend(nothing(), false);
    }

    /** A change of no row and no column, with which a checkpoint can move on. */
    public StagedChange nothing() {
        return removal(List.of(), target.layout());
    }

    private StagedChange removal(List<DataFile> files, TableLayout layout) {
        return new StagedChange(begin(target.table().orElseThrow().schema(), layout, List.of()), List.of(), files);
    }

    /**
     * Checks the table as it would be, and commits rows and checkpoint together.
     *
     * @param state what the checkpoint's state file is to hold
     * @param replaced for a result with dates, the days whose rows change
     */
    public void commit(
            StagedChange change, Checks checks, Optional<Object> state, Optional<Replaced> replaced, Checkpoint next) {
        boolean passedBefore = change.added().isEmpty()
                && change.removed().isEmpty()
                && target.facts().untouched()
                && target.made().checks().equals(next.checks());
        discardingOnFailure(target, change::added, () -> {
            target.reached("checking rows");
            target.table()
                    .filter(table -> !change.added().isEmpty())
                    .ifPresent(table -> Constraints.enforce(target.name(), table, change));
            if (!passedBefore) {
                checks.run(() -> rowsAfter(change));
            }
        });
        String stateFile = state.map(
                        value -> target.state().write(change.write().nextVersion(), value))
                .orElse("");
        commitFiles(
                change,
                note(replaced, false, false).with(changedColumns(change, next)),
                Optional.of(seal(next, change, stateFile)));
    }

    /** Comparing reads the old and the new rows twice, so it is done only where a definition has changed, here or above. */
    private List<ChangedColumns> changedColumns(StagedChange change, Checkpoint next) {
        boolean redefined = target.checkpoint()
                .filter(made -> !made.definition().equals(next.definition())
                        || !target.table()
                                .orElseThrow()
                                .schema()
                                .catalogString()
                                .equals(change.write().schema().catalogString())
                        || target.followsChangedColumns())
                .isPresent();
        return redefined
                        && !target.run().request().rebuild()
                        && target.run().tables().contains(target.name())
                ? ColumnComparison.of(target, change)
                : List.of();
    }

    /** Commits the same rows in another layout. Readers pass over that if each row {@code staysInPartition}. */
    void amend(StagedChange change, boolean staysInPartition) {
        commitFiles(change, note(Optional.empty(), false, staysInPartition), resealed(change));
    }

    /** Commits fewer rows, with the state that accounts for them. No check holds an erasure up. */
    public void erase(StagedChange change, Optional<Object> state) {
        Checkpoint made = target.made();
        String file = state.map(value -> target.state().write(change.write().nextVersion(), value))
                .orElse(made.state());
        // It must not vouch for what someone else wrote.
        Checkpoint next =
                target.facts().untouched() ? seal(made, change, file) : made.sealed(made.version(), made.files(), file);
        commitFiles(change, Optional.of(next));
    }

    /** Commits the same rows, and a checkpoint that may have forgotten something. Every writer that began before it fails. */
    public void purge(StagedChange change, Checkpoint next) {
        commitFiles(change, Optional.of(target.foreignWrites().isEmpty() ? seal(next, change, next.state()) : next));
    }

    /** Drops files for their age. {@code layout} says how far the table has then expired. */
    public void expire(List<DataFile> files, TableLayout layout) {
        StagedChange change = removal(files, layout);
        commitFiles(change, note(Optional.empty(), true, false), resealed(change));
    }

    /** Drops files. The checkpoint stays as it is, so that the table's next run and its verification notice. */
    public void delete(List<DataFile> files) {
        commitFiles(removal(files, target.layout()), Optional.empty());
    }

    /** Commits files that hold the very rows of those removed. */
    public void compact(StagedChange change) {
        discardingOnFailure(target, change::added, () -> target.reached("committing"));
        change.write().compact(change.added(), change.removed());
        catalog.unpin(target.location());
    }

    /** Deletes the files that no version within the table's retention needs. */
    public void vacuum() {
        target.reached("vacuuming");
        DeltaTables.vacuum(spark(), target.location());
    }

    public void restore(TableVersion past) {
        OneWriter.check(catalog.storage(), target);
        new TimeTravel(spark(), target.name(), target.table().orElseThrow()).restore(past);
        catalog.unpin(target.location());
    }

    /**
     * Commits the columns, the layout, the labels and the checkpoint of a past version, with these files.
     *
     * @param state what is to stand for that version's state file, if the files are not just its own
     */
    public void rollBack(Target past, List<DataFile> files, Optional<Object> state, RollbackPlanner.Undo undo) {
        OneWriter.check(catalog.storage(), target);
        TableVersion then = past.table().orElseThrow();
        Map<String, String> properties =
                new HashMap<>(Map.of(TableWrite.DESCRIPTION, then.description().orElse("")));
        Sets.union(
                        then.properties().keySet(),
                        target.table().orElseThrow().properties().keySet())
                .stream()
                .filter(key -> key.startsWith("varve.") || key.equals(Statistics.COLUMNS_PROPERTY))
                .forEach(key -> properties.put(key, then.properties().getOrDefault(key, "")));
        StagedChange change = new StagedChange(
                new TableWrite(
                        spark(), target.location(), target.table(), then.schema(), then.partitionColumns(), properties),
                without(files, target.files()),
                without(target.files(), files));
        Optional<Checkpoint> next = past.checkpoint().map(made -> {
            String file = state.map(value -> target.state().write(change.write().nextVersion(), value))
                    .orElse(made.state());
            return past.foreignWrites().isEmpty()
                    ? seal(made, change, file)
                    : made.sealed(made.version(), made.files(), file);
        });
        commitFiles(
                change,
                new CommitNote(
                        target.run().id(),
                        Optional.empty(),
                        Optional.empty(),
                        false,
                        false,
                        Optional.of(undo),
                        Optional.empty()),
                next);
    }

    private static List<DataFile> without(List<DataFile> files, List<DataFile> others) {
        Set<String> ids = others.stream().map(DataFile::id).collect(Collectors.toSet());
        return files.stream().filter(file -> !ids.contains(file.id())).toList();
    }

    /** Removes the table with its files. The log goes first: without it there is no table, however far the rest gets. */
    public void drop() {
        if (Catalog.isSparkName(target.name())) {
            CatalogTables.forget(spark(), target.name());
        }
        Path log = new Path(target.location(), TableVersion.LOG);
        if (StoredView.isIn(catalog.storage(), target.location())) {
            catalog.storage().delete(target.location());
            return;
        }
        if (Storage.isObjectStore(log) || target.isHalfDropped()) {
            catalog.storage().write(target.state().path(Target.DROPPING), new byte[0]);
            catalog.storage().delete(log);
        } else if (catalog.storage().status(log).isPresent()) {
            catalog.storage()
                    .rename(log, target.state().path("dropped-" + target.run().id()));
        }
        catalog.storage().delete(target.location());
    }

    /** Deletes files that were written if they do not pass a test. */
    public static void discardingOnFailure(Target target, Supplier<List<DataFile>> files, Runnable test) {
        try {
            test.run();
        } catch (Exception e) {
            discard(target, files.get());
            throw e;
        }
    }

    /** Deletes files that were written and will not be committed. */
    static void discard(Target target, List<DataFile> files) {
        files.forEach(file -> target.storage().delete(file.in(target.location()).path()));
    }

    private Dataset<Row> rowsAfter(StagedChange change) {
        List<DataFile> staying = target.filesBut(change.removed());
        Dataset<Row> added = change.write().read(change.added());
        return staying.isEmpty() ? added : added.unionByName(target.read(staying), true);
    }

    /** A change that leaves the table as right as it was must not vouch for what someone else wrote. */
    private Optional<Checkpoint> resealed(StagedChange change) {
        return target.checkpoint()
                .filter(made -> target.foreignWrites().isEmpty())
                .map(made -> seal(made, change, made.state()));
    }

    private Checkpoint seal(Checkpoint checkpoint, StagedChange change, String state) {
        List<DataFile> files = Stream.concat(target.filesBut(change.removed()).stream(), change.added().stream())
                .toList();
        return checkpoint.sealed(change.write().nextVersion(), DataFile.fingerprint(files), state);
    }

    private void commitFiles(StagedChange change, Optional<Checkpoint> checkpoint) {
        commitFiles(change, note(Optional.empty(), false, false), checkpoint);
    }

    private CommitNote note(Optional<Replaced> replaced, boolean expiry, boolean sameRows) {
        return new CommitNote(
                target.run().id(),
                replaced.map(Replaced::days),
                replaced.map(Replaced::column),
                expiry,
                sameRows,
                Optional.empty(),
                Optional.empty());
    }

    private void commitFiles(StagedChange change, CommitNote note, Optional<Checkpoint> checkpoint) {
        target.reached("committing");
        Map<String, String> properties = checkpoint
                .map(made -> Map.of(Checkpoints.PROPERTY, Json.write(made)))
                .orElse(Map.of());
        change.write().commit(change.added(), change.removed(), properties, Json.write(note));
        catalog.unpin(target.location());
        committed = checkpoint;
        String table = TableName.of(target.name()).table();
        if (Catalog.isSparkName(table) && !target.run().isDeferredRun()) {
            CatalogTables.register(spark(), table, target.location());
        }
        target.reached("committed");
    }

    private SparkSession spark() {
        return catalog.session().spark();
    }
}
