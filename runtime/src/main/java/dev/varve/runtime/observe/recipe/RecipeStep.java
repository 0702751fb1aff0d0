package dev.varve.runtime.observe.recipe;

import dev.varve.api.Lookup;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.job.Guarantees;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.planner.refresh.Expiry;
import dev.varve.planner.refresh.RecipeObserver;
import dev.varve.planner.refresh.RecipePlanner;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.state.RecipeState;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.ingest.MissingColumns;
import dev.varve.runtime.observe.recipe.PartialStateStore.Damage;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Comparison;
import dev.varve.runtime.observe.table.StepLayout;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.Periods;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Gathers the facts about a recipe's table for {@link RecipePlanner}. */
public final class RecipeStep implements TableStep {
    private final Sources sources;
    private final Target target;
    private final Recipe<?> recipe;
    private final Place place;
    private final Checks checks;
    private final StepLayout layout;
    private final List<String> inputs;

    /** What the check bound, if the job changes nothing that it reads. The first plan takes it. */
    private Optional<BoundRecipe> checked = Optional.empty();

    private Damage damage = Damage.NONE;
    private boolean acceptsOldLinks;

    public RecipeStep(Sources sources, Target target, Recipe<?> recipe, Place table) {
        this.sources = sources;
        this.target = target;
        this.recipe = recipe;
        this.place = table.at(recipe.kind());
        this.checks = Checks.of(target, recipe, table);
        this.layout = new StepLayout(target, recipe, table);
        this.inputs = inputsOf(sources, target, recipe, place);
    }

    /** The source's name, then that of the identities, then those of the lookups, then that of the touches. */
    static List<String> inputsOf(Sources sources, Target target, Recipe<?> recipe, Place place) {
        return place.at(Keys.FROM).within(() -> {
            Settings said = recipe.settings();
            List<String> names = Stream.of(
                            Stream.of(said.get(Keys.FROM)),
                            said.find(Keys.IDENTITIES).stream(),
                            said.get(Keys.LOOKUP).stream()
                                    .map(lookup -> lookup.settings().get(Keys.FROM)),
                            said.find(Keys.TOUCHES).stream()
                                    .map(touches -> touches.settings().get(Keys.FROM)))
                    .flatMap(part -> part)
                    .map(sources.run()::fill)
                    .toList();

            names.forEach(name -> sources.refuseOverlap(name, target));
            return names;
        });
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
    public boolean readsOnlyItsInputs() {
        return inputs.stream().allMatch(sources::isTable);
    }

    @Override
    public Optional<Decision.Verdict> decideWithoutSpark(Outcome outcome) {
        StepFacts facts = facts(inputs.stream().map(sources::facts).toList());
        Optional<Decision.Verdict> idle = Answers.<RecipeObserver, RecipeWork>decideWithoutSpark(
                        answers -> RecipePlanner.decide(facts, stored(), answers))
                .flatMap(Decision::idle);
        idle.ifPresent(verdict -> checks.runFresh(verdict.dated()));
        return idle;
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        target.guard(recipe.kind());
        List<ExpectedSchema> expected =
                inputs.stream().flatMap(name -> upstream.schema(name).stream()).toList();
        try {
            BoundRecipe bound = bind(upstream);

            checked = sources.stayAsPinned(inputs, upstream) ? Optional.of(bound) : Optional.empty();
            guardExpiry(bound);
            guardPeople(bound, upstream);
            if (bound.time.isEmpty()) {
                checks.refuseFresh();
            }
            return expect(
                    bound,
                    bound.columns(target.facts().names()),
                    bound.plan.discoversColumns()
                            || (expected.stream().anyMatch(ExpectedSchema::openEnded) && !bound.plan.groupsRows()));
        } catch (VarveException e) {
            // The column may be one of a pivot's values, which only its data can tell. The run checks again.
            boolean ownValues = e.code() == ErrorCode.UNKNOWN_COLUMN
                    && recipe.settings().states(Keys.ACROSS)
                    && !recipe.settings().states(Keys.VALUES)
                    && Stream.of(Keys.DERIVE, Keys.ORDER_BY, Keys.CHECKS, Keys.LAYOUT)
                            .anyMatch(key -> e.place().path().contains(key.word()));
            if (!ownValues && !upstream.mayMend(e, inputs)) {
                throw e;
            }
            return expected.isEmpty()
                    ? expect(bind(upstream), RecipeDataset.rows(sources, bind(upstream), warning -> {}), true)
                    : ExpectedSchema.UNKNOWN;
        }
    }

    private void guardExpiry(BoundRecipe bound) {
        Source source = bound.source;
        if (bound.plan.needsAllHistory()
                && source.layout().expire().isPresent()
                && sources.run().tables().contains(source.name())
                && !sources.run().allowsLoss(source.name())) {
            Expiry.guard(
                    target.facts(),
                    source.name(),
                    sources.facts(source.name()).layout().expire().isPresent());
        }
    }

    private void guardPeople(BoundRecipe bound, Upstream upstream) {
        if (bound.plan.sequence().isPresent()) {
            acceptsOldLinks |=
                    Expiry.guardPeople(facts(bound, upstream), bound.binding(), sources.run()::expiringBeneath);
        }
    }

    private ExpectedSchema expect(BoundRecipe bound, Dataset<Row> rows, boolean openEnded) {
        checks.validate(rows);
        return new ExpectedSchema(rows.schema(), layoutOf(bound, rows.schema()), openEnded);
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        Optional<BoundRecipe> reused = checked;
        checked = Optional.empty();
        boolean pending = upstream.changesAny(inputs);
        boolean settled = !upstream.changesAny(sources.views().through(inputs));
        if (settled && !sources.run().options().get(Keys.EXPLAIN)) {
            Optional<Decision.Verdict> idle = decideWithoutSpark(outcome);
            if (idle.isPresent()) {
                return BoundPlan.idle(idle.get());
            }
        }
        target.reached("finding changes");
        BoundRecipe bound = reused.orElseGet(() -> bind(pending ? upstream : Upstream.NONE));
        RecipeInspector inspector = inspect(bound, stored(), pending);
        damage = Damage.NONE;
        // Rows may have expired since the check.
        guardPeople(bound, upstream);
        StepFacts facts = facts(bound, upstream);
        Decision<RecipeWork> decision =
                Answers.settle(answers -> RecipePlanner.decide(facts, inspector.stored, answers), inspector);
        if (settled) {
            checks.runFresh(decision.verdict().dated());
            refuseDroppedColumns(bound, facts, facts.inputs().get(0));
            bound.touches.ifPresent(touches ->
                    refuseDroppedColumns(touches, facts, facts.inputs().get(inputs.size() - 1)));
        }
        Function<StructType, TableLayout> layoutOf = columns -> layoutOf(bound, columns);
        return new BoundPlan(
                TablePlanner.ofResult(
                        decision,
                        facts.table(),
                        () -> layoutOf.apply(Layouts.ownColumns(target.table().orElseThrow()))),
                new RecipeBinding(target, inspector, checks, layoutOf, pending, upstream.change(inputs.get(0))));
    }

    @Override
    public boolean learnsFrom(Exception failure) {
        Optional<RecipeState> suspect =
                failure instanceof VarveException && failure.getCause() == null ? Optional.empty() : stored();
        damage = suspect.map(state -> store().damageTo(target.session().spark(), state))
                .orElse(Damage.NONE);
        return damage != Damage.NONE;
    }

    @Override
    public Optional<List<String>> key() {
        Plan plan = bind(Upstream.NONE).plan;
        return plan.groupsRows()
                ? Optional.of(plan.identity())
                : recipe.settings().find(Keys.DISTINCT).filter(key -> !key.isEmpty());
    }

    @Override
    public void audit(Outcome outcome) {

        target.made();
        target.reached("verifying");
        RecipeInspector inspector = inspect(bind(Upstream.NONE), stored(), false);
        BoundRecipe bound = inspector.recipe;
        StepFacts facts = facts(bound, Upstream.NONE);
        Decision<RecipeWork> decision =
                Answers.settle(answers -> RecipePlanner.audit(facts, inspector.stored, answers), inspector);
        outcome.decide(decision);
        decision.toDo().ifPresent(work -> {
            Compilation compilation = inspector.compilation(work, work.segments());
            compilation.checkLookups();
            UnaryOperator<Dataset<Row>> compared =
                    rows -> Periods.on(work.refresh().replaced(), bound.plan.dateColumn(), rows);
            boolean moved = !facts.hasItsDefinition()
                    || !facts.hasSameInputs()
                    || !facts.table().result().orElseThrow().pending().isEmpty();
            Comparison.verify(
                    target,
                    compared,
                    compilation.compile(work.values().orElseGet(compilation::discover)),
                    Optional.of(bound.plan.identity()).filter(identity -> bound.plan.groupsRows()),
                    moved ? "its source or definition may have changed since; run the job" : "run it with --rebuild",
                    outcome);
            outcome.read(bound.footprints
                    .of(work.index(), work.segments().read())
                    .plus(bound.footprints.ofTouches(work))
                    .bytes());
        });
    }

    private StepFacts facts(BoundRecipe bound, Upstream upstream) {
        return facts(
                bound.inputs().stream().map(source -> source.facts(upstream)).toList());
    }

    /** A lookup with {@code asOf} matches by day, so the source's rows also wait for the days that its table lacks. */
    private StepFacts facts(List<InputFacts> all) {
        List<InputFacts> read = new ArrayList<>(all);
        List<Lookup> lookups = recipe.settings().get(Keys.LOOKUP);
        int first = recipe.settings().states(Keys.IDENTITIES) ? 2 : 1;
        for (int i = 0; i < lookups.size(); i++) {
            if (lookups.get(i).settings().states(Keys.VALID_FROM) || sources.isHistory(inputs.get(first + i))) {
                read.set(0, read.get(0).awaiting(all.get(first + i).unfinished()));
            }
        }
        StepFacts facts = new StepFacts(
                recipe.kind(),
                sources.run().definitionOf(recipe),
                checks.fingerprint() + Guarantees.of(recipe),
                target.facts(),
                layout.isInPlace(TableLayout.NONE),
                read,
                sources.run().request());
        StepFacts carried = sources.catalog().formerNames().carry(facts, former -> sources.run()
                .definitionOf(recipe, former));
        return Guarantees.recordingOldLinks(carried, acceptsOldLinks);
    }

    /** Nothing, if the table is no result, or its state file is lost or damaged. */
    public Optional<RecipeState> stored() {
        return target.checkpoint()
                .filter(made -> made.result().isPresent() && damage != Damage.SEGMENTS)
                .flatMap(made -> target.state().read(made.state(), RecipeState.class))
                .map(state -> damage == Damage.ABRIDGEMENTS ? state.withoutAbridgements() : state);
    }

    private RecipeInspector inspect(BoundRecipe bound, Optional<RecipeState> stored, boolean upstreamPending) {
        return new RecipeInspector(target, bound, store(), stored, upstreamPending);
    }

    private PartialStateStore store() {
        return new PartialStateStore(sources.catalog().storage(), target.state());
    }

    private TableLayout layoutOf(BoundRecipe bound, StructType columns) {
        return layout.over(columns, layout.isStated() ? TableLayout.NONE : bound.usualLayout());
    }

    private BoundRecipe bind(Upstream upstream) {
        return new BoundRecipe(sources, recipe, place, upstream, Optional.empty());
    }

    private void refuseDroppedColumns(BoundRecipe bound, StepFacts facts, InputFacts source) {
        bound.source
                .table()
                .ifPresent(table -> MissingColumns.refuseDropped(target, facts, source, table, bound.fields.named()));
    }
}
