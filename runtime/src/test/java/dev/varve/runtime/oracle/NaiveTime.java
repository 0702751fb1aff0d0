package dev.varve.runtime.oracle;

import dev.varve.api.Grain;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.temporal.IsoFields;
import java.time.temporal.TemporalAdjusters;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Periods by java.time alone. A period is the moment at which it starts. */
record NaiveTime(String column, Grain grain, ZoneId jobZone, DayOfWeek weekStart) {
    static final List<Grain> GRAINS =
            List.of(Grain.HOUR, Grain.DAY, Grain.WEEK, Grain.MONTH, Grain.QUARTER, Grain.YEAR);

    private ZoneId zone() {
        return column.equals("ts") ? jobZone : ZoneOffset.UTC;
    }

    /** Where clocks change by half an hour, hours keep the bounds that they have at this offset. */
    private ZoneOffset january() {
        return zone().getRules().getOffset(Instant.parse("2026-01-15T00:00:00Z"));
    }

    /** Whether every day begins with an hour, so that a window to date has a first hour beyond doubt. */
    boolean hasWholeHours() {
        return (zone().getRules()
                                        .getOffset(Instant.parse("2026-07-15T00:00:00Z"))
                                        .getTotalSeconds()
                                - january().getTotalSeconds())
                        % 3600
                == 0;
    }

    /** Whether a period, or else a moment, as a result shows it, has any of these days. */
    boolean overlaps(Object shown, boolean isPeriod, LocalDate start, LocalDate end) {
        if (shown == null) {
            return false;
        }
        ZonedDateTime from = shown instanceof LocalDate day
                ? day.atStartOfDay(zone())
                : shown instanceof Instant instant ? instant.atZone(zone()) : ((LocalDateTime) shown).atZone(zone());
        ZonedDateTime last = isPeriod ? plus(from, 1).minusNanos(1) : from;
        return !from.toLocalDate().isAfter(end) && !last.toLocalDate().isBefore(start);
    }

    Optional<ZonedDateTime> of(Event event) {
        return column.equals("day")
                ? Optional.ofNullable(event.day()).map(day -> day.atStartOfDay(zone()))
                : Optional.ofNullable(event.ts()).map(ts -> ts.atZone(zone()));
    }

    Term term() {
        return new Term(column, column.equals("day") ? Event::day : column.equals("ts") ? Event::ts : Event::wall);
    }

    ZonedDateTime period(Event event) {
        return start(of(event).orElseThrow(), grain);
    }

    ZonedDateTime start(ZonedDateTime time, Grain unit) {
        LocalDate day = time.toLocalDate();
        return switch (unit) {
            case HOUR ->
                time.withZoneSameInstant(january())
                        .truncatedTo(ChronoUnit.HOURS)
                        .withZoneSameInstant(zone());
            case DAY -> day.atStartOfDay(zone());
            case WEEK -> day.with(TemporalAdjusters.previousOrSame(weekStart)).atStartOfDay(zone());
            case MONTH -> day.withDayOfMonth(1).atStartOfDay(zone());
            case QUARTER -> day.with(IsoFields.DAY_OF_QUARTER, 1).atStartOfDay(zone());
            case YEAR -> day.withDayOfYear(1).atStartOfDay(zone());
        };
    }

    /** The period that lies as far into another unit as this one does into its own, or else that day's last. */
    ZonedDateTime sameIn(ZonedDateTime period, Grain unit, int count) {
        ZonedDateTime day = plus(start(period, Grain.DAY), unit, count);
        List<ZonedDateTime> hours = through(day, day.toLocalDate());
        return grain != Grain.HOUR
                ? day
                : hours.get((int) Math.min(
                        hours.size() - 1,
                        Duration.between(start(period, Grain.DAY), period).toHours()));
    }

    ZonedDateTime plus(ZonedDateTime period, int count) {
        return plus(period, grain, count);
    }

    private static ZonedDateTime plus(ZonedDateTime period, Grain unit, int count) {
        ZonedDateTime moved =
                switch (unit) {
                    case HOUR -> period.plusHours(count);
                    case DAY -> period.plusDays(count);
                    case WEEK -> period.plusWeeks(count);
                    case MONTH -> period.plusMonths(count);
                    case QUARTER -> period.plusMonths(3L * count);
                    case YEAR -> period.plusYears(count);
                };
        // A day on which the clocks skip midnight begins at one.
        return unit == Grain.HOUR ? moved : moved.toLocalDate().atStartOfDay(moved.getZone());
    }

    /** The periods from {@code first} that begin by the end of a day. */
    List<ZonedDateTime> through(ZonedDateTime first, LocalDate day) {
        return Stream.iterate(first, period -> !period.toLocalDate().isAfter(day), period -> plus(period, 1))
                .toList();
    }

    boolean isClosed(ZonedDateTime period, LocalDate asOf, LocalDate today) {
        LocalDate last = plus(period, 1).minusNanos(1).toLocalDate();
        return !last.isAfter(asOf) && last.isBefore(today);
    }

    Object shown(ZonedDateTime period) {
        return grain != Grain.HOUR
                ? period.toLocalDate()
                : column.equals("ts") ? period.toInstant() : period.toLocalDateTime();
    }
}
