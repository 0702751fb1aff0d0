package dev.varve.runtime.execute.write;

import dev.varve.api.spi.Days;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.refresh.QueryPlanner;
import dev.varve.runtime.observe.query.BoundQuery;
import dev.varve.runtime.observe.query.Query;
import dev.varve.runtime.observe.query.QueryBinding;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Computes some days of a query, and replaces them in one commit. */
public record QueryWriter(Committer committer, QueryBinding binding, QueryPlanner.Work work, Outcome outcome) {
    public void replaceDays() {
        BoundQuery bound = binding.bound();
        bound.inputs().forEach(source -> source.warnings().forEach(outcome::warn));
        bound.columns();
        ResultWriter.Staged staged =
                work.replaced().isEmpty() ? new ResultWriter.Staged(committer.nothing(), 0, Days.NONE) : stage(bound);
        if (work.partial() && staged.changed().contains(Days.UNDATED)) {
            Committer.discard(binding.target(), staged.change().added());
            throw new QueryBinding.UndatedRows();
        }
        boolean hasState = binding.isByDay() || work.state().dated().isPresent();
        Optional<Object> state = hasState ? Optional.of(work.state()) : Optional.empty();
        committer.commit(staged.change(), binding.checks(), state, staged.replaced(bound.dateColumn()), work.next());
        if (hasState) {
            binding.target().state().tidy(List.of(), List.of());
        }
        outcome.wrote(staged.rows());
    }

    private ResultWriter.Staged stage(BoundQuery bound) {
        binding.target().reached("computing");
        Query query = binding.queryFor(work);
        outcome.read(query.footprint().bytes());
        boolean byDay = binding.isByDay();
        // Testing, sorting and laying rows out each run them again, and a query need not give the same rows twice.
        Dataset<Row> rows = byDay ? Rows.materialized(query.rows()) : query.rows();
        if (byDay && work.partial()) {
            bound.reached().testSpill(rows, work.replaced(), work.state());
        } else if (byDay && !query.plan().varies()) {
            bound.reached().testSome(rows, work.replaced(), work.state());
        }
        Days replaced = work.partial() ? work.replaced().union(Days.of(Days.UNDATED)) : work.replaced();
        return new ResultWriter(committer, binding.target(), bound.dateColumn(), replaced, binding.layoutOf())
                .stage(rows, replaced.equals(Days.ALL), UnaryOperator.identity(), this::arranged, Optional.empty());
    }

    private Dataset<Row> arranged(Dataset<Row> rows, TableLayout layout) {
        if (layout.arrangesRows()) {
            return Rows.materialized(rows);
        }
        return binding.isByDay()
                ? rows.orderBy(Rows.column(binding.bound().dateColumn().orElseThrow()))
                : rows;
    }
}
