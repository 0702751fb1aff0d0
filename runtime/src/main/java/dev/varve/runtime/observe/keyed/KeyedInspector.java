package dev.varve.runtime.observe.keyed;

import static dev.varve.runtime.compile.KeyedRules.AT;
import static dev.varve.runtime.compile.KeyedRules.ORDER;
import static dev.varve.runtime.compile.KeyedRules.ROW;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Capture;
import dev.varve.api.HistoryStep;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.refresh.KeyedObserver;
import dev.varve.planner.refresh.KeyedWork;
import dev.varve.planner.refresh.RecipeObserver;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.runtime.compile.KeyedRules;
import dev.varve.runtime.compile.SnapshotChanges;
import dev.varve.runtime.observe.recipe.PartialStateStore;
import dev.varve.runtime.observe.source.InputLogs;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.spark.Periods;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Answers the planner's questions about a {@code latest} or a {@code history}, and compiles the work that it decides on. It writes nothing. */
public final class KeyedInspector extends InputLogs implements KeyedObserver {
    /** A version's file. */
    public static final String FILE = "file";

    /** So many keys fit in any executor's memory. */
    private static final long FEW = 500_000;

    public final BoundKeys bound;
    public final PartialStateStore store;
    public final Optional<RecipeState> stored;
    private final KeyedRules rules;
    private final boolean upstreamPending;

    /** That of the planner's question is kept, so that the work reuses its shuffles. */
    private @Nullable ChangedDays changed;

    /**
     * Some of the table's rows, and those that take their place.
     *
     * @param before as {@link #versions} gives them
     */
    public record Replacement(Dataset<Row> before, Dataset<Row> after) {}

    KeyedInspector(Target target, BoundKeys bound, Optional<RecipeState> stored, boolean upstreamPending) {
        super(target);
        this.bound = bound;
        this.rules = bound.rules;
        this.store = new PartialStateStore(target.catalog().storage(), target.state());
        this.stored = stored;
        this.upstreamPending = upstreamPending;
    }

    public static Dataset<Row> broadcastIfFew(Dataset<Row> keys, long most) {
        return most <= FEW ? functions.broadcast(keys) : keys;
    }

    @Override
    protected boolean reads(String input, String column) {
        return bound.reads(column);
    }

    @Override
    protected List<Source> inputs() {
        return List.of(bound.source);
    }

    @Override
    public RecipeObserver.Binding binding() {
        return bound.binding();
    }

    @Override
    public Keying keying() {
        return bound.keying();
    }

    @Override
    public DayIndex fileDays(DayIndex known) {
        return fileDays(known, bound::index, upstreamPending);
    }

    @Override
    public Set<String> intactSegments() {
        return stored.map(store::intact).orElse(Set.of());
    }

    @Override
    public Replay replay(KeyedWork.Changes changes, DayIndex index, List<Segment> heads) {
        try {
            return changed(changes, index, heads).replayed.takeAsList(1).isEmpty() ? Replay.NONE : Replay.SOME;
        } catch (Exception unreadable) {
            if (changes.restated().isEmpty()) {
                throw unreadable;
            }
            // A vacuum may have deleted the old files. Any other fault comes again when the table is computed.
            return Replay.UNKNOWN;
        }
    }

    private ChangedDays changed(KeyedWork.Changes changes, DayIndex index, List<Segment> heads) {
        if (changed == null) {
            TableVersion source = bound.source.table().orElseThrow();
            long most = BoundKeys.files(source, index, changes.read()).stream()
                    .mapToLong(file -> file.rows().orElse(FEW + 1))
                    .sum();
            Optional<Dataset<Row>> former = Optional.empty();
            if (!changes.restated().isEmpty()) {
                long version = target.facts()
                        .result()
                        .orElseThrow()
                        .source()
                        .orElseThrow()
                        .version();
                former = Optional.of(
                        bound.formerChanges(version, stored.orElseThrow().index(), changes.restated()));
                most += former.get().count();
            }
            changed = new ChangedDays(
                    rules, bound.changes(index, changes.read()), former, readHeads(store.files(heads)), most);
        }
        return changed;
    }

    private Dataset<Row> readHeads(List<StoredFile> files) {
        StructType schema = rules.select(bound.changes(bound.source.columns()), col(ORDER), col(AT))
                .schema();
        return ListedFiles.parquet(target.session().spark(), schema.asNullable(), files);
    }

    /** The heads of a new segment, given the files of those that it takes in. */
    public Dataset<Row> heads(KeyedWork work, List<StoredFile> absorbed) {
        if (work.merge() instanceof KeyedWork.Changes changes) {
            Dataset<Row> gained = changed(changes, work.index(), work.heads()).gained;
            return rules.heads(replaying(work, changes, readHeads(absorbed).union(gained.drop(ROW))));
        }
        return rules.heads(bound.changes(work.index(), work.merge().read()));
    }

    /** Some changes or heads, with all of the source's in place of those of the keys that are replayed. */
    private Dataset<Row> replaying(KeyedWork work, KeyedWork.Changes changes, Dataset<Row> merged) {
        if (!changes.replays()) {
            return merged;
        }
        Dataset<Row> replayed = changed(changes, work.index(), work.heads()).replayed;
        Dataset<Row> all = bound.changes(work.index(), Days.ALL).select(Rows.columns(List.of(merged.columns())));
        return rules.join(merged, replayed, "left_anti").union(rules.join(all, replayed, "left_semi"));
    }

    /** All of the result's rows, from the source alone. */
    public Dataset<Row> whole(KeyedWork work) {
        Days read = work.merge().read();
        Dataset<Row> changes = bound.changes(work.index(), read);
        if (!rules.history() || keying().of() == Capture.CHANGES) {
            return rules.rows(changes);
        }
        SnapshotChanges snapshots = new SnapshotChanges(rules, bound.timeType(), read, read, Optional.empty());
        return rules.rows(snapshots.withAbsences(snapshots.ofRows(changes)));
    }

    /** What a merge of changes or of snapshots does to the table. */
    public Replacement merged(KeyedWork work) {
        return work.merge() instanceof KeyedWork.Changes changes
                ? merged(work, changes)
                : merged(work, (KeyedWork.Snapshots) work.merge());
    }

    private Replacement merged(KeyedWork work, KeyedWork.Changes changes) {
        ChangedDays days = changed(changes, work.index(), work.heads());
        Dataset<Row> current = materialized(rules.join(versions(Days.of(Days.UNDATED)), days.keys, "left_semi"));
        Column since = rules.history() ? col(HistoryStep.VALID_FROM) : lit(0);
        Dataset<Row> standing = rules.join(days.heads, rules.select(current, col(ROW), since.as("since")), "left");
        Dataset<Row> summary = rules.select(
                standing, col(ORDER), coalesce(col("since"), col(AT)).as(AT), col(ROW));
        Dataset<Row> before = current;
        if (changes.replays() && rules.history()) {
            before = current.union(rules.join(versions(Days.ALL.withoutUndated()), days.replayed, "left_semi"));
        }
        return new Replacement(before, rules.rows(replaying(work, changes, summary.union(days.gained))));
    }

    private Replacement merged(KeyedWork work, KeyedWork.Snapshots merge) {
        Optional<Integer> floor = merge.rewinds() ? Optional.of(merge.from()) : Optional.empty();
        SnapshotChanges snapshots = new SnapshotChanges(
                rules, bound.timeType(), merge.read(), work.index().days(), floor);
        Dataset<Row> changes = snapshots.ofRows(bound.changes(work.index(), merge.read()));
        Dataset<Row> before = versions(Days.of(Days.UNDATED).union(Days.from(merge.from())));
        if (!merge.rewinds() && merge.read().count() == 1) {
            Dataset<Row> differing = materialized(snapshots.differing(changes, before));
            Dataset<Row> keys = broadcastIfFew(differing, differing.count());
            changes = rules.join(changes, keys, "left_semi");
            before = materialized(rules.join(before, keys, "left_semi"));
        }
        return new Replacement(
                before,
                rules.rows(snapshots.withAbsences(
                        snapshots.ofVersions(before, changes).union(changes))));
    }

    private Dataset<Row> materialized(Dataset<Row> rows) {
        return Rows.materialized(rows, Rows.columns(rules.keys()));
    }

    /**
     * The table's versions that end on some days, as their keys, their row, their {@link #FILE} and, in a history, their two times. A
     * current one is undated, as all rows of a latest are.
     */
    private Dataset<Row> versions(Days ending) {
        Dataset<Row> stored = target.read(filesEnding(ending));
        StructType schema = bound.schema().add("_varve_file", DataTypes.StringType);
        Dataset<Row> rows = BoundKeys.conformed(stored.withColumn("_varve_file", col("_metadata.file_path")), schema);
        List<Column> columns = new ArrayList<>(rules.keysOfRows());
        columns.addAll(List.of(rules.rowOfRows().as(ROW), col("_varve_file").as(FILE)));
        if (rules.history()) {
            rows = rows.where(Periods.within(col(HistoryStep.VALID_TO), ending));
            columns.addAll(List.of(col(HistoryStep.VALID_FROM), col(HistoryStep.VALID_TO)));
        }
        return rows.select(columns.toArray(Column[]::new));
    }

    /** The table's files that may have a version which ends on one of some days. */
    public List<DataFile> filesEnding(Days days) {
        TableVersion table = target.table().orElseThrow();
        if (!rules.history()) {
            return table.files();
        }
        StructField end = table.schema().apply(HistoryStep.VALID_TO);
        return table.files().stream()
                .filter(file -> Statistics.days(table, file, end, target.run().zone())
                        .orElse(Days.ALL)
                        .overlaps(days))
                .toList();
    }
}
