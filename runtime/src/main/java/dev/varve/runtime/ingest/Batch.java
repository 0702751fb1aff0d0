package dev.varve.runtime.ingest;

import static org.apache.spark.sql.functions.col;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.copy.ShardWriter;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.Sighting;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.SparkErrors;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Writes some shards into a table, proves the written files against them, and commits them together. */
final class Batch {
    private final Workspace workspace;
    private final Target target;
    private final Work work;
    private final List<Sighting> shards;
    private final Slots slots;
    /** The shards' slots, then the carried ones. A row's tag is a place in this list. */
    private final List<Sighting.Slot> tags;

    private final Map<Integer, Digest> digests = new HashMap<>();
    private final List<ShardWriter.Written> written = new ArrayList<>();
    private final ShardWriter writer;

    Batch(Workspace workspace, Target target, Work work, List<Sighting> shards) {
        this.workspace = workspace;
        this.target = target;
        this.work = work;
        this.shards = shards;
        this.slots = work.standing().slots();
        this.tags = Stream.concat(shards.stream().map(Sighting::slot), work.carried().stream())
                .toList();
        this.writer = new ShardWriter(
                workspace.spark(),
                target.location(),
                work.intake().stored(),
                IntStream.range(0, tags.size())
                        .boxed()
                        .collect(Collectors.toMap(tag -> tag, tag -> slots.partition(tags.get(tag)))));
    }

    void write() {
        Intake intake = work.intake();
        target.reached("writing");
        List<Dataset<Row>> rewritten = new ArrayList<>(intake.read(shards, shard -> !intake.fits(shard)));
        if (!work.carried().isEmpty()) {
            Dataset<Row> old = slots.tag(target.read(filesOf(work.carried())), work.carried());
            rewritten.add(intake.carry(
                    old.withColumn(ListedFiles.TAG, col(ListedFiles.TAG).plus(shards.size())), tags));
        }
        written.addAll(writer.rewrite(rewritten));
        written.forEach(file -> digests.merge(file.tag(), file.digest(), Digest::plus));
        written.addAll(writer.copy(
                workspace.spark(),
                IntStream.range(0, shards.size())
                        .boxed()
                        .filter(tag -> intake.fits(shards.get(tag)))
                        .flatMap(tag -> intake.contents(shards.get(tag)).shard().files().stream()
                                .filter(file -> file.size() > 0)
                                .map(file -> new ListedFiles.Tagged(file, tag)))
                        .toList()));
        Digest.byTag(intake.read(shards, intake::fits))
                .forEach((tag, digest) -> digests.merge(tag, digest, Digest::plus));
    }

    /** Reads every written row back, and throws unless each shard's are the very rows that the shard has. */
    void prove() {
        target.reached("proving");
        Map<Integer, Digest> found;
        try {
            found = Digest.byTag(List.of(writer.readBack(workspace.spark(), written)));
        } catch (Exception e) {
            throw unproven("the written files cannot be read back: "
                            + SparkErrors.translate(e).problem())
                    .causedBy(e);
        }
        for (int tag = 0; tag < tags.size(); tag++) {
            if (!digest(tag).equals(found.getOrDefault(tag, Digest.EMPTY))) {
                throw unproven(tags.get(tag) + " has " + digest(tag) + ", and its written files have "
                        + found.getOrDefault(tag, Digest.EMPTY));
            }
        }
    }

    /** Throws if any of the shards is not, in {@code now}, as it was when it was listed. */
    void checkListedAsBefore(Survey now) {
        refuseChanged(shards.stream()
                .filter(shard -> !now.shards().containsKey(shard))
                .toList());
    }

    /** Reads again the shards of which only the rows tell whether they changed. */
    void checkTablesUnchanged() {
        Map<Integer, Digest> again =
                Digest.byTag(work.intake().read(shards, shard -> shard.stamp().isEmpty()));
        refuseChanged(IntStream.range(0, shards.size())
                .filter(tag -> shards.get(tag).stamp().isEmpty()
                        && !again.getOrDefault(tag, Digest.EMPTY).equals(digest(tag)))
                .mapToObj(shards::get)
                .toList());
    }

    private static void refuseChanged(List<Sighting> changed) {
        if (!changed.isEmpty()) {
            throw new VarveException(
                    ErrorCode.SOURCE_CHANGED,
                    "changed while being read: "
                            + Words.some(changed.stream().map(Sighting::name).toList()),
                    "run again once the export has finished");
        }
    }

    /** Refuses a shard that comes again with under half of its rows, which is more likely a broken export than the truth. */
    void checkNoneShrank(Ledger ledger) {
        Map<Sighting.Slot, Ledger.Receipt> receipts = ledger.bySlot();
        Map<Sighting.Slot, List<DataFile>> files = target.files().stream().collect(Collectors.groupingBy(slots::of));
        for (int tag = 0; tag < shards.size() && work.standing().continues() && !target.allowsLoss(); tag++) {
            Sighting shard = shards.get(tag);
            Ledger.Receipt receipt = receipts.get(shard.slot());
            long before = DataFile.rows(files.getOrDefault(shard.slot(), List.of()));
            if (digest(tag).rows() * 2 < before
                    && (receipt == null
                            || receipt.shard().rank() <= shard.rank()
                            || digest(tag).rows() == 0)) {
                throw new VarveException(
                        ErrorCode.SHARD_SHRANK,
                        shard.name() + " has " + Words.count(digest(tag).rows(), "row") + ", and would replace "
                                + before,
                        "export it again; or, if that is right, give --allow-loss " + target.name());
            }
        }
    }

    List<DataFile> added() {
        return written.stream().map(ShardWriter.Written::file).toList();
    }

    /** Those of the table's files that these shards replace. */
    List<DataFile> removed() {
        return work.replacesTable() ? target.files() : filesOf(tags);
    }

    /** The table's rows as they would be after the commit. */
    Dataset<Row> afterCommit() {
        Dataset<Row> rows =
                slots.attach(writer.readBack(workspace.spark(), written), tags).drop(ListedFiles.TAG);
        Set<DataFile> removed = new HashSet<>(removed());
        List<DataFile> kept =
                target.files().stream().filter(file -> !removed.contains(file)).toList();
        return kept.isEmpty() ? rows : rows.unionByName(target.read(kept), true);
    }

    long rows() {
        return digests.values().stream().mapToLong(Digest::rows).sum();
    }

    /** The state after the commit. */
    IngestState recordIn(IngestState before) {
        Standing standing = work.standing();
        List<Ledger.Addition> additions = new ArrayList<>();
        Digest unproven = before.unproven();
        for (Ledger.Receipt receipt : before.ledger().receipts()) {
            if (!receipt.reading().equals(standing.reading()) || !work.retyped().isEmpty()) {
                // An appended file's rows cannot be told from the others', so once rewritten they are proven as one.
                int tag = tags.indexOf(receipt.shard().slot());
                Digest carried = tag >= 0 ? digest(tag) : Digest.EMPTY;
                additions.add(new Ledger.Addition(
                        receipt.shard(),
                        before.ledger().schemaOf(receipt),
                        standing.reading(),
                        carried.rows(),
                        carried.text()));
            }
        }
        if (!standing.isMigration() && !work.carried().isEmpty()) {
            unproven = digest(shards.size());
        }
        for (int tag = 0; tag < shards.size(); tag++) {
            additions.add(new Ledger.Addition(
                    shards.get(tag),
                    work.intake().contents(shards.get(tag)).schema(),
                    standing.reading(),
                    digest(tag).rows(),
                    digest(tag).text()));
        }
        return new IngestState(before.ledger().with(additions), before.renames(), unproven);
    }

    private List<DataFile> filesOf(List<Sighting.Slot> owners) {
        Set<Sighting.Slot> wanted = new HashSet<>(owners);
        return target.files().stream()
                .filter(file -> wanted.contains(slots.of(file)))
                .toList();
    }

    private Digest digest(int tag) {
        return digests.getOrDefault(tag, Digest.EMPTY);
    }

    private static VarveException unproven(String problem) {
        return new VarveException(
                ErrorCode.VERIFICATION_FAILED,
                "the proof failed: " + problem,
                "these shards were not committed; check the storage, and run again");
    }
}
