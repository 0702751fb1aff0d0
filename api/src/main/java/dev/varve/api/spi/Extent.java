package dev.varve.api.spi;

import dev.varve.api.Grain;

/** How far back a window reaches. */
public sealed interface Extent {
    /** The last {@code count} units, the current one included. */
    record Last(int count, Grain unit) implements Extent {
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
