package dev.varve.planner.migration;

import dev.varve.api.Gaps;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Words;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.state.Checkpoint;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Stops a migration or a load whose input is likelier broken than true. {@code --allow-loss} takes the input as it is. */
public final class InputGuards {
    /** So many shards are compared to tell whether their folder has moved. */
    private static final int COMPARED = 8;

    private final IngestFacts facts;
    private final TableFacts table;
    private final Map<ShardKey, Ledger.Receipt> receipts;

    public InputGuards(IngestFacts facts) {
        this.facts = facts;
        this.table = facts.step().table();
        this.receipts = facts.ledger().orElse(Ledger.EMPTY).byKey();
    }

    /** Refuses shards, or the files of a load that replaces, that are not one whole export. */
    void checkParts(List<ListedShard> chosen) {
        if (table.allowsLoss()) {
            return;
        }
        Stream<ListedShard> held = receipts.values().stream().map(Ledger.Receipt::shard);
        if (facts.takesSnapshots()) {
            checkSeries(chosen, held.max(Comparator.comparing(ListedShard::slot)).stream());
        } else if (facts.isMigration()) {
            chosen.forEach(this::checkParts);
        } else if (facts.replacesRows()) {
            // The ledger of a table that is loaded by partitions also has the files of the others.
            Set<String> partitions =
                    chosen.stream().map(file -> file.slot().origin()).collect(Collectors.toSet());
            checkSeries(
                    chosen, held.filter(file -> partitions.contains(file.slot().origin())));
        }
    }

    /** Of files that stand for a whole table, only numbered parts must come and go together. */
    private void checkSeries(List<ListedShard> now, Stream<ListedShard> before) {
        Parts parts = new Parts(partsOf(now.stream()), partsOf(before));
        List<String> lost = facts.expected().mayShrink() ? List.of() : parts.lostFromSeries();
        refuseParts(lost.isEmpty() ? parts.skipped() : lost, parts.leftOverInSeries());
    }

    private void checkParts(ListedShard shard) {
        List<ListedShard.Part> before = partsBefore(shard, receipts);
        if (!before.equals(shard.parts())) {
            Parts parts = new Parts(shard.parts(), before);
            refuseParts(parts.lost().isEmpty() ? parts.skipped() : parts.lost(), parts.leftOver());
        }
    }

    /** The files that the table's rows of a shard's key came from, if they came from its pattern. */
    static List<ListedShard.Part> partsBefore(ListedShard shard, Map<ShardKey, Ledger.Receipt> receipts) {
        Ledger.Receipt receipt = receipts.get(shard.slot());
        return receipt == null || receipt.shard().rank() != shard.rank()
                ? List.of()
                : receipt.shard().parts();
    }

    private static List<ListedShard.Part> partsOf(Stream<ListedShard> files) {
        return files.flatMap(file -> file.parts().stream()).toList();
    }

    private void refuseParts(List<String> missing, List<String> leftOver) {
        if (!missing.isEmpty()) {
            throw ErrorCode.MISSING_SHARDS.failure(
                    "parts of an export are missing: " + Words.some(missing),
                    "export it again; or, to take the parts that are there, give --allow-loss " + table.name());
        }
        if (!leftOver.isEmpty()) {
            throw ErrorCode.AMBIGUOUS_DATA.failure(
                    "these parts are older than the first of their export, and look left over from an earlier one: "
                            + Words.some(leftOver, 20),
                    "delete them; or, if they belong to it, give --allow-loss " + table.name());
        }
    }

    /** Where a day without a shard counts as empty, refuses one that has a shard under a slightly wrong name. */
    void checkMisnamed(List<ListedShard> held) {
        Map<ShardKey, String> misnamed = new TreeMap<>(facts.misnamed());
        held.forEach(shard -> misnamed.remove(shard.slot()));
        if (facts.expected().gaps() == Gaps.EMPTY && !misnamed.isEmpty()) {
            throw ErrorCode.MISSING_SHARDS.failure(
                    Words.some(misnamed.keySet()) + " would count as empty, though these nearly fit the pattern: "
                            + Words.some(misnamed.values()),
                    "rename them to fit it, or move them away");
        }
    }

    /** The listed shards to compare with the table's rows, since those came from a place that no pattern names now. */
    List<ListedShard> newcomers(List<ListedShard> chosen) {
        List<ListedShard> rivals = chosen.stream()
                .filter(shard -> facts.fromElsewhere().contains(shard.slot())
                        && receiptOf(shard).rows() > 0)
                .filter(shard ->
                        !table.allowsLoss() && !table.layout().expiredDays().overlaps(shard.days()))
                .toList();
        int sample = Math.min(COMPARED, rivals.size());
        return IntStream.range(0, sample)
                .mapToObj(i -> rivals.get(i * rivals.size() / sample))
                .toList();
    }

    /** Refuses to let another source's shards replace the table's days. One with the same rows shows that they only moved. */
    void checkSameSource(List<ListedShard> newcomers, List<String> proofs) {
        for (int i = 0; i < newcomers.size(); i++) {
            Ledger.Receipt receipt = receiptOf(newcomers.get(i));
            // Other options give other digests, and then the files' names, sizes and times must do.
            boolean comparable = receipt.reading().equals(facts.step().definition());
            if (receipt.proof().equals(proofs.get(i))
                    || (!comparable
                            && receipt.shard().stamp().equals(newcomers.get(i).stamp()))) {
                return;
            }
        }
        ListedShard first = newcomers.get(0);
        throw ErrorCode.WOULD_LOSE_DATA.failure(
                table.name() + " has the rows of " + receiptOf(first).shard().name() + ", and " + first.name()
                        + " would replace them with others",
                "migrate it into another table, or name both as origins in a new one; to replace them, give --allow-loss "
                        + table.name());
    }

    private Ledger.Receipt receiptOf(ListedShard shard) {
        return Objects.requireNonNull(receipts.get(shard.slot()));
    }

    /** Refuses a new table that would take the place of one which has days that no shard has any more. */
    void checkSuccession(Named<List<ListedShard>> predecessor) {
        Set<ShardKey> listed = facts.listed().stream().map(ListedShard::slot).collect(Collectors.toSet());
        Days lost = ListedShard.daysOf(predecessor.value().stream()
                .filter(shard -> !listed.contains(shard.slot()))
                .toList());
        if (!lost.isEmpty()) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    "the shards of " + lost + " are gone, and only " + predecessor.name()
                            + " has their rows, so results built on " + table.name() + " would lose those days",
                    "to rename it, give " + table.name() + " formerly: " + predecessor.name()
                            + "; to go on without those days, give --allow-loss " + table.name());
        }
    }

    /** Refuses a shard that comes again with under half of the rows that it replaces. */
    public void checkShrinkage(String name, long rows, long before) {
        if (rows * 2 < before && !table.allowsLoss() && !facts.expected().mayShrink()) {
            throw ErrorCode.SHARD_SHRANK.failure(
                    name + " has " + Words.count(rows, "row") + ", and would replace " + before,
                    "export it again; or, if that is right, give --allow-loss " + table.name()
                            + ", or mayShrink: true if it often is");
        }
    }

    /** The same for all the files of a load. One file that takes the place of another, by another name, is meant to differ. */
    public void checkShrinkage(List<ListedShard> files, long rows, long before) {
        boolean otherFile = files.size() == 1
                && receipts.size() == 1
                && !withoutDigits(files.get(0))
                        .equals(withoutDigits(
                                receipts.values().iterator().next().shard()));
        if (!otherFile && !receipts.isEmpty()) {
            checkShrinkage(Words.some(files.stream().map(ListedShard::name).toList()), rows, before);
        }
    }

    private static String withoutDigits(ListedShard file) {
        return file.fileName().replaceAll("\\d", "");
    }

    /** Whether a shard has kept all its parts, and gained others. */
    public boolean hasGrown(ListedShard shard) {
        List<ListedShard.Part> before = partsBefore(shard, receipts);
        return !table.allowsLoss()
                && shard.parts().size() > before.size()
                && new Parts(shard.parts(), before).onlyGrew();
    }

    /** For a shard that has grown by exactly the rows that it had. */
    public VarveException exportedTwice(ListedShard shard) {
        Set<ListedShard.Part> before = Set.copyOf(partsBefore(shard, receipts));
        return ErrorCode.AMBIGUOUS_DATA.failure(
                shard.name() + " has every row twice, as a new export lies beside these parts of the last: "
                        + Words.some(
                                shard.parts().stream()
                                        .filter(before::contains)
                                        .map(ListedShard.Part::name)
                                        .toList(),
                                20),
                "delete them; or, if both belong to it, give --allow-loss " + table.name());
    }

    /** Refuses to store what a source has now under an earlier day than the table's last, as a wrong clock or zone would. */
    void checkSnapshotIsLatest() {
        if (!facts.takesSnapshots() || table.allowsLoss()) {
            return;
        }
        ShardKey today = facts.listed().get(0).slot();
        ShardKey last =
                receipts.keySet().stream().max(Comparator.naturalOrder()).orElse(today);
        if (isOwn() && last.compareTo(today) > 0) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    table.name() + " has a snapshot of " + last + ", and today is " + today,
                    "check the clock and the job's zone; or, to store this one as that of " + today
                            + ", give --allow-loss " + table.name());
        }
    }

    /** The rows of the snapshot before a new one, which would as good as replace them. None for any other shard. */
    public long rowsOfSnapshotBefore(ListedShard shard) {
        if (!facts.takesSnapshots() || !isOwn() || receipts.containsKey(shard.slot())) {
            return 0;
        }
        return receipts.values().stream()
                .max(Comparator.comparing(Ledger.Receipt::key))
                .map(Ledger.Receipt::rows)
                .orElse(0L);
    }

    /** Whether the ledger is of this kind of step. */
    private boolean isOwn() {
        return table.checkpoint()
                .map(Checkpoint::kind)
                .equals(Optional.of(facts.step().kind()));
    }
}
