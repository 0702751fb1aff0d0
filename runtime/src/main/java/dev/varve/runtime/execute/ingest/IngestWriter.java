package dev.varve.runtime.execute.ingest;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.text.BadRecord;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.IngestWork;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.execute.write.Committer;
import dev.varve.runtime.observe.ingest.ErasureInspector;
import dev.varve.runtime.observe.ingest.ErasureTally;
import dev.varve.runtime.observe.ingest.IngestBinding;
import dev.varve.runtime.observe.ingest.IngestInspector;
import dev.varve.runtime.observe.ingest.IngestState;
import dev.varve.runtime.observe.ingest.IngestStep;
import dev.varve.runtime.observe.privacy.TextOrderGuard;
import dev.varve.runtime.observe.protect.StepProtection;
import dev.varve.runtime.observe.shards.ShardListing;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.nio.charset.StandardCharsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;

/** Writes a migrated or loaded table: its shards, in proven batches, and then its erasures. */
public final class IngestWriter {
    private final Committer committer;
    private final IngestBinding binding;
    private final IngestStep step;
    private final Target target;
    private final Outcome outcome;
    private boolean erased;

    public IngestWriter(Committer committer, IngestBinding binding, Outcome outcome) {
        this.committer = committer;
        this.binding = binding;
        this.step = binding.step();
        this.target = step.target();
        this.outcome = outcome;
    }

    public void copyShards(IngestWork work, List<List<ListedShard>> batches) {
        IngestInspector input = binding.input().orElseThrow();
        IngestState state = new IngestState(
                work.ledger(),
                Naming.of(step.step.settings()).renames(),
                input.state
                        .filter(stored -> work.status().continues())
                        .map(IngestState::unproven)
                        .orElse(Digest.EMPTY),
                Optional.of(work.altered()),
                Optional.of(work.erasure().before(work)).filter(done -> !done.equals(Erased.NOTHING)),
                step.requests.isEmpty() ? Optional.empty() : Optional.of(step.requests.applied()));
        for (List<ListedShard> shards : batches) {
            IngestState before = state;
            input.reads.paceDownloads(shards);
            try {
                state = step.withRedactedErrors(() -> commit(input, work, shards, before));
            } finally {
                input.reader().release(shards);
            }
        }
        target.state().tidy(List.of(), List.of());
        if (!input.protection.exposed().isEmpty()) {
            outcome.warn(
                    Words.some(input.protection.exposed())
                            + " may be in the clear in its older versions, and in those of what is built on it, until varve purge");
        }
        if (!work.due().isEmpty()) {
            List<String> dropped = step.step.settings().get(Keys.DROP);
            outcome.detail("proven before the commit: the rows and digest of "
                    + Words.count(work.due().size(), input.facts.noun())
                    + (dropped.isEmpty() ? "" : ", with " + Words.some(dropped) + " left out"));
        }
    }

    private IngestState commit(IngestInspector input, IngestWork work, List<ListedShard> shards, IngestState before) {
        Map<String, String> properties =
                new HashMap<>(input.reader().protector().columns().asProperty());
        properties.putAll(TextOrderGuard.propertyOf(input.reader().doubtfulText()));
        TableWrite write = committer.begin(input.schema(), input.layout(), input.keyColumns.names(), properties);
        ShardBatch batch = new ShardBatch(target, write, input, work, shards);
        Committer.discardingOnFailure(target, batch::added, () -> {
            try {
                batch.checkWithinPartition();
                batch.write();
                batch.prove();
            } finally {
                // A shard that changed under the read is the likelier cause of any failure, and the one to report.
                batch.checkListedAsBefore(() -> ShardListing.of(
                        target.catalog(),
                        target.run(),
                        step.step,
                        target.partition().orElse("")));
            }
            batch.checkTablesUnchanged();
            batch.checkSizes(before.ledger());
            keepAside(input.reader().badRecords(), input.protection);
        });
        IngestState state = batch.recordIn(before);
        committer.commit(
                new StagedChange(write, batch.added(), batch.removed()),
                step.checks,
                Optional.of(state),
                Optional.empty(),
                work.next(state.ledger()));
        outcome.wrote(batch.rows());
        if (batch.leftOut() > 0) {
            outcome.detail("left out " + Words.count(batch.leftOut(), "row") + ", as requested");
        }
        outcome.read(input.listing.bytes(shards));
        outcome.replaced(ListedShard.daysOf(shards));
        return state;
    }

    private void keepAside(List<BadRecord> records, StepProtection protection) {
        if (records.isEmpty()) {
            return;
        }
        Path file = target.state().path("bad-records/" + target.run().id() + ".jsonl");
        String lines = records.stream()
                .map(record -> new BadRecord(
                        record.file(), record.line(), record.problem(), protection.conceal(record.text(), "text")))
                .map(record -> Json.write(record) + "\n")
                .collect(Collectors.joining());
        target.storage().write(file, lines.getBytes(StandardCharsets.UTF_8));
        outcome.warn("bad records are kept aside in " + Storage.display(file) + "; the first is "
                + records.get(0).toError().problem());
        outcome.detail(Words.count(records.size(), "bad record") + " kept aside");
    }

    /** Unless it {@code vouches}, the table's next run looks at the requests again. */
    public void erase(boolean vouches) {
        ErasureInspector inspector = step.erasure();
        erased = step.withRedactedErrors(() -> (vouches || !inspector.search().isEmpty())
                && new Eraser(committer, inspector)
                        .erase(vouches ? step.requests.fingerprint() : "", Erased.NOTHING, outcome));
    }

    public void countRequests() {
        long requests = step.withRedactedErrors(step.erasure()::countRequests);
        ErasureTally tally = ErasureTally.of(target)
                .orElse(ErasureTally.NONE)
                .next(
                        requests,
                        binding.freshRequests(),
                        step.requests.matches().get().value().size(),
                        erased)
                .with(step.withRedactedErrors(step.erasure()::buckets));
        tally.storeIn(target);
        tally.report(outcome);
    }
}
