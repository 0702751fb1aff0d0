package dev.varve.runtime.observe.shards;

import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Words;
import dev.varve.connectors.export.Destination;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Postponed;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Finds the shards and files that a round of a watch must leave, as they may still be being written. Any other run leaves none. */
public final class ArrivingFiles {
    public static final String STILL_WRITTEN = "left for a later round, as still being written: ";

    /** Spark and Hadoop keep this folder among a job's parts until the last of them is there. */
    private static final String WORK_FOLDER = "_temporary";

    private ArrivingFiles() {}

    /**
     * Of a listing whose entries are taken one by one. {@code source} tells it from the watch's other listings.
     *
     * @param held those that the table has as they are now
     */
    public static Set<ListedShard> among(
            Catalog catalog, RunContext run, String source, ShardListing listing, Set<ListedShard> held) {
        if (catalog.watch().isEmpty()) {
            return Set.of();
        }
        List<ListedShard> candidates = ofOthers(catalog, run, listing)
                .filter(shard -> !held.contains(shard))
                .toList();
        Map<String, Instant> exports = new HashMap<>();
        candidates.forEach(shard -> exports.put(stamp(shard), newest(List.of(shard))));
        Set<String> unsettled = catalog.watch().orElseThrow().unsettled(source, exports);
        return candidates.stream()
                .filter(shard -> unsettled.contains(stamp(shard))
                        || (listing.grain().isPresent() && hasWorkFolder(catalog, listing, List.of(shard))))
                .collect(Collectors.toSet());
    }

    /** Of files that together stand for one table: postpones their reader until none has come, gone or changed for a while. */
    public static void awaitAll(Catalog catalog, RunContext run, String source, ShardListing listing) {
        List<ListedShard> files = catalog.watch().isEmpty()
                ? List.of()
                : ofOthers(catalog, run, listing).toList();
        if (files.isEmpty()) {
            return;
        }

        Map<String, Instant> whole = Map.of(Fingerprint.of(files.stream().map(ArrivingFiles::stamp)), newest(files));
        if (!catalog.watch().orElseThrow().unsettled(source, whole).isEmpty()
                || hasWorkFolder(catalog, listing, files)) {
            throw new Postponed(describe(files));
        }
    }

    /** Those that are files, but for the job's own extracts, which are never read while they are written. */
    private static Stream<ListedShard> ofOthers(Catalog catalog, RunContext run, ShardListing listing) {
        Predicate<StoredFile> own = ownExtracts(catalog, run);
        return listing.shards().keySet().stream()
                .filter(shard -> !listing.shard(shard).files().stream().allMatch(own));
    }

    /** Whether a file is one that the job's extracts write. */
    public static Predicate<StoredFile> ownExtracts(Catalog catalog, RunContext run) {
        List<Predicate<Path>> extracts = run.job().get(Keys.TABLES).stream()
                .filter(table -> !run.isDeferredRun())
                .flatMap(table -> table.value().settings().get(Keys.EXTRACT).stream())
                .map(extract -> naming(catalog, run.fill(extract.settings().get(Keys.TO))))
                .toList();
        return file -> extracts.stream().anyMatch(extract -> extract.test(file.path()));
    }

    private static Predicate<Path> naming(Catalog catalog, String to) {
        int name = to.lastIndexOf('/') + 1;
        Path folder = catalog.storage().resolve(catalog.base(), to.substring(0, name) + ".");
        return Destination.naming(to.substring(name)).and(file -> folder.equals(file.getParent()));
    }

    public static String describe(Collection<ListedShard> arriving) {
        return STILL_WRITTEN
                + Words.some(arriving.stream().map(ListedShard::name).sorted().toList());
    }

    private static String stamp(ListedShard shard) {
        return shard.slot() + " " + shard.name() + " " + shard.stamp();
    }

    private static Instant newest(List<ListedShard> shards) {
        return Instant.ofEpochMilli(shards.stream()
                .flatMap(shard -> shard.parts().stream())
                .mapToLong(ListedShard.Part::modified)
                .max()
                .orElseThrow());
    }

    /** It looks only beside parts that are named as those writers name them. */
    private static boolean hasWorkFolder(Catalog catalog, ShardListing listing, List<ListedShard> shards) {
        return shards.stream()
                .flatMap(shard -> listing.shard(shard).files().stream())
                .map(StoredFile::path)
                .filter(part -> part.getName().startsWith("part-"))
                .map(Path::getParent)
                .distinct()
                .anyMatch(folder ->
                        catalog.storage().status(new Path(folder, WORK_FOLDER)).isPresent());
    }
}
