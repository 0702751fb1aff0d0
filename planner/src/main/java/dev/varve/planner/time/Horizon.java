package dev.varve.planner.time;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Words;
import java.io.Serializable;
import java.util.Objects;
import java.util.Optional;

/**
 * The days that bound a result.
 *
 * @param firstDay the first day on which the source has a row
 * @param asOf the last day covered
 * @param openFrom the day from which on every day may still get rows; a period that reaches it is not complete
 * @param idleHours for hourly periods, those of the first day that come before its first row
 * @param missing the earlier days that may still get rows; a row that they could change is not complete
 */
public record Horizon(int firstDay, int asOf, int openFrom, int idleHours, Days missing) implements Serializable {

    /** A stored horizon may lack {@code missing}. */
    public Horizon {
        missing = Objects.requireNonNullElse(missing, Days.NONE);
    }

    /**
     * The horizon of a source with rows on {@code dated} days. A source without rows covers nothing.
     *
     * @param asOf the day asked for or inherited; by default the latest day with a row, up to today
     * @param unfinished the days on which the source itself expects more rows
     */
    public static Horizon of(Days dated, Optional<Integer> asOf, int today, Days unfinished) {
        Days past = dated.upTo(today);
        int last = asOf.orElseGet(() -> past.isEmpty() ? today : past.last());
        Days covered = dated.upTo(last);
        Days open = unfinished.union(Days.from(Math.min(last + 1, today)));
        int openFrom = open.endlessFrom();
        return new Horizon(covered.isEmpty() ? last + 1 : covered.first(), last, openFrom, 0, open.upTo(openFrom - 1));
    }

    public Horizon(int firstDay, int asOf, int openFrom) {
        this(firstDay, asOf, openFrom, 0, Days.NONE);
    }

    /** This horizon for a source whose first row lies in this period. */
    public Horizon startingIn(int period, Calendar calendar) {
        return isEmpty()
                ? this
                : new Horizon(firstDay, asOf, openFrom, period - calendar.firstPeriodOf(firstDay), missing);
    }

    /** This horizon, whose rows on these days also wait for another table. */
    public Horizon awaiting(Days days) {
        Days open = missing.union(Days.from(openFrom)).union(days.intersect(Days.from(firstDay)));
        int from = open.endlessFrom();
        return new Horizon(firstDay, asOf, from, idleHours, open.upTo(from - 1));
    }

    /** The numbers of the periods that have some of a missing day. */
    public Days missingPeriods(Calendar calendar) {
        return missing.stretch(calendar::firstPeriodOf, calendar::lastPeriodOf);
    }

    public Days days() {
        return Days.between(firstDay, asOf);
    }

    public boolean isEmpty() {
        return firstDay > asOf;
    }

    public int firstPeriod(Calendar calendar) {
        return calendar.firstPeriodOf(firstDay) + idleHours;
    }

    public int lastPeriod(Calendar calendar) {
        return calendar.lastPeriodOf(asOf);
    }

    public int firstOpenPeriod(Calendar calendar) {
        return calendar.firstPeriodOf(openFrom);
    }

    /** Refuses a span so long that a row for each of its periods would swamp the result. */
    public void checkLength(Calendar calendar, String source) {
        long periods = (long) lastPeriod(calendar) - firstPeriod(calendar) + 1;
        if (periods > Limits.PERIODS
                || Days.date(firstDay).plusYears(Limits.YEARS).isBefore(Days.date(asOf))) {
            throw ErrorCode.LIMIT_EXCEEDED.failure(
                    source + " has a row dated " + Days.date(firstDay) + ", which is " + Words.count(periods, "period")
                            + " before " + Days.date(asOf) + "; the limit is " + Words.count(Limits.PERIODS, "period")
                            + " or " + Words.count(Limits.YEARS, "year"),
                    "correct the date, or make it NULL in time");
        }
    }
}
