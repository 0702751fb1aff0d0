package dev.varve.runtime.observe.recipe;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.job.Guarantees;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.planner.refresh.DatedPlanner;
import dev.varve.planner.refresh.Expiry;
import dev.varve.planner.refresh.Horizons;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.Pin;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Footprint;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.StepLayout;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.Periods;
import java.time.DayOfWeek;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Gathers the facts about a select that is written as one table for each day, month or year, for {@link DatedPlanner}. */
public final class DatedStep implements TableStep {

    private static final String TIME = "_varve_shard_time";
    private final Sources sources;
    private final Targets targets;
    private final RunContext run;
    private final Target target;
    private final Recipe<?> recipe;
    private final Place table;
    public final Checks checks;
    private final List<String> inputs;

    private final ShardPattern pattern;
    private final Calendar calendar;

    public DatedStep(Sources sources, Targets targets, Target target, Recipe<?> recipe, Place table) {
        this.sources = sources;
        this.targets = targets;
        this.run = sources.run();
        this.target = target;
        this.recipe = recipe;
        this.table = table;
        this.checks = Checks.of(target, recipe, table);
        this.inputs = RecipeStep.inputsOf(sources, target, recipe, table.at(recipe.kind()));

        this.pattern = ShardPattern.of(target.name());
        this.calendar = new Calendar(pattern.grain(), ZoneOffset.UTC, DayOfWeek.MONDAY);
        if (pattern.grain() == Grain.HOUR
                || target.partition().isPresent()
                || recipe.settings()
                        .find(Keys.LAYOUT)
                        .filter(layout -> layout.settings().states(Keys.PARTITION))
                        .isPresent()) {
            throw ErrorCode.INVALID_JOB.failure(
                    target.name() + " can be a table for each day, month or year, with no partitions of its own",
                    "leave out the hour or the partition, or write one partitioned table");
        }
    }

    private String definition(UnaryOperator<String> rewriting) {
        return run.variables()
                .fingerprint(
                        run.definitionOf(recipe, rewriting), recipe.settings().find(Keys.LAYOUT));
    }

    /** Of a step's definitions under each name that its inputs have had, the one that a table was made by; else the first. */
    private String madeBy(Target day, List<String> definitions, String rest) {
        String stored = day.checkpoint().map(Checkpoint::definition).orElse("");
        return definitions.stream().anyMatch(own -> stored.equals(own + rest)) ? stored : definitions.get(0) + rest;
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return inputs;
    }

    @Override
    public Optional<Decision.Verdict> decideWithoutSpark(Outcome outcome) {
        return Optional.empty();
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        Dataset<Row> rows = bind(upstream).columns(List.of()).drop(TIME);
        checks.validate(rows);
        return new ExpectedSchema(rows.schema(), layoutOf(rows.schema()), false);
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        Optional<ExpectedChange> coming =
                inputs.stream().flatMap(name -> upstream.change(name).stream()).findFirst();
        if (coming.isPresent()) {
            Days days = coming.get()
                    .days()
                    .intersect(run.request().backfill().map(calendar::enclosing).orElse(Days.ALL));
            return new BoundPlan(
                    new TablePlan(
                            new Decision.Verdict(
                                    Action.REFRESHED, "its source will have changed", days, Days.NONE, List.of()),
                            List.of(new TableAction.ReplaceTables(days, List.of()))),
                    new Pending(coming.get()));
        }
        BoundRecipe bound = bind(Upstream.NONE);
        DayIndex index = bound.index(DayIndex.EMPTY);
        checks.runFresh(index.days());
        RecipeWarnings warnings = new RecipeWarnings(bound, outcome::warn);
        warnings.ofSources(sources.catalog().storage(), run, index, horizon());
        warnings.ofUndated(index);
        boolean repeatable =
                bound.binding().repeatable() && bound.inputs().stream().allMatch(Source::hasVersion);
        Decision<List<DatedPlanner.Table>> decision =
                DatedPlanner.decide(tables(bound, index), index.days(), repeatable);
        if (!target.allowsLoss()) {
            decision.toDo().orElse(List.of()).forEach(table -> targetOf(table.days())
                    .guard(recipe.kind()));
        }
        return new BoundPlan(TablePlanner.ofDated(decision), new Bound(this, bound, index));
    }

    /** Which tables are due is known only once the source has changed. */
    private record Pending(ExpectedChange coming) implements Binding {
        @Override
        public Optional<ExpectedChange> price(TablePlan plan, Outcome outcome) {
            outcome.read(coming.bytes());
            return Optional.of(coming);
        }
    }

    /** The select, bound to its source's files. */
    public record Bound(DatedStep step, BoundRecipe recipe, DayIndex index) implements Binding {
        @Override
        public Optional<ExpectedChange> price(TablePlan plan, Outcome outcome) {
            Days days = plan.verdict().replaced();
            Footprint cost = days.isEmpty() ? Footprint.NONE : recipe.footprints.of(index, days);
            outcome.cost(cost);
            return plan.find(TableAction.ReplaceTables.class)
                    .map(due -> new ExpectedChange(days, cost.bytes(), Optional.empty(), Days.MAX));
        }
    }

    @Override
    public void audit(Outcome outcome) {

        BoundRecipe bound = bind(Upstream.NONE);
        DayIndex index = bound.index(DayIndex.EMPTY);
        List<DatedPlanner.Table> shards = tables(bound, index).stream()
                .filter(shard -> shard.facts().table().exists())
                .toList();
        if (shards.isEmpty()) {
            outcome.decide(Decision.unchecked(List.of("unchecked, as it has no table whose source rows are left")));
            return;
        }

        Dataset<Row> rebuilt = numbered(bound, index, shards);
        Map<Integer, Digest> expected = Digest.byTag(List.of(rebuilt));
        Map<Integer, Digest> found = Digest.byTag(shards.stream()
                .map(shard -> targetOf(shard.days())
                        .read(targetOf(shard.days()).files())
                        .select(Rows.columns(
                                List.of(rebuilt.drop(ListedFiles.TAG).columns())))
                        .withColumn(ListedFiles.TAG, lit(shard.period())))
                .toList());
        List<String> different = shards.stream()
                .filter(shard -> !expected.getOrDefault(shard.period(), Digest.EMPTY)
                        .equals(found.getOrDefault(shard.period(), Digest.EMPTY)))
                .map(shard -> targetOf(shard.days()).name())
                .toList();
        if (!different.isEmpty()) {
            throw ErrorCode.VERIFICATION_FAILED.failure(
                    "these differ from a rebuild: " + Words.some(different, 50), "run the job");
        }
        outcome.decide(Action.UNCHANGED, Words.count(shards.size(), "table") + " equal to a rebuild");
    }

    private List<DatedPlanner.Table> tables(BoundRecipe bound, DayIndex index) {
        Catalog catalog = sources.catalog();
        // With column mapping, names can come to stand for other data in the same files.
        String shared = Fingerprint.of(Stream.of(
                        Stream.of(bound.binding().types(), checks.fingerprint() + Guarantees.of(recipe)),
                        bound.lookups.stream()
                                .map(table -> table.source)
                                .flatMap(other -> other.table().stream())
                                .map(lookup -> DataFile.fingerprint(lookup.files())),
                        inputs.stream()
                                .flatMap(name -> run.revisionOf(name).values().stream())
                                .map(Pin::id),
                        bound.inputs().stream()
                                .flatMap(input -> input.table().stream())
                                .flatMap(input -> input.physicalNames().entrySet().stream()))
                .flatMap(part -> part));
        Days existing = Days.unionOf(catalog.warehouse().shardsOf(target.name(), catalog.base()).stream());
        if (!existing.isEmpty() && !target.allowsLoss()) {
            bound.inputs().forEach(input -> Expiry.guardViewOfDatedTables(target.name(), input.facts(Upstream.NONE)));
        }
        List<String> definitions = Stream.concat(
                        Stream.of(UnaryOperator.<String>identity()),
                        catalog.formerNames().rewritings(inputs))
                .map(this::definition)
                .toList();
        return DatedPlanner.tables(
                calendar,
                bound.source.facts(Upstream.NONE),
                index,
                existing,
                run.request(),
                (days, files) -> new StepFacts(
                        recipe.kind(),
                        madeBy(targetOf(days), definitions, shared + files),
                        checks.fingerprint(),
                        targetOf(days).facts(),
                        true,
                        List.of(),
                        run.request()),
                target.allowsLoss());
    }

    public Target targetOf(Days days) {
        return targets.named(pattern.spell(Days.date(days.first()).atStartOfDay()));
    }

    /** The rows of these tables, tagged with the number of their period. */
    public Dataset<Row> numbered(BoundRecipe bound, DayIndex index, List<DatedPlanner.Table> shards) {
        Compilation compilation = bound.compilation(index, horizon(), DatedPlanner.daysOf(shards));
        compilation.checkLookups();
        return compilation
                .compile(List.of())
                .withColumn(
                        ListedFiles.TAG,
                        Periods.number(
                                calendar, col(TIME), bound.time.orElseThrow().type()))
                .drop(TIME);
    }

    public Horizon horizon() {
        return Horizons.unbounded(Days.NONE, run.today());
    }

    public TableLayout layoutOf(StructType columns) {
        return new StepLayout(target, recipe, table).over(columns, TableLayout.NONE);
    }

    private BoundRecipe bind(Upstream upstream) {
        return new BoundRecipe(sources, recipe, table.at(recipe.kind()), upstream, Optional.of(TIME));
    }
}
