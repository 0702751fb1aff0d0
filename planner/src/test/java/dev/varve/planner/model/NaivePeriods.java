package dev.varve.planner.model;

import dev.varve.api.Grain;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;

/** Periods by java.time alone, with none of the planner's arithmetic. Weeks begin on Monday. */
record NaivePeriods(Grain grain, ZoneId zone) {
    long of(Row row) {
        return of(row.day(), row.second());
    }

    long atStartOf(int day) {
        return of(day, midnight(day));
    }

    long atEndOf(int day) {
        return of(day, midnight(day + 1) - 1);
    }

    private long of(int day, long second) {
        LocalDate date = LocalDate.ofEpochDay(day);
        return switch (grain) {
            case HOUR -> Math.floorDiv(second + shift(), 3600);
            case DAY -> day;
            case WEEK -> date.with(DayOfWeek.MONDAY).toEpochDay() / 7;
            default -> date.getYear() * 12L + date.getMonthValue() - 1;
        };
    }

    /** A result's row for a period. */
    Row row(long period, long user, int key, long x, long y, boolean complete) {
        long second = grain == Grain.HOUR ? period * 3600 - shift() : 0;
        LocalDate date =
                switch (grain) {
                    case HOUR -> LocalDate.ofInstant(Instant.ofEpochSecond(second), zone);
                    case DAY -> LocalDate.ofEpochDay(period);
                    case WEEK -> LocalDate.ofEpochDay(period * 7 + 4);
                    default -> LocalDate.of((int) (period / 12), (int) (period % 12) + 1, 1);
                };
        return new Row((int) date.toEpochDay(), second, user, key, x, y, complete);
    }

    LocalDate date(long period) {
        return LocalDate.ofEpochDay(row(period, 0, 0, 0, 0, false).day());
    }

    /** A period's first second. */
    long startOf(long period) {
        return grain == Grain.HOUR
                ? period * 3600 - shift()
                : midnight((int) date(period).toEpochDay());
    }

    long midnight(int day) {
        return LocalDate.ofEpochDay(day).atStartOfDay(zone).toEpochSecond();
    }

    /** Hours keep the minutes at which they begin in the zone's January. */
    private int shift() {
        return Math.floorMod(
                zone.getRules().getOffset(Instant.ofEpochSecond(1_767_225_600L)).getTotalSeconds(), 3600);
    }
}
