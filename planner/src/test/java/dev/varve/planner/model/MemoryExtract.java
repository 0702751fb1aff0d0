package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.spi.Days;
import dev.varve.planner.delivery.ExtractLedger;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A file for each day, written as the real {@link ExtractLedger} says. Others delete, change and add files. */
final class MemoryExtract implements MemoryDestination {
    private record File(List<Row> rows, String stamp) {}

    private final MemoryTable table;
    private final Map<Integer, File> files = new TreeMap<>();
    private int clock;

    // What Varve stores about it: its ledger, and a stamp of the table and the files at the last whole delivery.
    private ExtractLedger ledger = ExtractLedger.NONE;
    private String cursor = "";

    MemoryExtract(MemoryTable table) {
        this.table = table;
    }

    @Override
    public String name() {
        return "extract";
    }

    private Map<Integer, String> stamps() {
        return files.entrySet().stream().collect(Collectors.toMap(Map.Entry::getKey, file -> file.getValue()
                .stamp()));
    }

    private String stamp() {
        return MemoryTable.fingerprint(table.files()) + new TreeMap<>(stamps());
    }

    /** The days whose files outlive their rows. */
    private Days staying() {
        return Days.unionOf(files.keySet().stream().map(Days::of))
                .intersect(table.layout().expiredDays());
    }

    @Override
    public boolean lacksSomething() {
        return !cursor.equals(stamp());
    }

    @Override
    public void deliver(Run run) {
        if (!lacksSomething()) {
            return;
        }
        boolean vouched = cursor.endsWith(new TreeMap<>(stamps()).toString());
        run.effect(() -> cursor = "");
        ExtractLedger now = new ExtractLedger("", MemorySink.sums(table.files()), stamps());
        Days due = ledger.due(now);
        Days written = due.minus(staying());
        Set<String> ids = now.filesOn(written);
        Map<Integer, List<Row>> rows = Row.byDay(Row.on(
                written,
                table.read(table.files().stream()
                        .filter(file -> ids.contains(file.id()))
                        .toList())));
        rows.forEach((day, own) -> assertThat(vouched
                        && ledger.stamps().containsKey(day)
                        && files.get(day).rows().equals(own))
                .as("whether %s is written though it has not changed", day)
                .isFalse());

        ExtractLedger meanwhile = now.whileWriting(due);
        run.effect(() -> ledger = meanwhile);
        run.effect(() -> files.keySet().removeIf(written::contains));
        rows.forEach((day, own) -> run.effect(() -> files.put(day, new File(own, "t" + clock++))));
        run.effect(() -> {
            ledger = meanwhile.written(written, stamps());
            cursor = stamp();
        });
    }

    @Override
    public void disturb(Random random) {
        List<Integer> days = List.copyOf(files.keySet());
        int day = days.isEmpty() ? 0 : days.get(random.nextInt(days.size()));
        switch (random.nextInt(4)) {
            case 0 -> files.remove(day);
            case 1 -> files.put(day, new File(List.of(), "t" + clock++));
            case 2 -> files.put(day + 1, new File(List.of(), "t" + clock++));
            default -> {
                ledger = ExtractLedger.NONE;
                cursor = "";
            }
        }
    }

    @Override
    public void check() {
        Map<Integer, List<Row>> held = new HashMap<>();
        files.forEach((day, file) -> held.put(day, file.rows()));
        Map<Integer, List<Row>> wanted = new HashMap<>(Row.byDay(table.rows()));
        Days staying = staying();
        held.keySet().removeIf(staying::contains);
        wanted.keySet().removeIf(staying::contains);
        assertThat(held).as("the extract of " + table.name).isEqualTo(wanted);
    }
}
