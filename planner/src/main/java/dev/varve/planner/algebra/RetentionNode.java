package dev.varve.planner.algebra;

import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Named;
import dev.varve.planner.time.AgeRanges;
import dev.varve.planner.time.Calendar;
import java.util.List;
import java.util.Optional;

/** Cohort cells from presence. Keys come from each entity's start row, and metrics from its return rows: those of the cell's own period or, for the metrics that {@code cumulative} names, of all up to it.
 *
 * @param instant what tells whether a row of the start's own period came before it, where that matters and is known
 */
public record RetentionNode(
        Presence input,
        Presence.Track start,
        Presence.Track returns,
        Entry entry,
        Optional<Sql> instant,
        Counting counting,
        AgeRanges ages,
        List<Field> keys,
        List<Metric> metrics,
        List<String> cumulative)
        implements Node.Walk {
    @Override
    public Days affects(Days changed) {
        return counting == Counting.UNBOUNDED && !changed.isEmpty()
                ? Days.ALL
                : reaching(changed).onward();
    }

    @Override
    public Days closedBy(Days days) {
        return ages.reach().equals(Optional.of(0)) ? Days.NONE : reaching(days);
    }

    /** The days of the cells whose returns may lie on these. */
    private Days reaching(Days days) {
        Calendar calendar = input.calendar();
        return days.isEmpty()
                ? days
                : ages.reach()
                        .map(periods -> periods == 0
                                ? days
                                : days.stretch(
                                        day -> calendar.firstDayOf(calendar.firstPeriodOf(day) - periods), day -> day))
                        .orElse(Days.ALL);
    }

    @Override
    public boolean needsRows() {
        return ages.isRolling();
    }

    @Override
    public Days needs(Days wanted) {
        if (wanted.isEmpty()) {
            return wanted;
        }
        Calendar calendar = input.calendar();
        return ages.reach()
                .filter(periods -> counting == Counting.EXACT)
                .map(periods -> Days.ALL.upTo(
                        periods == 0
                                ? wanted.last()
                                : wanted.stretch(
                                                day -> day,
                                                day -> calendar.lastDayOf(calendar.lastPeriodOf(day) + periods))
                                        .last()))
                .orElse(Days.ALL);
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
