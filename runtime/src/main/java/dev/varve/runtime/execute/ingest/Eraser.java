package dev.varve.runtime.execute.ingest;

import static org.apache.spark.sql.functions.col;

import dev.varve.api.Grain;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ShardKey;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.execute.write.Committer;
import dev.varve.runtime.execute.write.Rewriter;
import dev.varve.runtime.observe.ingest.Audit;
import dev.varve.runtime.observe.ingest.ErasureInspector;
import dev.varve.runtime.observe.ingest.IngestState;
import dev.varve.runtime.observe.ingest.PastErasure;
import dev.varve.runtime.observe.ingest.Requests;
import dev.varve.runtime.observe.protect.Protector;
import dev.varve.runtime.observe.shards.ShardKeyColumns;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/**
 * Takes the requested rows out of a table, in one proven commit that rewrites only the files which hold any. The ledger loses
 * just the digests of those rows, so a verification still notices every other change.
 */
final class Eraser {
    private static final String STORED = "_varve_stored";

    private final Committer committer;
    private final ErasureInspector inspector;
    private final Target target;
    private final Protector protector;
    private final Requests requests;

    Eraser(Committer committer, ErasureInspector inspector) {
        this.committer = committer;
        this.inspector = inspector;
        this.target = inspector.target();
        this.protector = inspector.protector();
        this.requests = inspector.requests();
    }

    /**
     * Returns whether it found any row. The caller holds the table's lock.
     *
     * @param stamp what the table is to remember of the requests; with empty text, its next run looks at them again
     * @param known what a later version had erased, if this one is restored
     */
    boolean erase(String stamp, Erased known, Outcome outcome) {
        Optional<IngestState> state = IngestState.of(target);
        Erased done = requests.facts(state).done();
        target.reached("finding requested rows");
        Map<DataFile, Long> found = inspector.search();
        if (found.isEmpty()
                && stamp.equals(done.requests())
                && known.marked().isEmpty()
                && state.flatMap(IngestState::rules).isPresent()) {
            return false;
        }
        List<DataFile> files = List.copyOf(found.keySet());
        Optional<IngestState> next = state.map(before -> without(before, files, stamp, known, outcome));
        StagedChange change = files.isEmpty()
                ? committer.nothing()
                : new Rewriter(committer, target).inPlace(files, only(target.read(files), false));
        committer.erase(change, next.map(Object.class::cast));
        if (!files.isEmpty()) {
            outcome.changed("erased " + ErasureInspector.describe(found));
            outcome.read(DataFile.bytes(files));
            outcome.wrote(DataFile.rows(change.added()));
            outcome.warn(
                    "erased rows stay in its older versions, and in those of what is built on it, until varve purge");
        }
        return !files.isEmpty();
    }

    /** Makes the past version that it inspects the latest, without the rows that were {@code found} in it. */
    void rollBack(PastErasure erasure, Map<DataFile, Long> found, RollbackPlanner.Undo undo, Outcome outcome) {
        List<DataFile> files = List.copyOf(found.keySet());
        Optional<Object> next =
                IngestState.of(target).map(before -> without(before, files, erasure.shared, erasure.known, outcome));
        List<DataFile> written = files.isEmpty()
                ? List.of()
                : new Rewriter(committer, target)
                        .inPlace(files, only(target.read(files), false))
                        .added();
        committer.rollBack(target, MoreLists.concat(target.filesBut(files), written), next, undo);
        if (!files.isEmpty()) {
            outcome.detail("without the " + ErasureInspector.describe(found) + " that must stay erased");
        }
    }

    /** Those of some stored rows that are requested, or those that are not, still as they are stored. */
    private Dataset<Row> only(Dataset<Row> stored, boolean requested) {
        return requests.mark(protector.open(stored.withColumn(STORED, functions.struct(col("*")))))
                .where(col(Requests.REQUESTED).equalTo(requested))
                .select(col(STORED + ".*"));
    }

    private IngestState without(IngestState before, List<DataFile> files, String stamp, Erased known, Outcome outcome) {
        Ledger ledger = before.ledger();
        Digest unproven = before.unproven();
        Map<ShardKey, Long> counts = new HashMap<>();
        if (!files.isEmpty() && !ledger.receipts().isEmpty()) {
            Dataset<Row> erased = protector.proofOfStored(only(target.readOwn(files), true));
            List<Ledger.Receipt> receipts = new ArrayList<>();
            if (target.made().kind().equals(Checkpoint.MIGRATE)) {
                List<ShardKey> keyColumns =
                        ledger.receipts().stream().map(Ledger.Receipt::key).toList();
                Map<Integer, Digest> byKey =
                        Digest.byTag(List.of(keyColumnsOf(keyColumns).tag(erased, keyColumns)));
                for (Ledger.Receipt receipt : ledger.receipts()) {
                    Digest gone = byKey.getOrDefault(receipts.size(), Digest.EMPTY);
                    receipts.add(proving(receipt, Audit.digestOf(receipt).minus(gone)));
                    counts.put(receipt.key(), gone.rows());
                    outcome.replaced(gone.rows() > 0 ? receipt.shard().days() : Days.NONE);
                }
            } else {
                // A loaded row does not say which file it came from. So the files are now proven as one, and any may
                // have it.
                Digest gone = Digest.of(erased);
                unproven = ledger.receipts().stream()
                        .map(Audit::digestOf)
                        .reduce(unproven, Digest::plus)
                        .minus(gone);
                for (Ledger.Receipt receipt : ledger.receipts()) {
                    receipts.add(proving(receipt, Digest.EMPTY));
                    counts.put(receipt.key(), gone.rows());
                }
            }
            ledger = new Ledger(ledger.schemas(), receipts);
        }
        Erased done = before.erased().orElse(Erased.NOTHING);
        boolean replaces = target.made().kind().equals(Checkpoint.LOAD);
        Erased searched =
                (replaces ? done.pooled() : done).searched(stamp, counts).inheriting(known);
        return new IngestState(
                ledger,
                before.renames(),
                unproven,
                before.altered(),
                Optional.of(searched),
                Optional.of(requests.applied()));
    }

    private static Ledger.Receipt proving(Ledger.Receipt receipt, Digest rows) {
        return new Ledger.Receipt(receipt.shard(), receipt.schema(), receipt.reading(), rows.rows(), rows.text());
    }

    /** The ledger tells how the table says where a row came from, so no shard need exist. */
    private ShardKeyColumns keyColumnsOf(List<ShardKey> held) {
        ShardKey any = held.get(0);
        Settings step = Settings.NONE.adding(Keys.ORIGINS, new Named<>(any.origin(), List.<String>of()));
        Settings named = requests.stated()
                .dateColumn()
                .map(name -> step.with(Keys.DATE_COLUMN, name))
                .orElse(step);
        return ShardKeyColumns.ofShards(
                named, Optional.of(any.period().contains("T") ? Grain.HOUR : Grain.DAY), Place.NOWHERE);
    }
}
