package dev.varve.runtime.observe.query;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.job.Labels;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.store.Warehouse;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** Checks a view's query against its sources, and compares it with the stored one. */
public final class StoredViewStep implements TableStep {
    private static final Set<String> KEYS =
            Set.of(Keys.QUERY.word(), Keys.DESCRIPTION.word(), Keys.DESCRIPTIONS.word(), Keys.FOLDER.word());

    private final Sources sources;

    private final Target target;
    private final Place table;
    private final Place place;
    private final StoredView wanted;

    public StoredViewStep(Sources sources, Target target, Step<?> step, Place table) {
        this.sources = sources;

        this.target = target;
        this.table = table;
        this.place = table.at(step.kind()).at(Keys.QUERY);
        if (!Warehouse.isName(target.name())) {
            throw invalid("a view needs a name in the warehouse", "give one of two parts, such as mart.buyers");
        }
        step.settings().stated().keySet().stream()
                .filter(key -> !KEYS.contains(key))
                .findFirst()
                .ifPresent(key -> {
                    throw invalid(
                                    "a view has no rows of its own, and so takes no " + key,
                                    "leave it out, or make a table with select or sql")
                            .at(table.at(key));
                });
        this.wanted = place.within(() -> sources.views().defined(target.name(), step));
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return wanted.sources();
    }

    @Override
    public boolean readsOnlyItsInputs() {
        return inputs().stream().allMatch(sources::isTable);
    }

    private Optional<StoredView> stored() {
        return sources.views().stored(target.name());
    }

    @Override
    public Optional<Decision.Verdict> decideWithoutSpark(Outcome outcome) {
        return isAsDefined() ? Optional.of(Decision.Verdict.unchanged(Days.NONE, List.of())) : Optional.empty();
    }

    private boolean isAsDefined() {
        return stored().filter(view ->
                        view.text().equals(wanted.text()) && view.labels().equals(wanted.labels()))
                .isPresent();
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        if (target.table().isPresent()) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    target.name() + " is a table", "choose another name for the view, or drop the table");
        }
        target.guard(StoredView.KIND);
        stored().ifPresent(view ->
                view.labels().guard(target.facts(), sources.run().name()));
        try {
            return new ExpectedSchema(columns(upstream), TableLayout.NONE, false);
        } catch (VarveException e) {
            if (!upstream.mayMend(e, inputs())) {
                throw e;
            }
            return ExpectedSchema.UNKNOWN;
        }
    }

    private StructType columns(Upstream upstream) {
        StructType columns = place.within(() ->
                sources.views().whole(target.name(), wanted, upstream).rows().schema());
        SafeNames names = new SafeNames(List.of());
        for (String name : columns.fieldNames()) {
            if (!names.claim(name).equals(name)) {
                throw ErrorCode.INVALID_SQL
                        .failure(
                                Words.quote(name) + " cannot name a column, or names two",
                                "give it a name of its own with AS, of letters, digits and _")
                        .at(place);
            }
        }
        for (String described : wanted.labels().columns().keySet()) {
            if (Stream.of(columns.fieldNames()).noneMatch(described::equalsIgnoreCase)) {
                throw ErrorCode.UNKNOWN_COLUMN
                        .failure(
                                target.name() + " has no column " + Words.quote(described),
                                Words.suggest(described, List.of(columns.fieldNames())))
                        .at(table.at(Keys.DESCRIPTIONS));
            }
        }
        return columns;
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        Optional<ExpectedChange> change = inputs().stream()
                .flatMap(name -> upstream.change(name).stream())
                .findFirst();
        if (change.isPresent()) {
            return new BoundPlan(TablePlanner.ofView(stored().isPresent(), isAsDefined()), new Bound(wanted, change));
        }
        StructType columns = columns(upstream);
        StoredView view = wanted.with(TableLabels.markedLike(
                columns, TableLabels.onto(SparkTypes.withCommentsOnly(columns), Labels.NONE, wanted.labels())));
        boolean redefined = !stored().map(StoredView::stamp).equals(Optional.of(wanted.stamp()));
        boolean respelled = !redefined && !stored().orElseThrow().text().equals(wanted.text());
        return new BoundPlan(
                respelled
                        ? TablePlanner.ofViewAfterRename()
                        : TablePlanner.ofView(stored().isPresent(), stored().equals(Optional.of(view))),
                new Bound(view, redefined ? Optional.of(ExpectedChange.UNKNOWN) : Optional.empty()));
    }

    /** The view to store. It has its columns unless an input is yet to change. */
    public record Bound(StoredView view, Optional<ExpectedChange> change) implements Binding {
        @Override
        public Optional<ExpectedChange> price(TablePlan plan, Outcome outcome) {
            return change;
        }
    }

    @Override
    public void audit(Outcome outcome) {

        if (stored().isEmpty()) {
            throw ErrorCode.UNKNOWN_SOURCE.failure("Varve has not made " + target.name() + " yet", "run the job first");
        }
        if (!isAsDefined()) {
            throw ErrorCode.VERIFICATION_FAILED.failure("the stored view differs from the job's", "run the job");
        }
        outcome.decide(
                Action.UNCHANGED,
                "stored as the job has it, with "
                        + Words.count(columns(Upstream.NONE).size(), "column"));
    }
}
