package dev.varve.planner.time;

import dev.varve.api.Grain;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import java.io.Serializable;
import java.time.LocalDate;

/** How far a window is moved back. A later period never lands before an earlier one does. */
public sealed interface Offset extends Serializable {
    Offset NONE = new Periods(0);

    /** The period that stands in for this one. */
    int back(int period);

    /** A period at or after the last one that lands on {@code period}. */
    int forth(int period);

    /** So many periods. */
    record Periods(int count) implements Offset {
        @Override
        public int back(int period) {
            return period - count;
        }

        @Override
        public int forth(int period) {
            return period + count;
        }

        @Override
        public String toString() {
            return Words.count(count, "period");
        }
    }

    /** So many calendar units: to the same day of the earlier one, or to its last. */
    record Units(Calendar periods, Calendar units, int count) implements Offset {
        @Override
        public int back(int period) {
            int day = periods.firstDayOf(period);
            LocalDate date = Days.date(day);
            boolean monthly = units.grain().compareTo(Grain.MONTH) >= 0;
            LocalDate earlier = monthly
                    ? date.minusMonths((long) count * units.months())
                    : date.minusDays(units.grain() == Grain.WEEK ? 7L * count : count);
            int last = periods.lastPeriodOf(Days.number(earlier));
            return monthly && earlier.getDayOfMonth() < date.getDayOfMonth()
                    ? last
                    : Math.min(
                            last,
                            periods.firstPeriodFrom(Days.number(earlier)) + period - periods.firstPeriodFrom(day));
        }

        @Override
        public int forth(int period) {
            return periods.lastPeriodOf(units.lastDayOf(units.firstPeriodOf(periods.firstDayOf(period)) + count));
        }

        @Override
        public String toString() {
            return Words.count(count, Words.of(units.grain()));
        }
    }
}
