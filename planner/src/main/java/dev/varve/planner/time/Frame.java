package dev.varve.planner.time;

import dev.varve.api.spi.Words;
import java.io.Serializable;

/** A window in periods. Both of its functions never decrease, which lets windows slide at a constant cost. */
public sealed interface Frame extends Serializable {
    /** Further from any period than a calendar goes, yet safe to add to. */
    int FAR = 1_000_000_000;

    Frame OWN_PERIOD = new Last(1);

    /** The first period of the window that ends with {@code period}. */
    int start(int period);

    /** The last period whose window holds {@code period}. */
    int reach(int period);

    /** The last {@code length} periods. */
    record Last(int length) implements Frame {
        @Override
        public int start(int period) {
            return period - length + 1;
        }

        @Override
        public int reach(int period) {
            return period + length - 1;
        }

        @Override
        public String toString() {
            return Words.count(length, "period");
        }
    }

    /** From the start of the enclosing unit. */
    record ToDate(Calendar periods, Calendar units) implements Frame {
        @Override
        public int start(int period) {
            return periods.firstPeriodFrom(units.firstDayOf(unitOf(period)));
        }

        @Override
        public int reach(int period) {
            return periods.lastPeriodOf(units.lastDayOf(unitOf(period)));
        }

        private int unitOf(int period) {
            return units.firstPeriodOf(periods.firstDayOf(period));
        }

        @Override
        public String toString() {
            return Words.of(units.grain()) + " to date";
        }
    }

    /** Every period so far. */
    record AllTime() implements Frame {
        @Override
        public int start(int period) {
            return -FAR;
        }

        @Override
        public int reach(int period) {
            return FAR;
        }

        @Override
        public String toString() {
            return "all time";
        }
    }
}
