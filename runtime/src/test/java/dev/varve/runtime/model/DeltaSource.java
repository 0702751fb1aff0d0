package dev.varve.runtime.model;

import dev.varve.api.Job;
import dev.varve.api.Layout;
import dev.varve.api.Varve;
import dev.varve.runtime.Engine;
import dev.varve.runtime.oracle.Event;
import dev.varve.runtime.testing.EngineSandbox;
import java.nio.file.Path;
import java.time.LocalDate;
import java.util.Comparator;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** A Delta table that others write, in every way that Delta has and some that it does not know of. */
final class DeltaSource extends Source {
    private record Backup(Path folder, NavigableMap<Long, List<Event>> versions) {}

    private final Engine engine;
    private final Path table;
    private final Optional<Writer> other;

    /** The versions that it can be restored to. None is from before an expiry, which would bring its rows back. */
    private NavigableMap<Long, List<Event>> versions = new TreeMap<>();

    private Optional<Backup> backup = Optional.empty();
    private List<Event> rows = List.of();
    private List<String> partitions = List.of();
    private boolean deletionVectors;
    private boolean expires;

    DeltaSource(Random random, LocalDate first, int days, Engine engine, Path table, Optional<Writer> other) {
        super(random, first, days);
        this.engine = engine;
        this.table = table;
        this.other = other;
    }

    @Override
    void create(Optional<Layout> expiry) {
        expires = expiry.isPresent();
        partitions = expires
                ? List.of("day")
                : Event.pick(random, List.of(), List.of(), List.of("day"), List.of("name"), List.of("ts"));
        deletionVectors = random.nextInt(10) == 0;
        if (deletionVectors) {
            Writer.Spark.sql(
                    "CREATE TABLE <table> (" + Event.COLUMNS + ") USING delta "
                            + (partitions.isEmpty() ? "" : "PARTITIONED BY (" + partitions.get(0) + ")")
                            + " TBLPROPERTIES (delta.enableDeletionVectors = true)",
                    table);
        }
        rows = List.of();
        append(writer(), fresh(30, first, Math.toIntExact(today.toEpochDay() - first.toEpochDay())));
        expiry.ifPresent(layout -> engine.relayout(NAME, layout, Varve.options()));
        forgetVersions();
    }

    @Override
    Job addTo(Job job) {
        return job;
    }

    @Override
    List<Event> rows() {
        return rows;
    }

    @Override
    Optional<LocalDate> partitionOf(Event event) {
        return Optional.ofNullable(event.day());
    }

    @Override
    void expired(LocalDate before) {
        super.expired(before);
        rows = without(event -> isBefore(event, before));
        backup = Optional.empty();
        forgetVersions();
    }

    @Override
    List<Move> changes() {
        int ifRows = rows.size() > 8 ? 1 : 0;
        return List.of(
                change("new day", 12, writer -> append(writer, fresh(4, endDay(), 1))),
                change("late rows", 6, writer -> append(writer, fresh(2, pastDay(), 1))),
                change("delete", 4 * ifRows, this::delete),
                change("delete a day", 3 * ifRows, this::deleteDay),
                change("update", 4 * ifRows, this::update),
                change("merge", 2 * ifRows, this::merge),
                change("compact", 4, writer -> {
                    writer.compact(table);
                    return "";
                }),
                change("restore", versions.size() > 1 ? 3 : 0, this::restore),
                change("lose the log", 2, this::loseLog),
                new Move("back up", backup.isEmpty() ? 4 : 0, () -> {
                    backup = Optional.of(new Backup(EngineSandbox.backUp(table), new TreeMap<>(versions)));
                    return "version " + versions.lastKey();
                }),
                new Move("put back", backup.isEmpty() ? 0 : 3, this::putBack),
                new Move("make again", expires ? 0 : 1, () -> {
                    EngineSandbox.remove(table);
                    EngineSandbox.forget(table);
                    backup = Optional.empty();
                    create(Optional.empty());
                    return toString();
                }));
    }

    private Move change(String kind, int weight, Function<Writer, String> action) {
        return new Move(kind, weight, () -> {
            // Among partitions of instants, delta-rs misses rows that it should match, and logs paths that are no URIs.
            Writer writer = partitions.contains("ts") && kind.matches("delete.*|update|merge|compact|restore")
                    ? new Writer.Spark()
                    : writer();
            String done = action.apply(writer);
            versions.put(engine.table(NAME).version(), rows);
            return "by " + writer.getClass().getSimpleName() + " " + done;
        });
    }

    /** delta-rs is far quicker, so it writes most, where it can. */
    private Writer writer() {
        boolean wanted = random.nextInt(7) > 0 && !deletionVectors;
        return other.filter(writer -> wanted).orElseGet(Writer.Spark::new);
    }

    private String append(Writer writer, List<Event> added) {
        writer.append(table, added, partitions);
        rows = Stream.concat(rows.stream(), added.stream()).toList();
        return added.stream()
                .map(event -> event.day() + "/" + event.ts())
                .toList()
                .toString();
    }

    private String delete(Writer writer) {
        Event gone = toChange();
        writer.delete(table, "id = " + gone.id());
        rows = without(gone::equals);
        return gone.toString();
    }

    private String deleteDay(Writer writer) {
        List<LocalDate> days = rows.stream()
                .map(Event::day)
                .filter(Objects::nonNull)
                .sorted(Comparator.naturalOrder())
                .toList();
        LocalDate day = days.get(Event.pick(random, 0, days.size() - 1, random.nextInt(days.size())));
        writer.delete(table, "day = '" + day + "'");
        rows = without(event -> day.equals(event.day()));
        changed(day);
        return day.toString();
    }

    private String update(Writer writer) {
        Event old = toChange();
        writer.update(table, "country", "'FR'", "id = " + old.id());
        rows = Stream.concat(without(old::equals).stream(), Stream.of(old.with("FR", old.amount())))
                .toList();
        return old.toString();
    }

    private String merge(Writer writer) {
        Event old = toChange();
        LocalDate day = pastDay();
        List<Event> merged =
                List.of(Event.random(random, old.id(), day, 1), fresh(1, day, 1).get(0));
        writer.merge(table, merged);
        rows = Stream.concat(without(old::equals).stream(), merged.stream()).toList();
        return old + " into " + merged;
    }

    private String restore(Writer writer) {
        long version = List.copyOf(versions.keySet()).get(random.nextInt(versions.size() - 1));
        writer.restore(table, version);
        rows = versions.get(version);
        changed(LocalDate.MIN);
        return "to version " + version;
    }

    /** As the clean-up of a log does, this leaves a checkpoint and the last commit. */
    private String loseLog(Writer writer) {
        writer.checkpoint(table);
        String last = "%020d".formatted(engine.table(NAME).version());
        EngineSandbox.files(table.resolve("_delta_log"), "(?!" + last + ")\\d{20}\\..*")
                .forEach(EngineSandbox::remove);
        EngineSandbox.forget(table);
        versions.clear();
        changed(LocalDate.MIN);
        return "";
    }

    private String putBack() {
        EngineSandbox.putBack(backup.orElseThrow().folder(), table);
        versions = backup.orElseThrow().versions();
        rows = versions.lastEntry().getValue();
        backup = Optional.empty();
        changed(LocalDate.MIN);
        return "version " + versions.lastKey();
    }

    private void forgetVersions() {
        versions.clear();
        versions.put(engine.table(NAME).version(), rows);
    }

    private Event toChange() {
        Event event = rows.get(random.nextInt(rows.size()));
        changed(event.day());
        return event;
    }

    private List<Event> without(Predicate<Event> gone) {
        return rows.stream().filter(gone.negate()).toList();
    }

    @Override
    public String toString() {
        return "a Delta table partitioned by " + partitions + (deletionVectors ? ", with deletion vectors" : "");
    }
}
