package dev.varve.runtime.observe.recipe;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.state.FoundValue;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.types.StructType;

/**
 * A recipe, bound for one plan.
 *
 * @param layoutOf gives the layout of a table with some columns
 * @param upstreamPending whether the job has yet to change an input
 * @param coming what it has yet to do to the source
 */
public record RecipeBinding(
        Target target,
        RecipeInspector inspector,
        Checks checks,
        Function<StructType, TableLayout> layoutOf,
        boolean upstreamPending,
        Optional<ExpectedChange> coming)
        implements Binding {
    @Override
    public Optional<ExpectedChange> price(TablePlan plan, Outcome outcome) {
        Optional<RecipeWork> due = plan.find(TableAction.ReplaceDays.class)
                .filter(TableAction::changesFiles)
                .map(action -> (RecipeWork) action.work());
        due.ifPresent(work -> price(work, outcome));
        if (target.run().options().get(Keys.EXPLAIN)) {
            explain(outcome);
        }
        return due.map(work -> new ExpectedChange(
                plan.verdict().replaced(),
                DataFile.bytes(target.files()),
                work.next().asOf(),
                work.next().unfinishedFrom()));
    }

    private void price(RecipeWork work, Outcome outcome) {
        BoundRecipe bound = inspector.recipe;
        Days read = work.segments().read();
        if (upstreamPending) {
            outcome.read(bound.footprints.bytes(
                            work.index(),
                            read.minus(coming.map(ExpectedChange::days).orElse(Days.NONE)))
                    + coming.map(ExpectedChange::bytes).orElse(0L)
                    + bound.footprints.bytesOfTouches(work));
        } else {
            outcome.cost(bound.footprints.of(work.index(), read).plus(bound.footprints.ofTouches(work)));
        }
        outcome.detail("source days read: " + (bound.time.isEmpty() ? "all" : read)
                + (read.covers(work.segments().needed()) ? "" : "; the rest comes from stored states"));
        work.touches()
                .ifPresent(touches -> outcome.detail("days of touches read: "
                        + touches.lookback()
                                .touchesBefore(read)
                                .intersect(touches.index().days())));
    }

    private void explain(Outcome outcome) {
        BoundRecipe bound = inspector.recipe;
        List<PivotColumns.Given> names = target.facts().names();
        Compilation dry = bound.dry(
                upstreamPending || bound.source.table().isEmpty() ? bound.source.columns() : bound.read(List.of()),
                names);
        outcome.detail("logical plan:\n" + bound.plan.toString().indent(2));
        bound.touches.ifPresent(touches -> outcome.detail(
                "logical plan of the touches:\n" + touches.plan.toString().indent(2)));
        outcome.detail("Spark plans, stage by stage:\n"
                + dry.stages().explain(dry.compile(FoundValue.named(names))).indent(2));
    }
}
