package dev.varve.runtime.execute.diff;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.planner.decision.Decision;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.stream.Stream;

/** Compares any two sources. As an operation it plans nothing, and only names the line of the report. */
public record SourceDiff(Sources sources, Target target, String before, List<String> key) implements Operation {
    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        return BoundPlan.idle(Decision.Verdict.unchanged(Days.NONE, List.of()));
    }

    public void compare(Outcome outcome) {
        Side one = Side.of(sources, before);
        Side other = Side.of(sources, target.name());
        for (Side side : List.of(one, other)) {
            List<String> columns = List.of(side.rows().columns());
            for (String name : key) {
                if (columns.stream().noneMatch(name::equalsIgnoreCase)) {
                    throw ErrorCode.UNKNOWN_COLUMN.failure(
                            side.source().name() + " has no column " + Words.quote(name), Words.suggest(name, columns));
                }
            }
            side.source().warnings().forEach(outcome::warn);
        }
        if (Stream.of(one.rows().columns())
                .noneMatch(name -> Stream.of(other.rows().columns()).anyMatch(name::equalsIgnoreCase))) {
            throw ErrorCode.UNKNOWN_COLUMN.failure(
                    before + " and " + target.name() + " have no column in common",
                    "compare sources whose columns have the same names");
        }
        target.reached("comparing");
        RowDiff rows = new RowDiff(
                one.rowsBeside(other),
                other.rowsBeside(one),
                key.isEmpty() ? List.of() : List.of(key),
                column -> one.hides(column) || other.hides(column));
        outcome.decide(Action.UNCHANGED, "compared with " + before);
        DiffText.report(rows.find(), sources.catalog().session().spark(), outcome);
    }
}
