package dev.varve.runtime.observe.ingest;

import static org.apache.spark.sql.functions.lit;

import com.google.common.base.Suppliers;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.migration.Erased;
import dev.varve.planner.migration.ErasureFacts;
import dev.varve.runtime.observe.shards.RequestedRows;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * The requests for erasure that one table obeys, as they are now or as some upstream will leave them.
 *
 * @param matches those that have matched a row which this run read
 */
public record Requests(
        Sources sources, ErasureRules stated, Place place, Upstream upstream, Supplier<MatchedRequests> matches) {
    /** The column that {@link #mark} adds. */
    public static final String REQUESTED = RequestedRows.MARK;

    public Requests(Sources sources, ErasureRules stated, Place place) {
        this(
                sources,
                stated,
                place,
                Upstream.NONE,
                Suppliers.memoize(
                        () -> MatchedRequests.in(sources.catalog().session().spark())));
    }

    public boolean isEmpty() {
        return stated.rules().isEmpty();
    }

    List<String> names() {
        return stated.rules().stream().map(ErasureRules.Rule::from).toList();
    }

    Requests after(Upstream other) {
        return new Requests(sources, stated, place, other, matches);
    }

    /** Whether the job has yet to write them. */
    boolean areUpstreamPending() {
        return names().stream().anyMatch(name -> upstream.schema(name).isPresent());
    }

    /** It needs no Spark. */
    public ErasureFacts facts(Optional<IngestState> state) {
        return new ErasureFacts(
                isEmpty() ? Optional.empty() : Optional.of(fingerprint()),
                state.flatMap(IngestState::erased).orElse(Erased.NOTHING));
    }

    /** Empty text where only their rows can tell whether they have changed. */
    public String fingerprint() {
        return isEmpty() || areUpstreamPending()
                ? ""
                : fingerprint(names().stream().map(this::stamp).toList());
    }

    private String fingerprint(List<String> stamps) {
        if (stamps.contains("")) {
            return "";
        }
        // The first release could miss rows where a key is computed, so such a table is searched once more.
        return sources.run().variables().fingerprint(stated.keys(), stated.zone(), stamps)
                + (stated.hasPlainKeys() ? "" : "+");
    }

    private String stamp(String name) {
        return sources.catalog().pinned(name).map(Requests::stamp).orElseGet(() -> {
            if (!FileNames.isPath(name)
                    || ShardPattern.isDated(name)
                    || TableName.of(name).isDecorated()) {
                return "";
            }
            List<String> files = new FileLister(
                            sources.catalog().storage(), sources.catalog().base(), name)
                    .files(file -> false).stream().map(Shard::stamp).toList();
            return files.isEmpty() || files.contains("") ? "" : Fingerprint.of(files.stream());
        });
    }

    private static String stamp(TableVersion table) {
        return Fingerprint.of(Stream.of(
                table.id(),
                DataFile.fingerprint(table.files()),
                table.schema().catalogString(),
                table.physicalNames()));
    }

    /** The rules, with the versions that are read. */
    public ErasureRules applied() {
        Catalog catalog = sources.catalog();
        return stated.at(names().stream()
                .map(name -> catalog.pinned(name).map(TableVersion::version).orElse(-1L))
                .toList());
    }

    /** Whether a key that the table's state was made with may no longer be among them. */
    public boolean withdrawn(IngestState state) {
        return !areUpstreamPending() && haveLostAKey(state).orElse(true);
    }

    /** Nothing, unless the requests that the table's state was made with can still be read, as a Delta table's can. */
    Optional<Boolean> haveLostAKey(IngestState state) {
        Optional<ErasureRules> before = state.rules().filter(was -> was.keys().equals(stated.keys()));
        if (before.isEmpty() || before.get().versions().contains(-1L)) {
            return Optional.empty();
        }
        try {
            List<Source> earlier = new ArrayList<>();
            List<String> stamps = new ArrayList<>();
            for (String name : names()) {
                TableVersion now = sources.catalog().pinned(name).orElseThrow();
                // A purge leaves the same files under a later version.
                String past = name + "@v"
                        + Math.max(
                                before.get().versions().get(earlier.size()),
                                TableVersion.earliest(sources.catalog().storage(), now.location()));
                earlier.add(sources.open(past));
                stamps.add(stamp(sources.decorator(TableName.of(past), now).version()));
            }
            if (!fingerprint(stamps).equals(facts(Optional.of(state)).done().requests())) {
                return Optional.empty();
            }
            return Optional.of(IntStream.range(0, earlier.size()).anyMatch(i -> !rule(i).keysOf(earlier.get(i))
                    .except(rule(i).keysOf(open(i)))
                    .isEmpty()));
        } catch (Exception purgedOrReplaced) {
            return Optional.empty();
        }
    }

    /** Whether nobody has asked to be erased. */
    boolean haveNoRows() {
        return IntStream.range(0, names().size())
                .allMatch(i -> rule(i).keysOf(open(i)).isEmpty());
    }

    /** The number of different requests, as they are compared with rows like these. */
    long count(Dataset<Row> rows) {
        return IntStream.range(0, names().size())
                .mapToLong(i -> rule(i).count(rows, open(i)))
                .sum();
    }

    /** The same for each of {@link ErasureTally#BUCKETS}. */
    Map<Integer, Long> countByBucket(Dataset<Row> rows) {
        Map<Integer, Long> all = new TreeMap<>();
        IntStream.range(0, names().size()).forEach(i -> rule(i).countByBucket(rows, open(i), ErasureTally.BUCKETS)
                .forEach((bucket, count) -> all.merge(bucket, count, Long::sum)));
        return all;
    }

    /** Adds {@link #REQUESTED} to clear rows, and keeps their order. NULL matches nothing. */
    public Dataset<Row> mark(Dataset<Row> rows) {
        Dataset<Row> marked = rows.withColumn(REQUESTED, lit(false));
        for (int i = 0; i < names().size(); i++) {
            marked = rule(i).mark(marked, open(i), matches.get());
        }
        return marked;
    }

    /** Throws if the rules do not suit rows like these, or the requests. It reads no rows. */
    public void check(Dataset<Row> rows) {
        if (!isEmpty()) {
            Dataset<Row> unused = mark(rows);
        }
    }

    ErasureKey rule(int index) {
        return new ErasureKey(sources, stated, index, place.at(Keys.KEY));
    }

    private Source open(int rule) {
        return place.at(Keys.FROM).within(() -> sources.expect(names().get(rule), upstream, UnaryOperator.identity()));
    }
}
