package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Gaps;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Type;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.IngestFacts;
import dev.varve.planner.migration.IngestObserver;
import dev.varve.planner.migration.IngestPlanner;
import dev.varve.planner.migration.IngestStatus;
import dev.varve.planner.migration.IngestWork;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.state.Checkpoint;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/** A migration of daily shards, final and provisional. It carries the real decisions out, and then compares itself with the shards that it has seen. */
final class MigratedTable implements IngestObserver {
    private record Shard(ListedShard listed, List<Row> rows) {}

    private record State(Ledger ledger, List<ListedShard.Slot> altered) {}

    /** By day, the shards that the table was made from. */
    private record Truth(Map<Integer, Shard> written) {}

    final MemoryTable table;
    private final TableLayout layout;
    private final Map<String, Shard> shards = new TreeMap<>();

    MigratedTable(MemoryTable table, TableLayout layout) {
        this.table = table;
        this.layout = layout;
    }

    /** A rank above 0 is provisional. */
    void export(int day, int rank, List<Row> rows) {
        String name = rank + "/" + day;
        shards.put(
                name,
                new Shard(
                        new ListedShard(
                                new ListedShard.Slot(Days.date(day).toString(), ""),
                                rank,
                                name,
                                table.newName(),
                                Days.of(day)),
                        rows));
    }

    void deleteShard(int day, int rank) {
        shards.remove(rank + "/" + day);
    }

    void run(Run run) {
        Optional<State> stored = table.state(State.class);
        IngestFacts facts = new IngestFacts(
                new StepFacts(Checkpoint.MIGRATE, "", "", table.asTarget(false), true, List.of(), run.request),
                shards.values().stream().map(Shard::listed).toList(),
                stored.map(State::ledger),
                stored.map(State::altered).orElse(List.of()),
                Optional.empty(),
                false,
                Gaps.REPORT);
        Map<Integer, Shard> before = written();
        Decision<IngestWork> decision = Answers.settle(answers -> IngestPlanner.decide(facts, answers), this);
        decision.toDo().ifPresent(work -> {
            State state = new State(work.status().ledger(), work.altered());
            for (List<ListedShard> batch : work.batches(false, 3, shard -> 1)) {
                state = commit(work, batch, state, run);
            }
        });
        check(before, stored.isPresent(), decision.verdict(), run);
    }

    private State commit(IngestWork work, List<ListedShard> batch, State before, Run run) {
        State state = new State(
                before.ledger.with(batch.stream()
                        .map(shard -> new Ledger.Addition(
                                shard,
                                Type.Struct.EMPTY,
                                "",
                                1,
                                retained(shards.get(shard.name()).rows).toString()))
                        .toList()),
                IngestWork.without(before.altered, batch));
        Days days = ListedShard.daysOf(batch);
        Map<Integer, Shard> written = new HashMap<>(written());
        batch.forEach(shard -> written.put(shard.days().first(), shards.get(shard.name())));
        List<MemoryTable.File> files = table.replacing(
                table.files().stream()
                        .filter(file -> work.rewritesTable()
                                || days.contains(file.rows().get(0).day()))
                        .toList(),
                table.stage(
                        batch.stream()
                                .flatMap(shard -> retained(shards.get(shard.name()).rows).stream())
                                .toList(),
                        row -> Map.of(
                                layout.partitionColumns().get(0),
                                Days.date(row.day()).toString())));
        String name = table.newName();
        run.effect(() -> table.folder.put(name, state));
        run.effect(() -> table.seal(
                files,
                table.exists() ? table.properties().layout() : layout,
                work.next(state.ledger),
                name,
                new Truth(written),
                Optional.empty()));
        return state;
    }

    /** Each day has its best shard's rows, or keeps what it had; if someone changed them, the run says so. */
    private void check(Map<Integer, Shard> before, boolean hadLedger, Decision.Verdict verdict, Run run) {
        Map<Integer, Shard> best = new HashMap<>(before);
        shards.values().stream()
                .sorted(Comparator.comparingInt(shard -> -shard.listed.rank()))
                .filter(shard -> run.request.backfill().orElse(Days.ALL).overlaps(shard.listed.days()))
                .forEach(shard -> best.merge(
                        shard.listed.days().first(),
                        shard,
                        (old, fresh) -> fresh.listed.rank() <= old.listed.rank() ? fresh : old));
        Set<ListedShard.Slot> accounted =
                table.state(State.class).orElseThrow().ledger.bySlot().keySet();
        best.forEach((day, shard) -> {
            // Without a ledger, nothing tells whether a day's rows are final, or were changed.
            boolean known = accounted.contains(shard.listed.slot())
                    && (hadLedger || shard.listed.rank() == 0)
                    && written().get(day).listed.rank() == shard.listed.rank();
            if (known && !Row.sorted(Row.on(Days.of(day), table.rows())).equals(Row.sorted(retained(shard.rows)))) {
                assertThat(written().get(day))
                        .as("the shard of " + Days.date(day))
                        .isEqualTo(shard);
                assertThat(verdict.warnings())
                        .anyMatch(warning -> warning.contains("missing")
                                && warning.contains(Days.date(day).toString()));
            }
            if (accounted.contains(shard.listed.slot())
                    && hadLedger
                    && before.containsKey(day)
                    && !Row.on(Days.of(day), table.rows()).isEmpty()) {
                assertThat(written().get(day).listed.rank())
                        .isLessThanOrEqualTo(before.get(day).listed.rank());
            }
            if (shards.containsValue(shard)
                    && shard.listed.rank() == 0
                    && run.request.backfill().isEmpty()) {
                assertThat(written().get(day)).isEqualTo(shard);
            }
        });
        int lastFinal = written().entrySet().stream()
                .filter(day -> day.getValue().listed.rank() == 0)
                .mapToInt(Map.Entry::getKey)
                .max()
                .orElse(Days.MIN);
        if (accounted.size() == written().size()) {
            assertThat(table.properties().checkpoint().orElseThrow().unfinishedFrom())
                    .isEqualTo(written().keySet().stream()
                            .filter(day -> day > lastFinal)
                            .min(Integer::compare)
                            .orElse(Days.MAX));
        }
    }

    private Map<Integer, Shard> written() {
        return table.properties().truth().map(truth -> ((Truth) truth).written).orElse(Map.of());
    }

    private List<Row> retained(List<Row> rows) {
        return Row.sorted(Row.on(Days.ALL.minus(table.properties().layout().expiredDays()), rows));
    }

    @Override
    public Optional<String> foreignWrites() {
        return table.foreignWrites();
    }

    @Override
    public List<ListedShard.Slot> heldSlots() {
        return table.rows().stream()
                .map(row -> new ListedShard.Slot(Days.date(row.day()).toString(), ""))
                .distinct()
                .toList();
    }

    @Override
    public List<ListedShard.Slot> alteredSlots() {
        return table.state(State.class).orElseThrow().ledger.receipts().stream()
                .filter(receipt -> !table.properties()
                                .layout()
                                .expiredDays()
                                .overlaps(receipt.shard().days())
                        && !Row.sorted(Row.on(receipt.shard().days(), table.rows()))
                                .toString()
                                .equals(receipt.digest()))
                .map(receipt -> receipt.shard().slot())
                .toList();
    }

    @Override
    public SchemaChange reconcile(IngestStatus status, List<ListedShard> opened) {
        return new SchemaChange(List.of(), List.of(), false);
    }

    @Override
    public List<String> proofs(List<ListedShard> unsure) {
        throw new AssertionError("these shards all have stamps");
    }
}
