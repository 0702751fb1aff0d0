package dev.varve.runtime.observe.query;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.refresh.QueryPlanner;
import dev.varve.planner.state.DayIndex;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.apache.spark.sql.types.StructType;

/**
 * A query, bound for one plan.
 *
 * @param layoutOf gives the layout of a table with some columns
 * @param pending what the job has yet to do, if that changes an input
 */
public record QueryBinding(
        Target target,
        QueryText text,
        BoundQuery bound,
        Checks checks,
        Function<StructType, TableLayout> layoutOf,
        Optional<Upstream> pending)
        implements Binding {
    /** Says that a run over some days has met rows without a day, and committed nothing. */
    public static final class UndatedRows extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Whether it has a reach, and so is computed day by day. */
    public boolean isByDay() {
        return !text.reaches.isEmpty();
    }

    public Query queryFor(QueryPlanner.Work work) {
        return work.partial() ? bound.reached().forDays(work.replaced(), work.state()) : bound.query();
    }

    @Override
    public Optional<ExpectedChange> price(TablePlan plan, Outcome outcome) {
        Optional<QueryPlanner.Work> due = plan.find(TableAction.ReplaceDays.class)
                .filter(TableAction::changesFiles)
                .map(action -> (QueryPlanner.Work) action.work());
        due.ifPresent(work -> price(work, outcome));
        return due.map(work -> new ExpectedChange(
                work.partial() ? work.replaced() : Days.NONE,
                DataFile.bytes(target.files()),
                work.next().asOf(),
                work.next().unfinishedFrom()));
    }

    private void price(QueryPlanner.Work work, Outcome outcome) {
        if (pending.isPresent()) {
            for (String input : text.inputs) {
                outcome.read(
                        pending.get().change(input).map(ExpectedChange::bytes).orElse(0L) + bytes(input, work));
            }
            return;
        }
        Query query = queryFor(work);
        outcome.cost(query.footprint());
        if (target.run().options().get(Keys.EXPLAIN)) {
            outcome.detail("Spark plan:\n" + Rows.explain(query.rows()).indent(2));
        }
    }

    /** The size of what some work reads of an input as it is now. */
    private long bytes(String input, QueryPlanner.Work work) {
        List<DataFile> files =
                target.catalog().pinned(input).map(TableVersion::files).orElse(List.of());
        DayIndex index = work.state().indexes().get(input);
        if (index == null || !work.partial()) {
            return DataFile.bytes(files);
        }
        Set<String> ids = index.on(
                        Objects.requireNonNull(text.reaches.get(input)).needs(work.replaced()))
                .ids();
        return DataFile.bytes(
                files.stream().filter(file -> ids.contains(file.id())).toList());
    }
}
