package dev.varve.runtime.execute;

import dev.varve.api.Ingest;
import dev.varve.api.KeyedStep;
import dev.varve.api.Load;
import dev.varve.api.Recipe;
import dev.varve.api.SqlStep;
import dev.varve.api.Step;
import dev.varve.api.ViewStep;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.job.Labels;
import dev.varve.planner.migration.Expectations;
import dev.varve.planner.plan.ClearingPlanner;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.runtime.execute.deliver.Deliveries;
import dev.varve.runtime.execute.deliver.Recipients;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.StepLabels;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.WatchedInputs;
import dev.varve.runtime.observe.ingest.IngestStep;
import dev.varve.runtime.observe.keyed.MergeStep;
import dev.varve.runtime.observe.query.QueryStep;
import dev.varve.runtime.observe.query.StoredViewStep;
import dev.varve.runtime.observe.recipe.DatedStep;
import dev.varve.runtime.observe.recipe.RecipeStep;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.observe.upkeep.ClearingInspector;
import dev.varve.runtime.report.Outcome;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** One table of a job: its step, the labels that the job gives it, and the places that it is delivered to. */
public final class JobTable implements Operation {
    private static final Decision.Verdict AS_WATCHED = Decision.Verdict.unchanged(Days.NONE, List.of());

    private final Sources sources;
    private final Step<?> definition;
    private final TableStep step;
    private final Checks checks;
    private final Optional<StepLabels> labels;
    private final Deliveries deliveries;
    private final List<String> named;
    private final List<String> inputs;
    private final WatchedInputs watched;

    /** It reads no table. */
    public JobTable(Targets targets, Sources sources, Target target, Step<?> definition, Place place) {
        this.sources = sources;
        this.definition = definition;
        this.step = stepOf(targets, sources, target, definition, place);
        this.labels = StepLabels.of(sources, step, definition, place);
        this.checks = Checks.of(target, definition, place);
        this.deliveries = new Deliveries(sources, target, definition, place);
        this.named = checks.referred().isEmpty()
                ? step.inputs()
                : Stream.concat(step.inputs().stream(), checks.referred().stream())
                        .distinct()
                        .toList();
        List<String> throughViews = sources.views().through(named);
        this.inputs = throughViews.size() == named.size() ? named : throughViews;
        this.watched = new WatchedInputs(sources, step, inputs);
    }

    private static TableStep stepOf(Targets targets, Sources sources, Target target, Step<?> step, Place place) {
        if (step instanceof ViewStep) {
            return new StoredViewStep(sources, target, step, place);
        }
        if (step instanceof SqlStep query) {
            return new QueryStep(sources, target.whole(), query, place);
        }
        if (step instanceof KeyedStep<?> keyed) {
            return new MergeStep(sources, target.whole(), keyed, place);
        }
        if (step instanceof Recipe<?> recipe) {
            return target.isSharded() && step.kind().equals("select")
                    ? new DatedStep(sources, targets, target, recipe, place)
                    : new RecipeStep(sources, target.whole(), recipe, place);
        }
        return new IngestStep(
                sources,
                step instanceof Load && !Expectations.takesSnapshots(step) && !target.isSharded()
                        ? target
                        : target.whole(),
                (Ingest<?>) step,
                place);
    }

    @Override
    public Target target() {
        return step.target();
    }

    public Step<?> definition() {
        return definition;
    }

    public WatchedInputs watched() {
        return watched;
    }

    public TableStep step() {
        return step;
    }

    /** The names that it waits for: those that it reads, those that its checks refer to, and those beneath any view among them. */
    public List<String> inputs() {
        return inputs;
    }

    /** Those of its {@link #inputs} that are found by listing a folder. */
    public Stream<String> patterns() {
        return inputs.stream()
                .filter(name -> !ShardPattern.of(TableName.of(name).table()).isLiteral());
    }

    /** Whether it is computed from tables that only Spark finds, so that no copy or stand-in can take their place. */
    public boolean hidesNames() {
        return !(definition instanceof Ingest) && !step.namesAllItReads();
    }

    /** Whether it shares nothing with the job's other tables but the Delta tables that {@link #inputs} names. */
    public boolean waitsOnlyForItsInputs() {
        return step.readsOnlyItsInputs() && inputs.size() == named.size() && !deliveries.writeFiles();
    }

    /** Whether its plan is certain to be empty, and if so reports that. It starts no Spark unless a source needs it. */
    public boolean isCurrent(Outcome outcome) {
        Optional<Decision.Verdict> idle = step.decideWithoutSpark(outcome);
        if (idle.isEmpty() && watched.areUnchanged()) {
            idle = Optional.of(AS_WATCHED);
        }
        idle.ifPresent(outcome::decide);
        return idle.isPresent()
                && complete(BoundPlan.idle(idle.get()).plan(), Upstream.NONE)
                        .actions()
                        .isEmpty();
    }

    /** Finds every fault of the definition that can be found before work. */
    public ExpectedSchema check(Upstream upstream) {
        labels.ifPresent(StepLabels::guard);
        ExpectedSchema columns = step.check(upstream);
        ExpectedSchema expected = labels.map(own -> own.onto(columns, upstream)).orElse(columns);
        if (!checks.referred().isEmpty() && !expected.openEnded()) {
            checks.validate(sources.promised(target().name(), expected).columns(), name -> checks.place()
                    .within(() -> referred(name, upstream)));
        }
        deliveries.check(expected);
        return expected;
    }

    /** The columns of a table that a check refers to, unless it has yet to discover some. */
    private Optional<Dataset<Row>> referred(String name, Upstream upstream) {
        if (!sources.isTable(name)) {
            throw sources.catalog().noSuchTable(name);
        }
        if (upstream.schema(name).filter(ExpectedSchema::openEnded).isPresent()) {
            return Optional.empty();
        }
        return Optional.of(
                sources.expect(name, upstream, UnaryOperator.identity()).columns());
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        target().refuseIfOvertaken();
        // The job may have written some of them since it was checked.
        watched.look();
        labels.ifPresent(StepLabels::guard);
        BoundPlan rows = !upstream.changesAny(inputs) && watched.areUnchanged()
                ? BoundPlan.idle(AS_WATCHED)
                : step.bind(upstream, outcome);
        return new BoundPlan(complete(rows.plan(), upstream), rows.binding());
    }

    private TablePlan complete(TablePlan rows, Upstream upstream) {
        TablePlan plan = rows;
        if (labels.isPresent()) {
            Labels wanted = labels.get().wanted(upstream);
            plan = TablePlanner.labelled(plan, wanted, labels.get().lacks(wanted));
        }
        plan = TablePlanner.delivered(plan, deliveries.names(), deliveries::lacksSomething);
        if (plan.actions().isEmpty() || target().isSharded() || sources.run().isDiff()) {
            return plan;
        }
        // Commits bear the real time, whatever day the engine's clock says it is.
        return ClearingPlanner.cleared(plan, target().facts(), Instant.now(), new ClearingInspector(sources, target()));
    }

    /** Whether a plan's labels change the order in which its readers take its rows. */
    boolean reorders(TablePlan plan) {
        return labels.isPresent()
                && plan.labels().filter(labels.get()::reorders).isPresent();
    }

    /** Gives its destinations the warehouse's present mark, where that is all that they lack. */
    public void claimDestinations(Outcome outcome) {
        deliveries.adoptUnmarked(outcome);
    }

    Recipients destinations() {
        return deliveries;
    }

    @Override
    public boolean learnsFrom(Exception failure) {
        return step.learnsFrom(failure);
    }

    /** Throws if the table's rows are not what they should be, and reports each destination that differs. */
    public void audit(Outcome outcome) {
        step.audit(outcome);
        deliveries.audit(outcome);
    }
}
