package dev.varve.planner.algebra;

import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Named;
import java.util.List;
import java.util.Optional;

/** Cohort cells from presence. Keys come from each entity's start row, and metrics from its return rows: those of the cell's own period or, for the metrics that {@code cumulative} names, of all up to it. */
public record RetentionNode(
        Presence input,
        Presence.Track start,
        Presence.Track returns,
        Entry entry,
        Counting counting,
        Optional<Integer> maxAge,
        List<Field> keys,
        List<Metric> metrics,
        List<String> cumulative)
        implements Node.Walk {
    @Override
    public Days affects(Days changed) {
        return counting == Counting.UNBOUNDED && !changed.isEmpty() ? Days.ALL : changed.onward();
    }

    @Override
    public Days needs(Days wanted) {
        if (wanted.isEmpty()) {
            return wanted;
        }
        return counting == Counting.UNBOUNDED ? Days.ALL : Days.ALL.upTo(wanted.last());
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.retention(this);
    }

    @Override
    public List<Sql> conditions() {
        return start.condition().stream().toList();
    }

    @Override
    public Optional<Named<Sql>> returnsCounted() {
        return returns.condition().map(sql -> new Named<>(Plan.RETAINED, sql));
    }
}
