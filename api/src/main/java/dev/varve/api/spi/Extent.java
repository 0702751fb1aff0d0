package dev.varve.api.spi;

import dev.varve.api.Grain;
import dev.varve.api.Varve;
import dev.varve.api.Window;

/** How far back a window reaches. */
public sealed interface Extent {
    /** The last {@code count} units, the current one included. */
    record Last(int count, Grain unit) implements Extent {
        public Window window() {
            return switch (unit) {
                case HOUR -> Varve.hours(count);
                case DAY -> Varve.days(count);
                case WEEK -> Varve.weeks(count);
                case MONTH -> Varve.months(count);
                case QUARTER -> Varve.quarters(count);
                case YEAR -> Varve.years(count);
            };
        }

        @Override
        public String toString() {
            return Words.count(count, Words.of(unit));
        }
    }

    /** From the start of the enclosing unit. */
    record ToDate(Grain unit) implements Extent {
        @Override
        public String toString() {
            return Words.of(unit) + " to date";
        }
    }

    /** From the first row there is. */
    record AllTime() implements Extent {
        @Override
        public String toString() {
            return "all time";
        }
    }
}
