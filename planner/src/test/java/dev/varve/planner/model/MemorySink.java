package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.delivery.SliceLedger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.LongStream;

/** A table in a database, which gets a table's days as the real {@link SliceLedger} says. It can be emptied, or be down. */
final class MemorySink implements MemoryDestination {
    private final String name;
    private boolean down;

    private final MemoryTable table;
    private final Map<Integer, List<Row>> slices = new HashMap<>();
    private Optional<String> mark = Optional.empty();

    // What Varve stores about it: its ledger, and the table's files at the last whole delivery.
    private SliceLedger ledger = SliceLedger.NONE;
    private Optional<String> cursor = Optional.empty();

    MemorySink(String name, MemoryTable table) {
        this.name = name;
        this.table = table;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void disturb(Random random) {
        switch (random.nextInt(3)) {
            case 0 -> empty();
            case 1 -> down = true;
            default -> down = false;
        }
    }

    /** It is down for one run. */
    @Override
    public void recover() {
        down = false;
    }

    private void empty() {
        slices.clear();
        mark = Optional.empty();
    }

    @Override
    public boolean lacksSomething() {
        return !cursor.equals(Optional.of(MemoryTable.fingerprint(table.files()))) || (!down && mark.isEmpty());
    }

    @Override
    public void deliver(Run run) {
        if (!lacksSomething()) {
            return;
        }
        if (down) {
            throw new Run.Killed();
        }
        Map<Integer, List<Row>> rows = Row.byDay(table.rows());
        boolean equalAlready = cursor.isPresent() && mark.isPresent() && slices.equals(rows);
        String next = table.newName();
        SliceLedger wanted = new SliceLedger("day", "", Set.of(next), sums(table.files()), Set.of());
        Optional<Set<Integer>> changed = ledger.changesTo(wanted, mark);
        if (equalAlready) {
            assertThat(changed)
                    .as("what is sent to " + name + ", which has the table's rows")
                    .contains(Set.of());
        }
        run.effect(() -> cursor = Optional.empty());
        run.effect(() -> ledger = changed.map(days -> ledger.whileReplacing(days, mark.orElseThrow(), next))
                .orElse(SliceLedger.NONE));
        if (changed.isEmpty()) {
            run.effect(this::empty);
        }
        for (int day : changed.orElse(rows.keySet())) {
            run.effect(() -> slices.compute(day, (unused, old) -> rows.get(day)));
        }
        run.effect(() -> mark = Optional.of(next));
        run.effect(() -> ledger = wanted);
        run.effect(() -> cursor = Optional.of(MemoryTable.fingerprint(table.files())));
    }

    static Map<String, Map<Integer, SliceLedger.Sum>> sums(List<MemoryTable.File> files) {
        return files.stream().collect(Collectors.toMap(MemoryTable.File::id, file -> file.rows().stream()
                .collect(Collectors.toMap(
                        Row::day,
                        row -> new SliceLedger.Sum(1, hash(row)),
                        (one, other) ->
                                new SliceLedger.Sum(one.rows() + other.rows(), one.hashes() + other.hashes())))));
    }

    private static long hash(Row row) {
        return LongStream.of(row.day(), row.second(), row.user(), row.key(), row.x(), row.y(), row.complete() ? 1 : 0)
                .reduce(0, (hash, value) -> new SplittableRandom(hash ^ value).nextLong());
    }

    @Override
    public void check() {
        if (!down && !slices.equals(Row.byDay(table.rows()))) {
            throw new AssertionError(name + " has " + slices.values() + " of " + table.name + "'s " + table.rows());
        }
    }
}
