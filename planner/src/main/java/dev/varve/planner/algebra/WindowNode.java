package dev.varve.planner.algebra;

import dev.varve.api.Missing;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Frame;
import dev.varve.planner.time.Offset;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;

/**
 * Merges each group's last periods, for every period from the group's first. When that first period moves, later rows
 * come or go, which only the data can tell.
 */
public record WindowNode(Node.Fold input, Calendar calendar, List<Field> keys, List<Slide> slides, boolean quietRows)
        implements Node.Walk {
    /** A metric over a window or, with a mean, the mean of its values in the window's periods. */
    public record Slide(Metric metric, Frame frame, Optional<Mean> mean, Offset offset) {
        /** The last period whose window holds {@code period}, or a later one. */
        public int reach(int period) {
            return offset.forth(frame.reach(period));
        }

        @Override
        public String toString() {
            return metric.name() + mean.map(how -> " " + how).orElse("") + " over " + frame
                    + (offset.equals(Offset.NONE) ? "" : " offset " + offset);
        }
    }

    /** With no weights, all periods weigh the same. */
    public record Mean(List<Double> weights, Missing missing) implements Serializable {
        @Override
        public String toString() {
            return "mean" + (weights.isEmpty() ? "" : " weighted " + weights) + " (missing: " + Words.of(missing) + ")";
        }
    }

    @Override
    public Days affects(Days changed) {
        return Days.unionOf(slides.stream()
                .map(slide -> slide.frame() instanceof Frame.AllTime
                        ? changed.onward()
                        : changed.stretch(
                                day -> day, day -> calendar.lastDayOf(slide.reach(calendar.lastPeriodOf(day))))));
    }

    @Override
    public Days needs(Days wanted) {
        return Days.unionOf(slides.stream()
                .map(slide -> slide.frame() instanceof Frame.AllTime && !wanted.isEmpty()
                        ? Days.ALL.upTo(wanted.last())
                        : wanted.stretch(
                                        day -> calendar.firstDayOf(slide.frame()
                                                .start(slide.offset().back(calendar.firstPeriodOf(day)))),
                                        day -> calendar.lastDayOf(slide.offset().back(calendar.lastPeriodOf(day))))
                                .union(wanted)));
    }

    @Override
    public boolean followsGroups() {
        return quietRows && (!keys.isEmpty() || !(input.input() instanceof Scan));
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.window(this);
    }
}
