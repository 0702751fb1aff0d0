package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Varve;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Type;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.Request;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.ErasureFacts;
import dev.varve.planner.migration.ErasureObserver.Absentees;
import dev.varve.planner.migration.Expectations;
import dev.varve.planner.migration.IngestFacts;
import dev.varve.planner.migration.IngestObserver;
import dev.varve.planner.migration.IngestPlanner;
import dev.varve.planner.migration.IngestStatus;
import dev.varve.planner.migration.IngestWork;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.ShardKey;
import dev.varve.planner.state.Checkpoint;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** A migration that erases, by the real decisions. Unlike Varve it knows whom it erased, and so can tell if they come back. */
final class ErasingTable implements IngestObserver {
    /** No two rows have one {@code serial}. */
    record Event(int person, int serial) {}

    record Shard(ListedShard listed, List<Event> rows) {}

    private final boolean remembersRequests;
    private final Map<Integer, Shard> shards;
    private final Set<Integer> requests;
    private final Map<ShardKey, List<Event>> rows = new TreeMap<>();
    private final Map<ShardKey, ListedShard> held = new TreeMap<>();
    private final Set<Event> erasedRows = new HashSet<>();
    private Set<Integer> applied = Set.of();
    private Erased erased = Erased.NOTHING;
    private Optional<Checkpoint> checkpoint = Optional.empty();

    /** {@code remembersRequests} says that they are in a table, whose earlier version can be read. */
    ErasingTable(boolean remembersRequests, Map<Integer, Shard> shards, Set<Integer> requests) {
        this.remembersRequests = remembersRequests;
        this.shards = shards;
        this.requests = requests;
    }

    Set<Integer> people() {
        return rows.values().stream().flatMap(List::stream).map(Event::person).collect(Collectors.toSet());
    }

    String edition() {
        return erased.requests();
    }

    void run(String stamp, boolean rebuild, boolean allowsLoss) {
        IngestFacts facts = new IngestFacts(
                new StepFacts(
                        Checkpoint.MIGRATE,
                        "",
                        "",
                        new TableFacts(
                                "app.events", checkpoint.isPresent(), checkpoint, true, TableLayout.NONE, allowsLoss),
                        true,
                        List.of(),
                        new Request("", 10, rebuild, Optional.empty(), Optional.empty())),
                shards.values().stream().map(Shard::listed).toList(),
                checkpoint.map(unused -> ledger()),
                List.of(),
                Optional.empty(),
                false,
                Expectations.of(Varve.migrate("e_{yyyyMMdd}"), Place.NOWHERE),
                Set.of(),
                Map.of(),
                new ErasureFacts(Optional.of(stamp), erased),
                Set.of());
        Decision<IngestWork> decision = Answers.settle(answers -> IngestPlanner.decide(facts, answers), this);
        Decision.Verdict unused = decision.verdict();
        decision.toDo().filter(IngestWork::commits).ifPresent(this::write);
        if (new ErasureFacts(Optional.of(stamp), erased).isDue()) {
            Map<ShardKey, Long> found = new HashMap<>();
            List.copyOf(rows.keySet()).forEach(key -> found.put(key, keep(key, rows.get(key))));
            erased = erased.searched(stamp, found);
        }
        applied = Set.copyOf(requests);
        if (allowsLoss) {
            erasedRows.removeIf(row -> !requests.contains(row.person()));
        }
        check();
    }

    private void write(IngestWork work) {
        Map<ShardKey, Long> leftOut = new HashMap<>();
        for (ListedShard shard : work.due()) {
            held.put(shard.slot(), shard);
            leftOut.put(shard.slot(), keep(shard.slot(), rowsOf(shard)));
        }
        erased = work.erasure().before(work).written(leftOut);
        checkpoint = Optional.of(work.next(ledger()));
    }

    /** Gives a shard key those of some rows that no request names, and returns the number of the others. */
    private long keep(ShardKey key, List<Event> some) {
        List<Event> requested = some.stream().filter(this::isRequested).toList();
        erasedRows.addAll(requested);
        rows.put(key, some.stream().filter(row -> !isRequested(row)).toList());
        return requested.size();
    }

    /** A file's past is not known, so there only the very rows are sure to stay out. */
    private void check() {
        Set<Integer> erasedPeople = erasedRows.stream().map(Event::person).collect(Collectors.toSet());
        assertThat(rows.values().stream().flatMap(List::stream))
                .noneMatch(row -> isRequested(row)
                        || erasedRows.contains(row)
                        || (remembersRequests && erasedPeople.contains(row.person())));
        shards.values().forEach(shard -> assertThat(rows.get(shard.listed().slot()))
                .isEqualTo(
                        shard.rows().stream().filter(row -> !isRequested(row)).toList()));
    }

    private boolean isRequested(Event row) {
        return requests.contains(row.person());
    }

    private List<Event> rowsOf(ListedShard shard) {
        return shards.get(shard.days().first()).rows();
    }

    private Ledger ledger() {
        return Ledger.EMPTY.with(held.values().stream()
                .map(shard -> new Ledger.Addition(
                        shard, Type.Struct.EMPTY, "", 1, rows.get(shard.slot()).toString()))
                .toList());
    }

    @Override
    public boolean requestsWithdrawn() {
        return !remembersRequests || !requests.containsAll(applied);
    }

    @Override
    public boolean requestsSurelyWithdrawn() {
        return remembersRequests
                ? !requests.containsAll(applied)
                : requests.size()
                        < applied.size()
                                + people().stream().filter(requests::contains).count();
    }

    @Override
    public List<Absentees> absentees(List<ListedShard> listed) {
        Set<Integer> present = people();
        return listed.stream()
                .map(shard -> rowsOf(shard).stream()
                        .filter(row -> !present.contains(row.person()))
                        .collect(Collectors.partitioningBy(this::isRequested, Collectors.counting())))
                .map(counts -> new Absentees(counts.get(true), counts.get(false)))
                .toList();
    }

    @Override
    public List<String> proofs(List<ListedShard> listed) {
        return listed.stream()
                .map(shard -> Ledger.proof(
                        1,
                        rowsOf(shard).stream()
                                .filter(row -> !isRequested(row))
                                .toList()
                                .toString()))
                .toList();
    }

    @Override
    public SchemaChange reconcile(IngestStatus status, List<ListedShard> opened) {
        return new SchemaChange(List.of(), List.of(), false, List.of());
    }

    @Override
    public List<ShardKey> heldKeys() {
        return List.copyOf(held.keySet());
    }

    @Override
    public Optional<String> foreignWrites() {
        return Optional.empty();
    }

    @Override
    public List<ShardKey> alteredKeys() {
        return List.of();
    }

    @Override
    public List<String> filesHolding(List<Ledger.Receipt> receipts) {
        return List.of();
    }

    @Override
    public List<Named<List<ListedShard>>> predecessors() {
        return List.of();
    }
}
