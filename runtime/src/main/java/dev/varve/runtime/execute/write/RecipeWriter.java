package dev.varve.runtime.execute.write;

import static org.apache.spark.sql.functions.lit;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.spark.NeighbouringFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.algebra.Identify;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.SessionNode;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.algebra.Top;
import dev.varve.planner.layout.DailyRows;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.refresh.KeyIndex;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.refresh.Segments;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.KeyDays;
import dev.varve.runtime.observe.recipe.BoundRecipe;
import dev.varve.runtime.observe.recipe.RecipeBinding;
import dev.varve.runtime.observe.recipe.RecipeInspector;
import dev.varve.runtime.observe.recipe.RecipeWarnings;
import dev.varve.runtime.observe.recipe.RepeatedKeys;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Stores a recipe's states, computes its days, and replaces them in one commit. */
public record RecipeWriter(
        Committer committer,
        Target target,
        RecipeBinding binding,
        RecipeInspector inspector,
        RecipeWork work,
        Outcome outcome) {
    /** Looks the sources over before anything is written. */
    public static RecipeWriter begin(Committer committer, RecipeBinding binding, RecipeWork work, Outcome outcome) {
        Target target = binding.target();
        BoundRecipe recipe = binding.inspector().recipe;
        RecipeWriter writer = new RecipeWriter(committer, target, binding, binding.inspector(), work, outcome);
        RecipeWarnings warnings = new RecipeWarnings(recipe, outcome::warn);
        warnings.ofSources(target.storage(), target.run(), work.index(), work.horizon());
        work.touches().ifPresent(touches -> warnings.ofTouches(target.storage(), touches.index()));
        // A key that a lookup's table has twice is refused whether or not any row has it, as in a rebuild.
        if (!work.replaced().isEmpty() || !recipe.lookups.isEmpty()) {
            target.reached("computing");
            writer.beforeStates().checkLookups();
        }
        return writer;
    }

    private Compilation beforeStates() {
        return inspector.compilation(work, work.segments().unwritten());
    }

    public void storeStates(Segments.Write write) {
        target.reached("storing partial states");
        inspector.store.write(write, absorbed -> beforeStates().states(absorbed, write.read()));
    }

    public void abridgeStates(Segment segment) {
        target.reached("abridging stored states");
        int from = segment.abridgement().orElseThrow().from();
        inspector.store.write(
                new Segments.Write(segment.abridged().orElseThrow(), List.of(segment)),
                whole -> beforeStates().abridged(whole, from));
    }

    public void indexKeys(Segments.Write write, Days read) {
        target.reached("indexing keys");
        inspector.store.write(write, absorbed -> new KeyDays(beforeStates()).index(absorbed, read));
    }

    public void replaceDays() {
        BoundRecipe recipe = inspector.recipe;
        Days replaced = work.replaced();

        if (replaced.isEmpty()) {
            commit(
                    new ResultWriter.Staged(committer.nothing(), 0, Days.NONE),
                    work.values().orElse(List.of()),
                    work.next());
            return;
        }
        Compilation compilation = inspector.compilation(work, work.segments());
        List<FoundValue> values = work.values().orElseGet(compilation::discover);
        Dataset<Row> rows = compilation.compile(values);
        Optional<DailyRows> days = dailyRows(rows.schema());
        Optional<Dataset<Row>> gathered = days.filter(
                        known -> known.areUndivided(NeighbouringFiles.mostTaskBytes(rows.sparkSession())))
                .flatMap(known -> compilation.compileDayByDay());
        boolean whole = work.rebuild() || replaced.equals(Days.ALL);
        ResultWriter.Staged staged = new ResultWriter(
                        committer, target, recipe.plan.dateColumn(), replaced, binding.layoutOf())
                .stage(
                        gathered.orElse(rows),
                        whole,
                        kept -> withZeros(kept, rows.schema(), compilation.names()),
                        this::arranged,
                        days.map(known -> new LayoutWriter.Known(known, gathered.isPresent())));
        if (work.rebuild() && staged.rows() == 0 && recipe.withoutEntity.value() > 0) {
            refuseWithoutEntities(compilation);
        }
        commit(staged, values, work.next().naming(compilation.names()));
        outcome.wrote(staged.rows());
        Days keysRead = work.keyIndex().map(KeyIndex::read).orElse(Days.NONE);
        outcome.read(recipe.footprints
                .of(work.index(), work.segments().read().union(keysRead))
                .plus(recipe.footprints.ofTouches(work))
                .bytes());
        if (whole && !work.index().days().isEmpty()) {
            new RecipeWarnings(recipe, outcome::warn)
                    .ofResult(staged.change().write().schema(), target.files());
        }
        if (recipe.withoutEntity.value() > 0) {
            outcome.warn("left out " + Words.count(recipe.withoutEntity.value(), "row")
                    + " with a NULL entity, of those read in this run");
        }
    }

    /** What the source's log tells of the rows, if that is enough to lay out a table with these columns. */
    private Optional<DailyRows> dailyRows(StructType columns) {
        BoundRecipe recipe = inspector.recipe;
        return recipe.dailyRows(work.index(), work.segments().recent())
                .filter(days -> days.fit(
                        binding.layoutOf().apply(SparkTypes.withCommentsOnly(columns)),
                        recipe.plan.dateColumn().orElseThrow(),
                        target.run().zone(),
                        Layouts.rowsPerFile(recipe.analyzer.session(), columns),
                        target.files().stream()
                                .map(DataFile::partition)
                                .distinct()
                                .count()));
    }

    /** Rows without an entity are left out. If that is all of them, the entity is mistaken. */
    private void refuseWithoutEntities(Compilation compilation) {
        Identify identified = inspector.recipe.plan.find(Identify.class).orElseThrow();
        Sql entity = identified.entity();
        Dataset<Row> rows = compilation.compile(identified.input());
        if (rows.where(inspector.recipe.analyzer.key(rows, entity).column().isNotNull())
                .isEmpty()) {
            throw ErrorCode.BAD_DATA
                    .failure(
                            entity + " is NULL in every row, so the table would be empty",
                            "give an entity that the rows have; or, if none has one yet, add where: " + entity
                                    + " is not null")
                    .at(entity.place());
        }
    }

    private void refuseRepeats(RepeatedKeys keys, StagedChange change) {
        boolean all = inspector.stored.flatMap(RecipeState::keysChecked).isEmpty();
        try {
            if (keys.showIn(change)) {
                keys.refuseInTable(target, change, all);
            } else {
                keys.refuseInSource(
                        work.index(),
                        work.horizon(),
                        all ? Days.ALL : work.refresh().replaced());
            }
        } catch (VarveException repeated) {
            Committer.discard(target, change.added());
            throw repeated;
        }
    }

    private void commit(ResultWriter.Staged staged, List<FoundValue> values, Checkpoint next) {
        Optional<RepeatedKeys> repeats = RepeatedKeys.of(inspector.recipe);
        repeats.ifPresent(keys -> refuseRepeats(keys, staged.change()));
        List<Segment> segments = work.segments().stored();
        Optional<List<Segment>> keys = work.keyIndex().map(KeyIndex::stored);
        Map<String, Long> sizes = inspector.store.sizes(MoreLists.concat(segments, keys.orElse(List.of())));
        RecipeState state = new RecipeState(
                work.index(),
                values,
                segments,
                sizes,
                segments.isEmpty() ? "" : inspector.stateFormat(work),
                keys,
                repeats.map(checked -> true),
                work.touches());
        committer.commit(
                staged.change(),
                binding.checks(),
                Optional.of(state),
                staged.replaced(inspector.recipe.plan.dateColumn()),
                next);
        target.state()
                .tidy(
                        inspector.stored.map(was -> was.segmentBytes().keySet()).orElse(Set.of()),
                        state.segmentBytes().keySet());
    }

    /**
     * Without a layout, rows are stored by period across files, so that a refresh rewrites few. Sorting and laying out
     * both run their input twice. A walk's rows are too wide to shuffle again, and come in tasks of a fair size.
     * Sessions are so many that finding them again costs less than a shuffle.
     */
    private Dataset<Row> arranged(Dataset<Row> rows, TableLayout layout) {
        Plan plan = inspector.recipe.plan;
        Column[] identity = Rows.columns(plan.identity());
        if (layout.arrangesRows()) {
            return plan.groupsRows() && plan.find(SessionNode.class).isEmpty()
                    ? Rows.materialized(rows, identity)
                    : rows;
        }
        if (plan.find(Top.class).isPresent() || identity.length == 0) {
            return rows;
        }
        return plan.calendar().isPresent()
                ? Rows.sorted(rows, identity)
                : (plan.walk().isPresent() ? rows : rows.hint("rebalance", (Object[]) identity))
                        .sortWithinPartitions(identity);
    }

    /** Gives old rows of a pivot the counts and sums of values that they never had. */
    private Dataset<Row> withZeros(Dataset<Row> kept, StructType columns, List<PivotColumns.Given> names) {
        Set<String> zero = inspector.recipe.plan.sourceMetrics().stream()
                .filter(metric -> metric.function().startsAtZero())
                .map(Metric::name)
                .collect(Collectors.toSet());
        return kept.withColumns(names.stream()
                .filter(given -> zero.contains(given.measure()))
                .map(PivotColumns.Given::name)
                .filter(name -> kept.schema().getFieldIndex(name).isEmpty()
                        && columns.getFieldIndex(name).isDefined())
                .distinct()
                .collect(Collectors.toMap(
                        name -> name, name -> lit(0).cast(columns.apply(name).dataType()))));
    }
}
