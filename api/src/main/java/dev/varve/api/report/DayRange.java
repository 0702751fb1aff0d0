package dev.varve.api.report;

import java.time.LocalDate;

/**
 * Consecutive days.
 *
 * @param start the first day
 * @param end the last day, included
 */
public record DayRange(LocalDate start, LocalDate end) {
    @Override
    public String toString() {
        return start.equals(end) ? start.toString() : start + " to " + end;
    }
}
