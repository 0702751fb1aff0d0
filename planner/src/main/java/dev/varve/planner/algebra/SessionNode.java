package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import dev.varve.planner.time.Calendar;
import java.time.Duration;
import java.util.List;

/**
 * Cuts the rows of each entity and group into sessions, each of which lies on the day of its start. Rows without a gap from before a day's
 * start until after its end are cut at that end. So a day's sessions depend on the next day, into which they may run, and on the two
 * days before, which tell whether its first rows continue an earlier one.
 */
public record SessionNode(
        Node input, Calendar calendar, Field entity, List<Field> keys, Duration gap, List<Metric> metrics)
        implements Node.Sequence {
    public static final String STARTED = "started";
    public static final String ENDED = "ended";
    public static final String SECONDS = "seconds";
    public static final String EVENTS = "events";

    @Override
    public Days affects(Days changed) {
        return changed.stretch(calendar::dayBefore, day -> calendar.dayAfter(calendar.dayAfter(day)));
    }

    @Override
    public Days needs(Days wanted) {
        return wanted.stretch(this::twoDaysBefore, calendar::dayAfter);
    }

    /** A session may end late on the day after its start, and its gap on the day after that. */
    @Override
    public Days closedBy(Days days) {
        return days.stretch(this::twoDaysBefore, day -> day);
    }

    private int twoDaysBefore(int day) {
        return calendar.dayBefore(calendar.dayBefore(day));
    }

    @Override
    public boolean hasRowsOfEntities() {
        return true;
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.sessions(this);
    }
}
