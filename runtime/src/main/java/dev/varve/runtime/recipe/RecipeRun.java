package dev.varve.runtime.recipe;

import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.not;

import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.refresh.Refresh;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.WiderChange;
import dev.varve.runtime.layout.LayoutWriter;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.layout.PartitionColumn;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.Periods;
import dev.varve.runtime.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Brings one result up to date: decides which days are out of date, computes them, and replaces them in one commit. */
final class RecipeRun {
    private final Workspace workspace;
    private final Target target;
    private final BoundRecipe recipe;
    private final Diagnosis diagnosis;
    private final Horizon horizon;
    private final Optional<Horizon> before;
    private final Outcome outcome;
    private final Days frozen;
    private Refresh refresh;
    private String reason;

    RecipeRun(
            Workspace workspace,
            Target target,
            BoundRecipe recipe,
            Diagnosis diagnosis,
            Horizon horizon,
            Outcome outcome) {
        this.workspace = workspace;
        this.target = target;
        this.recipe = recipe;
        this.diagnosis = diagnosis;
        this.horizon = horizon;
        this.outcome = outcome;
        this.before = target.checkpoint().flatMap(Checkpoint::horizon);
        Days pending = target.checkpoint()
                .flatMap(Checkpoint::result)
                .map(Checkpoint.Result::pending)
                .orElse(Days.NONE);
        Days stale = diagnosis.rebuild()
                ? Days.ALL
                : Refresh.stale(recipe.plan, diagnosis.changed(), before.orElse(horizon), horizon)
                        .union(pending);
        Optional<Days> asked =
                workspace.options().find(Keys.BACKFILL).filter(days -> recipe.plan.isReplaceableByPeriod());
        if (asked.isPresent() && diagnosis.rebuild() && target.table().isPresent()) {
            // Its other days could neither stay, being of another definition or source, nor be left empty.
            outcome.warn("all of it is rebuilt, not only the days asked for: " + diagnosis.reason());
            asked = Optional.empty();
        }
        Refresh due =
                asked.map(days -> Refresh.backfill(recipe.plan, days, stale)).orElseGet(() -> Refresh.of(stale));
        this.frozen = Expiry.frozen(recipe, diagnosis.memory());
        this.refresh = due.sparing(frozen);
        if (due.replaced().overlaps(frozen) || (workspace.options().get(Keys.REBUILD) && !diagnosis.rebuild())) {
            outcome.warn("rows of " + recipe.source.name()
                    + " have expired, so what was computed from them stays as it is"
                    + (due.replaced().overlaps(frozen) && recipe.plan.isReplaceableByPeriod()
                            ? ", for " + due.replaced().intersect(frozen)
                            : "")
                    + "; to start again from the rows that are left, give --rebuild --allow-loss " + target.name());
        }
        this.reason = asked.isPresent() ? "a backfill was asked for" : explain(pending);
    }

    private String explain(Days pending) {
        if (!diagnosis.reason().isEmpty()) {
            return diagnosis.reason();
        }
        if (!pending.isEmpty()) {
            return "a backfill left " + pending + " pending";
        }
        return before.filter(was -> was.asOf() != horizon.asOf())
                .map(was -> "the as-of day moved from " + Days.date(was.asOf()) + " to " + Days.date(horizon.asOf()))
                .orElse("periods closed or opened");
    }

    boolean changesRows() {
        return !refresh.replaced().isEmpty();
    }

    Days computedDays() {
        return refresh.computed();
    }

    /** The replaced days that have, or had, rows. */
    Days replacedDays() {
        return recipe.plan
                .calendar()
                .map(calendar -> refresh.replaced()
                        .intersect(calendar.enclosing(Days.unionOf(Stream.concat(before.stream(), Stream.of(horizon))
                                .map(span -> Days.between(span.firstDay(), span.asOf()))))))
                .orElseGet(() -> recipe.plan.isReplaceableByPeriod()
                        ? refresh.replaced()
                                .intersect(diagnosis
                                        .memory()
                                        .index()
                                        .days()
                                        .union(diagnosis.changed().equals(Days.ALL) ? Days.NONE : diagnosis.changed()))
                                .minus(Days.of(Days.UNDATED))
                        : Days.NONE);
    }

    /** A compilation of the days to replace, and its rows. */
    record Computed(Compilation compilation, StoredPast past, Dataset<Row> rows) {}

    /** Compiles the days to replace, and more of them if the data shows that it must. */
    Computed compile(RecipeState memory, boolean writes) {
        StoredPast past = new StoredPast(
                workspace,
                target,
                recipe,
                memory,
                horizon,
                !writes
                        ? StoredPast.Use.KEEPING
                        : diagnosis.rebuild() ? StoredPast.Use.REBUILDING : StoredPast.Use.REFRESHING,
                frozen);
        // A pivot must know all its columns, also when its first run is a backfill.
        Days wanted = diagnosis.rebuild() && recipe.discoversColumns() ? Days.ALL : refresh.computed();
        Compilation compilation = recipe.compilation(memory.index(), horizon, wanted, past);
        try {
            Dataset<Row> rows = compilation.compile();
            return new Computed(compilation, past, wanted.equals(refresh.replaced()) ? rows : rows.where(isReplaced()));
        } catch (WiderChange wider) {
            refresh = Refresh.of(wider.days()).sparing(frozen);
            reason += ", and " + wider.reason();
            return compile(past.memory(), writes);
        }
    }

    /** Reports what is, or would be, done. */
    void report() {
        outcome.decide(
                !changesRows() ? Action.UNCHANGED : diagnosis.rebuild() ? Action.BUILT : Action.REFRESHED,
                changesRows() ? reason : Task.UP_TO_DATE);
        outcome.replaced(replacedDays());
        if (!refresh.pending().isEmpty()) {
            outcome.warn("the next ordinary run has still to do " + refresh.pending());
        }
    }

    /** Makes a checkpoint from what only a result has. */
    interface Sealer {
        Checkpoint with(Days pending, List<PivotColumns.Given> names);
    }

    /** {@code layoutOf} gives the layout of a table with some columns. */
    void execute(Checks checks, Function<StructType, TableLayout> layoutOf, Sealer sealer) {
        if (!changesRows()) {
            advance(checks, sealer);
            return;
        }
        target.reached("computing");
        Computed computed = compile(diagnosis.memory(), true);
        boolean whole = diagnosis.rebuild() || refresh.isEverything();
        Dataset<Row> rows = computed.rows();
        // Only beside rows that outlive their source can the columns change without a rebuild.
        boolean sameColumns = !whole
                && Layouts.ownColumns(target.table().orElseThrow())
                        .catalogString()
                        .equals(rows.schema().catalogString());
        List<DataFile> removed = sameColumns
                ? ResultFiles.touchedBy(
                        target.table().orElseThrow(),
                        recipe.plan.dateColumn().orElseThrow(),
                        workspace.zone(),
                        refresh.replaced())
                : target.files();
        long carried = 0;
        if (!whole && !removed.isEmpty()) {
            Dataset<Row> kept = target.readOwn(removed).where(not(isReplaced()));
            carried = kept.count();
            rows = rows.unionByName(sameColumns ? kept : withZeros(kept, computed), !sameColumns);
        }
        StructType columns = sameColumns
                ? Layouts.ownColumns(target.table().orElseThrow())
                : SparkTypes.withCommentsOnly(rows.schema());
        TableLayout layout = layoutOf.apply(columns);
        rows = new PartitionColumn(layout).retained(rows);
        TableWrite write =
                target.begin(columns, layout, recipe.plan.dateColumn().stream().toList());
        Dataset<Row> arranged = !layout.arrangesRows()
                ? ResultFiles.arranged(rows, recipe.plan)
                : recipe.plan.find(Node.Fold.class).isPresent() ? Rows.settled(rows) : rows;
        List<DataFile> added = new LayoutWriter(target, write, layout).stage(arranged, target.filesBut(removed));
        target.discardingOnFailure(added, () -> {
            target.reached("checking rows");
            checks.run(() -> target.readAfter(write, added, removed));
        });
        RecipeState memory =
                computed.past().memory().withValues(computed.compilation().values());
        List<String> superseded =
                RecipeState.of(target).map(RecipeState::folders).orElse(List.of());
        target.commit(
                write,
                added,
                removed,
                Optional.of(memory),
                Optional.of(whole ? Days.ALL : refresh.replaced())
                        .filter(days -> recipe.plan.dateColumn().equals(Optional.of(Plan.PERIOD))),
                sealer.with(refresh.pending(), computed.compilation().names()));
        target.state().tidy(superseded, memory.folders());
        report();
        outcome.wrote(DataFile.rows(added) - carried);
        outcome.read(recipe.bytesOpened());
        if (whole && !memory.index().days().isEmpty()) {
            EmptyResult.warn(recipe.plan, columns, added, outcome::warn);
        }
        if (computed.compilation().rowsWithoutEntity() > 0) {
            outcome.warn("left out " + Words.count(computed.compilation().rowsWithoutEntity(), "row")
                    + " with a NULL entity, of those read in this run");
        }
    }

    /** Moves the checkpoint on with no change of rows, so that the same commits are not looked at again. */
    private void advance(Checks checks, Sealer sealer) {
        Checkpoint checkpoint = target.checkpoint().orElseThrow();
        if (!checkpoint.checks().equals(checks.fingerprint())) {
            checks.run(() -> target.read(target.files()));
        }
        TableWrite write = target.begin(target.table().orElseThrow().schema(), target.layout());
        target.commit(
                write,
                List.of(),
                List.of(),
                Optional.of(diagnosis.memory()),
                Optional.of(Days.NONE),
                sealer.with(Days.NONE, RecipeTask.names(target)));
        report();
    }

    private Column isReplaced() {
        return Periods.within(Rows.column(recipe.plan.dateColumn().orElseThrow()), refresh.replaced());
    }

    /** Gives old rows of a pivot the counts and sums of values that they never had. */
    private Dataset<Row> withZeros(Dataset<Row> kept, Computed computed) {
        Set<String> zero = recipe.plan.sourceMetrics().stream()
                .filter(metric -> metric.function().startsAtZero())
                .map(Metric::name)
                .collect(Collectors.toSet());
        return kept.withColumns(computed.compilation().names().stream()
                .filter(given -> zero.contains(given.measure()))
                .map(PivotColumns.Given::name)
                .filter(name -> kept.schema().getFieldIndex(name).isEmpty()
                        && computed.rows().schema().getFieldIndex(name).isDefined())
                .distinct()
                .collect(Collectors.toMap(name -> name, name -> lit(0).cast(
                                computed.rows().schema().apply(name).dataType()))));
    }
}
