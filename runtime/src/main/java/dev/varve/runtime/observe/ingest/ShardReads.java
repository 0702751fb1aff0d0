package dev.varve.runtime.observe.ingest;

import com.google.common.collect.Sets;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.Shard;
import dev.varve.planner.migration.IngestWork;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.observe.shards.ConformedReader;
import dev.varve.runtime.observe.shards.ShardListing;
import dev.varve.runtime.observe.source.Footprint;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** Reads a table's shards in batches, and holds what that downloads from BigQuery to the command's limit and a watch's pace. */
public final class ShardReads {
    private final Catalog catalog;
    private final Target target;
    private final ShardListing listing;
    private final Requests requests;
    private Set<ListedShard> onDisk = Set.of();
    private long downloadedToDecide;

    ShardReads(Catalog catalog, Target target, ShardListing listing, Requests requests) {
        this.catalog = catalog;
        this.target = target;
        this.listing = listing;
        this.requests = requests;
    }

    /** Reads shards a batch at a time, so that the disks never hold more than that of what is fetched from BigQuery. */
    void inBatches(ConformedReader from, List<ListedShard> shards, Consumer<List<ListedShard>> read) {
        charge(shards);
        for (List<ListedShard> batch : batchesOf(shards)) {
            try {
                read.accept(batch);
            } finally {
                from.release(batch);
            }
        }
    }

    /** The same for a question of the planner. The last batch stays on the disks, as the next question or the write often needs it. */
    <T> List<T> answerInBatches(
            ConformedReader from, List<ListedShard> shards, Function<List<ListedShard>, List<T>> answer) {
        List<List<ListedShard>> batches = batchesOf(shards);
        Set<ListedShard> atHand = Sets.intersection(onDisk, Set.copyOf(batches.get(0)));
        List<ListedShard> fetched =
                shards.stream().filter(shard -> !atHand.contains(shard)).toList();
        charge(fetched);
        downloadedToDecide += billedBytes(fetched);
        List<T> answers = new ArrayList<>();
        for (List<ListedShard> batch : batches) {
            Set<ListedShard> needed = Set.copyOf(batch);
            from.release(List.copyOf(Sets.difference(onDisk, needed)));
            onDisk = needed;
            answers.addAll(answer.apply(batch));
        }
        return answers;
    }

    /** Says what the planner's questions have cost, and how to spare that where requests for erasure may be the cause. */
    void reportDownloads(Outcome outcome) {
        if (downloadedToDecide == 0) {
            return;
        }
        outcome.detail("downloaded " + Words.bytes(downloadedToDecide) + " from BigQuery to decide what to do");
        if (requests.applied().versions().contains(-1L)) {
            outcome.warn(
                    "its requests for erasure are not a Delta table, so each change to them downloads every shard that had"
                            + " erased rows; load them into a table, and name that in erase");
        }
    }

    private List<List<ListedShard>> batchesOf(List<ListedShard> shards) {
        return IngestWork.inBatches(
                shards, Integer.MAX_VALUE, shard -> listing.shard(shard).billedBytes());
    }

    long billedBytes(List<ListedShard> shards) {
        return shards.stream().map(listing::shard).mapToLong(Shard::billedBytes).sum();
    }

    /** Holds the reads that no plan has priced to the command's limit of bytes, where BigQuery bills for them. */
    private void charge(List<ListedShard> shards) {
        long bytes = billedBytes(shards);
        if (bytes > 0) {
            catalog.session()
                    .allowance()
                    .download(bytes, total -> Footprint.checkLimit(target.run().options(), total, "the run"));
            paceDownloads(shards);
        }
    }

    /** Comes before shards are read. Postpones the table if a watch has downloaded one of them too lately. */
    public void paceDownloads(List<ListedShard> shards) {
        List<String> tables = listing.inBigQuery(shards).stream()
                .map(table -> table.id().toString())
                .toList();
        catalog.watch()
                .ifPresent(
                        watch -> watch.fetch(target.name(), tables, target.run().id()));
    }
}
