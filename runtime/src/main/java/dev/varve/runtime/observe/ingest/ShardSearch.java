package dev.varve.runtime.observe.ingest;

import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.ShardKey;
import dev.varve.runtime.observe.shards.ConformedReader;
import dev.varve.runtime.observe.table.Target;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Finds the shards that still have rows whose erasure was requested, so that a purge can name them. */
final class ShardSearch {
    private final Target target;
    private final IngestInspector input;

    ShardSearch(Target target, IngestInspector input) {
        this.target = target;
        this.input = input;
    }

    /** The listed shards that may have requested rows: all but those that the table holds whole. */
    private Stream<ListedShard> suspects() {
        Set<ShardKey> erased = Set.copyOf(input.facts.erasure().done().keys());
        Set<ListedShard> whole = input.facts.ledger().orElse(Ledger.EMPTY).receipts().stream()
                .map(Ledger.Receipt::shard)
                .filter(shard ->
                        !input.facts.erasure().isDue() && !shard.stamp().isEmpty())
                .filter(shard -> !erased.contains(shard.slot())
                        && !input.keyColumns.mayHaveExpired(target.layout(), shard.slot()))
                .collect(Collectors.toSet());
        return input.facts.listed().stream().filter(shard -> !whole.contains(shard));
    }

    private boolean isSpared(ListedShard shard) {
        return target.run().isDryRun() && input.listing.shard(shard).bigQuery().isPresent();
    }

    /** What a dry run leaves out of {@link #holders}, since BigQuery would bill for it. */
    Optional<String> unsearched() {
        List<ListedShard> spared = suspects().filter(this::isSpared).toList();
        if (spared.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(
                "would download " + Words.bytes(input.reads.billedBytes(spared)) + " to search for erased rows: "
                        + Words.some(spared.stream().map(ListedShard::name).toList()));
    }

    /** The listed shards that have requested rows. Those that the table holds whole are not read. */
    List<Named<Long>> holders(Settings settings) {
        Ledger ledger = input.facts.ledger().orElse(Ledger.EMPTY);
        List<ListedShard> shards = suspects().filter(shard -> !isSpared(shard)).toList();
        if (shards.isEmpty()) {
            return List.of();
        }
        ConformedReader other = input.newReader(settings);
        other.open(shards);
        other.reconcile(
                shards,
                ledger,
                input.renames(),
                target.table().map(input.keyColumns::without).orElse(Type.Struct.EMPTY),
                false);
        Map<ListedShard, Long> requested = new LinkedHashMap<>();
        input.reads.inBatches(other, shards, batch -> requested.putAll(other.requested(batch)));
        return requested.entrySet().stream()
                .filter(shard -> shard.getValue() > 0)
                .map(shard -> new Named<>(shard.getKey().name(), shard.getValue()))
                .toList();
    }
}
