package dev.varve.runtime.ingest;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.SparkErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Repeats a table's proof: reads every row of the table and of the shards that still exist, and compares them. */
record Audit(Workspace workspace, Target target, Standing standing, ConformedReader reader) {
    private static final int SHOWN = 50;

    void run(Outcome outcome) {
        Ledger ledger = standing.ledger();
        Slots slots = standing.slots();
        List<ListedShard> shards = standing.isMigration()
                ? standing.sync().chosen()
                : List.copyOf(standing.survey().shards().keySet());
        reader.open(shards);
        Type.Struct existing = slots.without(target.table().orElseThrow());
        reader.reconcile(shards, ledger, existing, standing.hasUnaccountedRows(target));
        reader.retain(target.layout());
        if (!standing.isMigration() && target.layout().expiredBefore().isPresent()) {
            outcome.warn("unchecked, as some loaded rows have expired, and a row does not say which file it came from");
            outcome.decide(Action.UNCHANGED, "nothing could be compared");
            return;
        }
        Map<Integer, Digest> read = Digest.byTag(reader.read(shards, shard -> true));
        Map<ListedShard.Slot, Digest> inShards = new TreeMap<>();
        IntStream.range(0, shards.size())
                .forEach(tag -> inShards.put(shards.get(tag).slot(), read.getOrDefault(tag, Digest.EMPTY)));

        List<ListedShard.Slot> held = FilesByShard.of(target, slots).slots();
        Map<Integer, Digest> stored = readTable(held);
        Map<ListedShard.Slot, Digest> inTable = new TreeMap<>();
        IntStream.range(0, held.size())
                .forEach(tag -> inTable.put(held.get(tag), stored.getOrDefault(tag, Digest.EMPTY)));
        Map<ListedShard.Slot, Digest> inLedger = new TreeMap<>();
        ledger.receipts().forEach(receipt -> inLedger.put(receipt.shard().slot(), Work.digestOf(receipt)));

        List<String> differences = standing.isMigration()
                ? compareDays(inShards, inTable, inLedger, outcome)
                : compareFiles(inShards, inTable, inLedger);
        if (!differences.isEmpty()) {
            throw new VarveException(
                    ErrorCode.VERIFICATION_FAILED,
                    target.name() + " differs from its source:\n"
                            + differences.stream().limit(SHOWN).collect(Collectors.joining("\n"))
                            + (differences.size() > SHOWN ? "\nand " + (differences.size() - SHOWN) + " more" : ""),
                    "if shards have changed, run the job; if the table has, run it with --rebuild while they exist");
        }
        outcome.read(standing.survey().bytes(shards) + DataFile.bytes(target.files()));
        long gone = inLedger.keySet().stream()
                .filter(slot -> !inShards.containsKey(slot))
                .count();
        outcome.decide(
                Action.UNCHANGED,
                Words.count(stored.values().stream().mapToLong(Digest::rows).sum(), "row") + " equal to "
                        + Words.count(shards.size(), standing.isMigration() ? "shard" : "file")
                        + (gone == 0 ? "" : ", and to the ledger for " + gone + " now gone"));
    }

    private Map<Integer, Digest> readTable(List<ListedShard.Slot> held) {
        try {
            return Digest.byTag(
                    List.of(standing.slots().tag(FilesByShard.read(target, standing.slots(), target.files()), held)));
        } catch (Exception e) {
            throw new VarveException(
                            ErrorCode.VERIFICATION_FAILED,
                            target.name() + " cannot be read: "
                                    + SparkErrors.translate(e).problem(),
                            "run it with --rebuild while its shards exist")
                    .causedBy(e);
        }
    }

    private List<String> compareDays(
            Map<ListedShard.Slot, Digest> inShards,
            Map<ListedShard.Slot, Digest> inTable,
            Map<ListedShard.Slot, Digest> inLedger,
            Outcome outcome) {
        List<String> differences = new ArrayList<>();
        List<ListedShard.Slot> unchecked = new ArrayList<>();
        for (ListedShard.Slot slot : Stream.of(inShards, inTable, inLedger)
                .flatMap(side -> side.keySet().stream())
                .distinct()
                .sorted()
                .toList()) {
            Digest expected = inShards.getOrDefault(slot, inLedger.get(slot));
            Digest actual = inTable.getOrDefault(slot, Digest.EMPTY);
            if (expected == null
                    || (!inShards.containsKey(slot)
                            && actual.rows() < expected.rows()
                            && reader.mayHaveExpired(slot))) {
                unchecked.add(slot);
            } else if (!expected.equals(actual)) {
                differences.add(slot + ": the " + (inShards.containsKey(slot) ? "shard" : "ledger") + " has " + expected
                        + ", the table " + actual);
            }
        }
        if (!unchecked.isEmpty()) {
            outcome.warn("unchecked, having no shard, and either expired rows or no entry in the ledger: "
                    + Words.some(unchecked));
        }
        return differences;
    }

    /** A loaded table does not say which file a row came from, so the ledger stands between the two. */
    private List<String> compareFiles(
            Map<ListedShard.Slot, Digest> inFiles,
            Map<ListedShard.Slot, Digest> inTable,
            Map<ListedShard.Slot, Digest> inLedger) {
        List<String> differences = new ArrayList<>();
        Digest unproven = standing.state().map(IngestState::unproven).orElse(Digest.EMPTY);
        Map<ListedShard.Slot, Digest> loaded = standing.state().isPresent() ? inLedger : inFiles;
        inFiles.forEach((file, digest) -> {
            Digest receipt = loaded.get(file);
            if (receipt == null
                    || !(receipt.equals(digest) || (receipt.rows() == 0 && !unproven.equals(Digest.EMPTY)))) {
                differences.add(file + ": it has " + digest + ", and "
                        + (receipt == null ? "was not loaded" : "had " + receipt));
            }
        });
        Digest expected = loaded.values().stream().reduce(unproven, Digest::plus);
        Digest actual = inTable.values().stream().reduce(Digest.EMPTY, Digest::plus);
        if (!expected.equals(actual)) {
            differences.add("loaded were " + expected + ", and the table has " + actual);
        }
        return differences;
    }
}
