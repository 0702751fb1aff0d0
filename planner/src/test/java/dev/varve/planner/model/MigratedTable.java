package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Gaps;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Type;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.ErasureFacts;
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
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** A migration of daily shards, final and provisional. It carries the real decisions out, and then compares itself with the shards that it has seen. */
final class MigratedTable implements IngestObserver {
    private record Shard(ListedShard listed, List<Row> rows) {}

    private record State(Ledger ledger, List<ListedShard.Slot> altered, Erased erased, Set<Long> applied) {}

    /** By day, the shards that the table was made from. */
    private record Truth(Map<Integer, Shard> written) {}

    final MemoryTable table;
    private final TableLayout layout;
    private final Map<String, Shard> shards = new TreeMap<>();

    /** The users who have asked to be erased. */
    private final Set<Long> requests = new TreeSet<>();

    private final Set<Long> everRequested = new TreeSet<>();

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

    /** A user asks to be erased, or withdraws that. */
    void toggleRequest(long user) {
        everRequested.add(user);
        if (!requests.add(user)) {
            requests.remove(user);
        }
    }

    private ErasureFacts erasure() {
        return new ErasureFacts(
                Optional.of(requests.toString()).filter(declared -> !everRequested.isEmpty()),
                table.state(State.class).map(State::erased).orElse(Erased.NOTHING));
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
                Gaps.REPORT,
                erasure());
        Map<Integer, Shard> before = written();
        Decision<IngestWork> decision = Answers.settle(answers -> IngestPlanner.decide(facts, answers), this);
        decision.toDo().ifPresent(work -> {
            State state = new State(
                    work.status().ledger(), work.altered(), facts.erasure().before(work), Set.copyOf(requests));
            for (List<ListedShard> batch : work.batches(false, 3, shard -> 1)) {
                state = commit(work, batch, state, run);
            }
        });
        if (erasure().isDue()) {
            erase(run);
        }
        assertThat(table.rows()).as("rows of " + requests).noneMatch(this::isRequested);
        assertThat(erasure().isDue()).as("a second search").isFalse();
        check(before, stored.isPresent(), decision.verdict(), run);
    }

    private boolean isRequested(Row row) {
        return requests.contains(row.user());
    }

    /** A digest here is the rows' text, so rows are taken from one by cutting theirs out. */
    private void erase(Run run) {
        State before = table.state(State.class).orElseThrow();
        Map<ListedShard.Slot, Long> found = new HashMap<>();
        List<Ledger.Receipt> receipts = before.ledger.receipts().stream()
                .map(receipt -> {
                    String digest = receipt.digest();
                    for (Row row : Row.on(receipt.shard().days(), table.rows())) {
                        if (isRequested(row)) {
                            found.merge(receipt.shard().slot(), 1L, Long::sum);
                            digest = digest.contains(row + ";")
                                    ? digest.replaceFirst(Pattern.quote(row + ";"), "")
                                    : digest + "?";
                        }
                    }
                    return new Ledger.Receipt(receipt.shard(), receipt.schema(), receipt.reading(), 1, digest);
                })
                .toList();
        List<MemoryTable.File> holding = table.files().stream()
                .filter(file -> file.rows().stream().anyMatch(this::isRequested))
                .toList();
        List<MemoryTable.File> files = table.replacing(
                holding,
                holding.stream()
                        .flatMap(file -> table
                                .stage(
                                        file.rows().stream()
                                                .filter(row -> !isRequested(row))
                                                .toList(),
                                        row -> file.partition())
                                .stream())
                        .toList());
        String name = table.newName();
        run.effect(() -> table.folder.put(
                name,
                new State(
                        new Ledger(before.ledger.schemas(), receipts),
                        before.altered,
                        before.erased.searched(requests.toString(), found),
                        Set.copyOf(requests))));
        MemoryTable.Properties now = table.properties();
        run.effect(() -> table.seal(
                files,
                now.layout(),
                now.checkpoint().orElseThrow(),
                name,
                now.truth().orElseThrow(),
                Optional.empty()));
    }

    private static String digest(List<Row> rows) {
        return Row.sorted(rows).stream().map(row -> row + ";").collect(Collectors.joining());
    }

    private State commit(IngestWork work, List<ListedShard> batch, State before, Run run) {
        State state = new State(
                before.ledger.with(batch.stream()
                        .map(shard -> new Ledger.Addition(
                                shard, Type.Struct.EMPTY, "", 1, digest(retained(shards.get(shard.name()).rows))))
                        .toList()),
                IngestWork.without(before.altered, batch),
                before.erased.written(batch.stream()
                        .collect(Collectors.toMap(ListedShard::slot, shard -> shards.get(shard.name()).rows.stream()
                                .filter(this::isRequested)
                                .count()))),
                before.applied);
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
            // A withdrawn request brings rows back only from a shard that still exists, and that no better one waits to
            // replace.
            boolean exists =
                    shards.containsValue(shard) && (shard.listed.rank() == 0 || !shards.containsKey("0/" + day));
            Predicate<Row> certain = row -> exists || !everRequested.contains(row.user());
            if (known
                    && !Row.sorted(Row.on(Days.of(day), table.rows())).stream()
                            .filter(certain)
                            .toList()
                            .equals(retained(shard.rows).stream()
                                    .filter(certain)
                                    .toList())) {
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
        return Row.sorted(Row.on(Days.ALL.minus(table.properties().layout().expiredDays()), rows)).stream()
                .filter(row -> !isRequested(row))
                .toList();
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
                        && !digest(Row.on(receipt.shard().days(), table.rows())).equals(receipt.digest()))
                .map(receipt -> receipt.shard().slot())
                .toList();
    }

    @Override
    public SchemaChange reconcile(IngestStatus status, List<ListedShard> opened) {
        return new SchemaChange(List.of(), List.of(), false);
    }

    @Override
    public List<String> proofs(List<ListedShard> unsure) {
        return unsure.stream()
                .map(shard -> Ledger.proof(1, digest(retained(shards.get(shard.name()).rows))))
                .toList();
    }

    @Override
    public boolean requestsWithdrawn() {
        State state = table.state(State.class).orElseThrow();
        return state.erased.requests().isEmpty() || !requests.containsAll(state.applied);
    }
}
