package dev.varve.runtime.observe.ingest;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.migration.IngestStatus;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.ShardKey;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.shards.ConformedReader;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.SparkErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Repeats a table's proof: reads every row of the table and of the shards that still exist, and compares them. */
public record Audit(Target target, IngestInspector input) {
    private static final int SHOWN = 50;

    void run(Settings settings, IngestStatus status, Outcome outcome) {
        boolean dated = input.facts.isMigration();
        List<ListedShard> listed = dated ? status.diff().chosen() : input.facts.listed();
        // The source of a snapshot has moved on, so only the ledger can vouch for it.
        List<ListedShard> shards = input.facts.takesSnapshots()
                ? List.of()
                : listed.stream().filter(shard -> !shard.streaming()).toList();
        // A table that is being streamed into has no last row yet, and no count to hold a download to.
        List<ListedShard> growing =
                listed.stream().filter(ListedShard::streaming).toList();
        if (!dated && !growing.isEmpty()) {
            throw stillGrowing("cannot be checked", growing);
        }
        ConformedReader reader = input.readerOf(settings, status, shards);

        Map<ShardKey, Digest> inShards = new TreeMap<>();
        input.reads.inBatches(reader, shards, batch -> {
            Map<Integer, Digest> read = Digest.bySecondDecoder(reader.proofs(batch, shard -> true));
            IntStream.range(0, batch.size())
                    .forEach(tag -> inShards.put(batch.get(tag).slot(), read.getOrDefault(tag, Digest.EMPTY)));
        });

        Map<ShardKey, Digest> inTable = inTable();
        Map<ShardKey, Digest> inLedger = digests(status.known().orElse(Ledger.EMPTY));
        List<String> differences = dated
                ? compareDays(inShards, inTable, inLedger, outcome)
                : compareFiles(inShards, inTable, status.known().isPresent() ? inLedger : inShards);
        if (!differences.isEmpty()) {
            differences.addAll(
                    0,
                    reader.changes()
                            .unlike(input.keyColumns.without(target.table().orElseThrow())));
            throw ErrorCode.VERIFICATION_FAILED.failure(
                    target.name() + " differs from its source:\n"
                            + differences.stream().limit(SHOWN).collect(Collectors.joining("\n"))
                            + (differences.size() > SHOWN ? "\nand " + (differences.size() - SHOWN) + " more" : ""),
                    "if shards have changed, run the job; if the table has, run it with --rebuild while they exist");
        }
        outcome.read(input.listing.bytes(shards) + DataFile.bytes(target.files()));
        Set<ShardKey> open = growing.stream().map(ListedShard::slot).collect(Collectors.toSet());
        long gone = inLedger.keySet().stream()
                .filter(key -> !inShards.containsKey(key) && !open.contains(key))
                .count();
        long rows = Maps.filterKeys(inTable, key -> !open.contains(key)).values().stream()
                .mapToLong(Digest::rows)
                .sum();
        String equal = Words.count(rows, "row") + " equal to " + Words.count(shards.size(), input.facts.noun())
                + (gone == 0 ? "" : ", and to the ledger for " + gone + " now gone");
        if (!growing.isEmpty()) {
            throw stillGrowing("has " + equal + ", but " + ListedShard.daysOf(growing) + " cannot be checked", growing);
        }
        if (dated && !inLedger.isEmpty() && inShards.isEmpty() && inTable.isEmpty()) {
            outcome.decide(Decision.unchecked(List.of()));
        } else {
            outcome.decide(Action.UNCHANGED, equal);
        }
    }

    /** It is a failure, since a script may delete the sources on exit 0. */
    private VarveException stillGrowing(String finding, List<ListedShard> growing) {
        return ErrorCode.VERIFICATION_FAILED.failure(
                target.name() + " " + finding + ", as rows are still being streamed in",
                "do not delete " + growing.stream().map(ListedShard::name).collect(Collectors.joining(", "))
                        + "; once the streaming has ended, run the job and verify again");
    }

    /**
     * The shard keys whose rows are not those that were proven, expiry aside. A loaded table is one key, and once some of its rows have
     * expired, nothing shows that the others are intact.
     */
    List<ShardKey> altered() {
        Map<ShardKey, Digest> inLedger = digests(input.facts.ledger().orElseThrow());
        Map<ShardKey, Digest> inTable = inTable();
        if (!input.facts.isMigration()) {
            return compareFiles(Map.of(), inTable, inLedger).isEmpty() ? List.of() : List.of(new ShardKey("", ""));
        }
        return Sets.union(inLedger.keySet(), inTable.keySet()).stream()
                .filter(key -> {
                    Digest proven = inLedger.getOrDefault(key, Digest.EMPTY);
                    Digest actual = inTable.getOrDefault(key, Digest.EMPTY);
                    return !actual.equals(proven) && !hasExpired(key, proven, actual);
                })
                .sorted()
                .toList();
    }

    private boolean hasExpired(ShardKey key, Digest proven, Digest actual) {
        return actual.rows() < proven.rows() && input.keyColumns.mayHaveExpired(target.layout(), key);
    }

    public static Digest digestOf(Ledger.Receipt receipt) {
        return Digest.parse(receipt.rows(), receipt.digest());
    }

    private static Map<ShardKey, Digest> digests(Ledger ledger) {
        return Maps.transformValues(ledger.byKey(), Audit::digestOf);
    }

    private Map<ShardKey, Digest> inTable() {
        List<ShardKey> held = input.heldKeys();
        try {
            Dataset<Row> tagged =
                    input.keyColumns.tag(FilesByShard.read(target, input.keyColumns, target.files()), held);
            Map<Integer, Digest> stored =
                    Digest.byTag(List.of(input.protection.held().proofOfStored(tagged)));
            return IntStream.range(0, held.size())
                    .boxed()
                    .collect(Collectors.toMap(held::get, tag -> stored.getOrDefault(tag, Digest.EMPTY)));
        } catch (Exception e) {
            String problem = target.name() + " cannot be read: "
                    + SparkErrors.translate(e).problem();
            throw ErrorCode.VERIFICATION_FAILED
                    .failure(problem, "run it with --rebuild while its shards exist")
                    .causedBy(e);
        }
    }

    private List<String> compareDays(
            Map<ShardKey, Digest> inShards,
            Map<ShardKey, Digest> inTable,
            Map<ShardKey, Digest> inLedger,
            Outcome outcome) {
        List<String> differences = new ArrayList<>();
        List<ShardKey> unchecked = new ArrayList<>();
        Set<ShardKey> keys = new TreeSet<>();
        Stream.of(inShards, inTable, inLedger).forEach(side -> keys.addAll(side.keySet()));
        for (ShardKey key : keys) {

            Digest expected = inShards.getOrDefault(key, inLedger.get(key));
            Digest actual = inTable.getOrDefault(key, Digest.EMPTY);
            if (expected == null || (!inShards.containsKey(key) && hasExpired(key, expected, actual))) {
                unchecked.add(key);
            } else if (!expected.equals(actual)) {
                differences.add(key + ": the " + (inShards.containsKey(key) ? "shard" : "ledger") + " has " + expected
                        + ", the table " + actual);
            }
        }
        if (!unchecked.isEmpty()) {
            outcome.warn("unchecked, as these have no shard, and their rows have expired or are not in the ledger: "
                    + Words.some(unchecked));
        }
        return differences;
    }

    /** A loaded table does not say which file a row came from, so the ledger stands between the two. */
    private List<String> compareFiles(
            Map<ShardKey, Digest> inFiles, Map<ShardKey, Digest> inTable, Map<ShardKey, Digest> loaded) {
        List<String> differences = new ArrayList<>();
        Digest unproven = input.state.map(IngestState::unproven).orElse(Digest.EMPTY);
        // What a file had when it was loaded cannot be told from its rows and today's requests.
        Set<ShardKey> erased = Set.copyOf(input.facts.erasure().done().keys());
        inFiles.forEach((file, digest) -> {
            Digest receipt = loaded.get(file);
            if (receipt == null
                    || !(receipt.equals(digest)
                            || erased.contains(file)
                            || (receipt.rows() == 0 && !unproven.equals(Digest.EMPTY)))) {
                differences.add(file + ": it has " + digest + ", and "
                        + (receipt == null ? "was not loaded" : "had " + receipt));
            }
        });
        Digest expected = loaded.values().stream().reduce(unproven, Digest::plus);
        Digest actual = inTable.values().stream().reduce(Digest.EMPTY, Digest::plus);
        if (!expected.equals(actual)) {
            differences.add("the ledger has " + expected + ", and the table has " + actual);
        }
        Digest wanted = inFiles.values().stream().reduce(Digest.EMPTY, Digest::plus);
        if (!erased.isEmpty() && input.facts.step().kind().equals(Checkpoint.LOAD) && !wanted.equals(actual)) {
            differences.add("the files have " + wanted + " that are not to be erased, and the table has " + actual);
        }
        return differences;
    }
}
