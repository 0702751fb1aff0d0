package dev.varve.runtime.observe.keyed;

import com.google.common.collect.Sets;
import dev.varve.api.HistoryStep;
import dev.varve.api.KeyedStep;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.planner.refresh.Expiry;
import dev.varve.planner.refresh.KeyedObserver;
import dev.varve.planner.refresh.KeyedPlanner;
import dev.varve.planner.refresh.KeyedWork;
import dev.varve.planner.state.RecipeState;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.ingest.MissingColumns;
import dev.varve.runtime.observe.recipe.PartialStateStore;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Comparison;
import dev.varve.runtime.observe.table.StepLayout;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** Gathers the facts about the table of a {@code latest} or a {@code history} for {@link KeyedPlanner}. */
public final class MergeStep implements TableStep {
    private final Sources sources;
    private final Target target;
    private final KeyedStep<?> step;
    private final Place table;
    private final Checks checks;
    private final StepLayout layout;
    private final String input;

    private boolean headsAreDamaged;

    public MergeStep(Sources sources, Target target, KeyedStep<?> step, Place table) {
        this.sources = sources;
        this.target = target;
        this.step = step;
        this.table = table;
        this.checks = Checks.of(target, step, table);
        this.layout = new StepLayout(target, step, table);
        this.input = table.at(step.kind()).at(Keys.FROM).within(() -> {
            String name = sources.run().fill(step.settings().get(Keys.FROM));
            sources.refuseOverlap(name, target);
            return name;
        });
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public Optional<List<String>> key() {
        List<String> key = step.settings().get(Keys.KEY_COLUMNS);
        return Optional.of(step instanceof HistoryStep ? MoreLists.append(key, HistoryStep.VALID_FROM) : key);
    }

    @Override
    public List<String> inputs() {
        return List.of(input);
    }

    @Override
    public boolean readsOnlyItsInputs() {
        return sources.isTable(input);
    }

    @Override
    public Optional<Decision.Verdict> decideWithoutSpark(Outcome outcome) {
        StepFacts facts = facts(sources.facts(input));
        Optional<Decision.Verdict> idle = Answers.<KeyedObserver, KeyedWork>decideWithoutSpark(
                        answers -> KeyedPlanner.decide(facts, stored(), answers))
                .flatMap(Decision::idle);
        idle.ifPresent(verdict -> checks.runFresh(verdict.dated()));
        return idle;
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        target.guard(step.kind());
        try {
            BoundKeys bound = bind(upstream);
            guardExpiry(bound);
            if (!bound.isDated()) {
                checks.refuseFresh();
            }
            checks.validate(target.session().spark().createDataFrame(List.of(), bound.schema()));
            boolean openEnded =
                    upstream.schema(input).filter(ExpectedSchema::openEnded).isPresent();
            return new ExpectedSchema(bound.schema(), layoutOf(bound.schema()), openEnded);
        } catch (VarveException e) {
            if (!upstream.mayMend(e, inputs())) {
                throw e;
            }
            return ExpectedSchema.UNKNOWN;
        }
    }

    private void guardExpiry(BoundKeys bound) {
        if (!bound.keying().mirrorsLastDay()
                && bound.source.layout().expire().isPresent()
                && sources.run().tables().contains(input)
                && !sources.run().allowsLoss(input)) {
            Expiry.guard(
                    target.facts(),
                    input,
                    sources.facts(input).layout().expire().isPresent());
        }
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        boolean pending = upstream.changesAny(sources.views().through(inputs()));
        Optional<Decision.Verdict> idle = pending ? Optional.empty() : decideWithoutSpark(outcome);
        if (idle.isPresent()) {
            return BoundPlan.idle(idle.get());
        }
        target.reached("finding changes");
        BoundKeys bound = bind(pending ? upstream : Upstream.NONE);
        KeyedInspector inspector = new KeyedInspector(target, bound, stored(), pending);
        headsAreDamaged = false;
        StepFacts facts = facts(bound.source.facts(upstream));
        Decision<KeyedWork> decision =
                Answers.settle(answers -> KeyedPlanner.decide(facts, inspector.stored, answers), inspector);
        if (!pending) {
            checks.runFresh(decision.verdict().dated());
            refuseDroppedColumns(bound, facts);
        }
        return new BoundPlan(
                TablePlanner.ofKeyed(
                        decision,
                        facts.table(),
                        () -> layoutOf(Layouts.ownColumns(target.table().orElseThrow()))),
                new KeyedBinding(target, inspector, checks, this::layoutOf, upstream.change(input)));
    }

    /** A column that the shards have stopped bringing would read as a change to NULL. */
    private void refuseDroppedColumns(BoundKeys bound, StepFacts facts) {
        MissingColumns.refuseDropped(
                target,
                facts,
                facts.inputs().get(0),
                bound.source.table().orElseThrow(),
                Sets.union(
                        bound.analyzer.fieldsBut(List.of()),
                        Stream.of(bound.rules.row().fieldNames())
                                .map(SafeNames::fold)
                                .collect(Collectors.toSet())));
    }

    @Override
    public boolean learnsFrom(Exception failure) {
        PartialStateStore store = new PartialStateStore(sources.catalog().storage(), target.state());
        headsAreDamaged = (!(failure instanceof VarveException) || failure.getCause() != null)
                && stored().filter(state -> store.isDamaged(target.session().spark(), state))
                        .isPresent();
        return headsAreDamaged;
    }

    @Override
    public void audit(Outcome outcome) {
        target.made();
        target.reached("verifying");
        BoundKeys bound = bind(Upstream.NONE);
        KeyedInspector inspector = new KeyedInspector(target, bound, stored(), false);
        StepFacts facts = facts(bound.source.facts(Upstream.NONE));
        Decision<KeyedWork> decision =
                Answers.settle(answers -> KeyedPlanner.audit(facts, inspector.stored, answers), inspector);
        outcome.decide(decision);
        decision.toDo().ifPresent(work -> {
            boolean moved = !facts.hasItsDefinition() || !facts.hasSameInputs();
            Comparison.verify(
                    target,
                    UnaryOperator.identity(),
                    inspector.whole(work),
                    Optional.of(bound.rules.identity()),
                    moved ? "its source or definition may have changed since; run the job" : "run it with --rebuild",
                    outcome);
            outcome.read(bound.footprint(work).bytes());
        });
    }

    private BoundKeys bind(Upstream upstream) {
        return new BoundKeys(sources, step, table.at(step.kind()), upstream);
    }

    private StepFacts facts(InputFacts source) {
        String definition = sources.run().definitionOf(step);
        StepFacts facts = new StepFacts(
                step.kind(),
                definition,
                checks.fingerprint(),
                target.facts(),
                layout.isInPlace(TableLayout.NONE),
                List.of(source),
                sources.run().request());
        return sources.catalog().formerNames().carry(facts, former -> sources.run()
                .definitionOf(step, former));
    }

    /** Nothing, if the table is of another kind, or its state is lost or damaged. */
    private Optional<RecipeState> stored() {
        return target.checkpoint()
                .filter(made -> made.kind().equals(step.kind()) && !headsAreDamaged)
                .flatMap(made -> target.state().read(made.state(), RecipeState.class));
    }

    private TableLayout layoutOf(StructType columns) {
        TableLayout wanted = layout.over(columns, TableLayout.NONE);
        if (wanted.expire().isPresent()) {
            throw ErrorCode.INVALID_JOB
                    .failure(
                            "the rows of " + target.name() + " cannot expire, since later changes are merged with them",
                            "leave out expire; a select from it can have one")
                    .at(table.at(Keys.LAYOUT));
        }
        return wanted;
    }
}
