package dev.varve.runtime.observe;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.observe.shards.ArrivingFiles;
import dev.varve.runtime.observe.shards.ShardListing;
import dev.varve.runtime.observe.source.DirectRead;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * A step's inputs, as a watch follows them. A run computes a table anew if it reads files or the clock, since no checkpoint vouches
 * for those. A watch does so only when an input or the day has changed.
 */
public final class WatchedInputs {
    private final Sources sources;
    private final Catalog catalog;
    private final TableStep step;
    private final List<String> names;

    /** By name, a stamp of the files that were listed before any was read. */
    private final Map<String, String> listed = new HashMap<>();

    private boolean readsOwnExtract;

    public WatchedInputs(Sources sources, TableStep step, List<String> names) {
        this.sources = sources;
        this.catalog = sources.catalog();
        this.step = step;
        this.names = names;
    }

    /** Lists the inputs that are files, and postpones the table while any is being written. */
    public void look() {
        if (catalog.watch().isPresent()) {
            names.stream().filter(this::isFiles).forEach(this::list);
        }
    }

    /** Whether the files that were listed may yet be written by another of the job's tables. */
    public boolean includeOwnExtract() {
        return readsOwnExtract;
    }

    /** Whether an earlier round left the table up to date, and nothing has moved since. */
    public boolean areUnchanged() {
        return catalog.watch()
                .map(watch -> watch.madeFrom().get(step.target().name()))
                .filter(before -> stamp().equals(Optional.of(before)))
                .isPresent();
    }

    /** Notes that the table is up to date. */
    public void remember() {
        catalog.watch().ifPresent(watch -> watch.madeFrom()
                .compute(step.target().name(), (name, before) -> stamp().orElse(null)));
    }

    private boolean isFiles(String name) {
        return !TableName.of(name).isDecorated()
                && (!ShardPattern.of(name).isLiteral() || (FileNames.isPath(name) && !sources.isTable(name)));
    }

    private void list(String name) {
        try {
            listed.remove(name);
            ShardListing listing = DirectRead.list(catalog, sources.run(), name);
            readsOwnExtract |= listing.shards().values().stream()
                    .flatMap(shard -> shard.files().stream())
                    .anyMatch(ArrivingFiles.ownExtracts(catalog, sources.run()));
            ArrivingFiles.awaitAll(catalog, sources.run(), step.target().name() + " " + name, listing);
            Set<ListedShard> found = listing.shards().keySet();
            if (found.stream().noneMatch(shard -> shard.stamp().isEmpty())) {
                listed.put(name, Fingerprint.of(found.stream().map(shard -> shard.name() + " " + shard.stamp())));
            }
        } catch (VarveException e) {
            // The step meets the same fault, and says where the job has it.
        }
    }

    /** None where only reading an input can tell whether it has changed. */
    private Optional<String> stamp() {
        if (!step.namesAllItReads()) {
            return Optional.empty();
        }
        List<Object> parts = new ArrayList<>(
                List.of(sources.run().today(), step.target().table().map(Checkpoints::pin)));
        for (String name : names) {
            Optional<?> input = listed.containsKey(name)
                    ? Optional.of(listed.get(name))
                    : catalog.pinned(name).map(Checkpoints::pin);
            if (input.isEmpty()) {
                return Optional.empty();
            }
            parts.add(input);
        }
        return Optional.of(Fingerprint.of(parts.stream().map(Object::toString)));
    }
}
