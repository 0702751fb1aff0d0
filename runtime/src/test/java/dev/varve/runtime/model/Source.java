package dev.varve.runtime.model;

import dev.varve.api.Job;
import dev.varve.api.Layout;
import dev.varve.runtime.oracle.Event;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Stream;

/** The table {@code app.events} as time passes, and beside it the rows that it should have, as a plain list. */
abstract class Source {
    static final String NAME = "app.events";

    final Random random;
    final LocalDate first;
    LocalDate today;

    /** The first day that has not expired. No change goes before it. */
    LocalDate liveFrom;

    /** The earliest day whose rows may have changed since {@link #taken}. */
    LocalDate changedFrom = LocalDate.MAX;

    private int nextId;

    Source(Random random, LocalDate first, int days) {
        this.random = random;
        this.first = first;
        today = first.plusDays(days);
        liveFrom = first.minusDays(3);
    }

    /** Makes the first rows. */
    abstract void create(Optional<Layout> expiry);

    abstract Job addTo(Job job);

    abstract List<Event> rows();

    abstract List<Move> changes();

    /** The day by which a row expires, if any. */
    abstract Optional<LocalDate> partitionOf(Event event);

    /** Says that the partitions before a day were dropped. */
    void expired(LocalDate before) {
        liveFrom = before;
    }

    /** Says that a run took every change. */
    void taken() {
        changedFrom = LocalDate.MAX;
    }

    /** The first day that is provisional, and that no final one follows. */
    LocalDate provisionalFrom() {
        return LocalDate.MAX;
    }

    boolean hasExpired() {
        return liveFrom.isAfter(first.minusDays(3));
    }

    boolean isBefore(Event event, LocalDate day) {
        return partitionOf(event).filter(day::isAfter).isPresent();
    }

    void changed(LocalDate day) {
        changedFrom = day == null ? LocalDate.MIN : day.isBefore(changedFrom) ? day : changedFrom;
    }

    /** Today, which then ends. */
    LocalDate endDay() {
        today = today.plusDays(1);
        return today.minusDays(1);
    }

    LocalDate pastDay() {
        return liveFrom.plusDays(random.nextLong(today.toEpochDay() - liveFrom.toEpochDay()));
    }

    List<Event> fresh(int count, LocalDate from, int days) {
        changed(from);
        return Stream.generate(() -> Event.random(random, nextId++, from, days))
                .limit(count)
                .toList();
    }
}
