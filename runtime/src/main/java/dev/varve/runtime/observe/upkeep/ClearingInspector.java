package dev.varve.runtime.observe.upkeep;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.connectors.delta.LoggedCommit;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.erasure.Holder;
import dev.varve.planner.erasure.Whereabouts;
import dev.varve.planner.plan.ClearingPlanner;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.lineage.WhereaboutsStore;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.table.Target;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Reads a computed table's log, and the checkpoints of the warehouse's tables that read it, for {@link ClearingPlanner}. It needs no Spark. */
public record ClearingInspector(Sources sources, Target target) implements ClearingPlanner.Observer {
    @Override
    public long latest() {
        return table().version();
    }

    @Override
    public long earliest() {
        return TableVersion.earliest(target.storage(), target.location());
    }

    @Override
    public OptionalLong kept() {
        return target.state().oldestKept();
    }

    @Override
    public Optional<Duration> retention() {
        return table().retention();
    }

    @Override
    public Optional<Instant> timeOf(long version) {
        return LoggedCommit.timeOf(target.storage(), target.location(), version);
    }

    @Override
    public Optional<ClearingPlanner.Logged> commit(long version) {
        return LoggedCommit.read(target.storage(), target.location(), version)
                .map(commit -> new ClearingPlanner.Logged(
                        own(commit.added()),
                        own(commit.removed()),
                        commit.properties().map(this::stateFile)));
    }

    /** A clone's log also names files of the table that it was made from. */
    private Set<String> own(Set<Path> files) {
        return files.stream()
                .filter(file -> Storage.within(file, target.location())
                        && file.getName().endsWith(".parquet"))
                .map(Path::toString)
                .collect(Collectors.toSet());
    }

    private String stateFile(Map<String, String> properties) {
        String name = Json.read(properties.getOrDefault(Checkpoints.PROPERTY, ""), JsonNode.class)
                .map(checkpoint -> checkpoint.path("state").asText())
                .orElse("");
        return StateFolder.isStateFile(name) ? target.state().path(name).toString() : "";
    }

    @Override
    public Set<Long> pinned() {
        WhereaboutsStore lineage = new WhereaboutsStore(sources);
        return readersOf(lineage, lineage.nameOf(target))
                .flatMap(reader -> checkpointOf(reader).flatMap(Checkpoint::result).stream())
                .flatMap(result -> Stream.concat(result.source().stream(), result.others().values().stream()))
                .filter(pin -> pin.id().equals(table().id()))
                .map(Pin::version)
                .collect(Collectors.toSet());
    }

    @Override
    public boolean isPastRead() {
        WhereaboutsStore lineage = new WhereaboutsStore(sources);
        return readersOf(lineage, Whereabouts.pastOf(lineage.nameOf(target)))
                .anyMatch(reader -> ShardPattern.isDated(reader)
                        || checkpointOf(reader).flatMap(Checkpoint::result).isPresent());
    }

    private static Stream<String> readersOf(WhereaboutsStore lineage, String holder) {
        return lineage.whereabouts().all().stream()
                .filter(other ->
                        other.kind() == Holder.Kind.TABLE && other.reads().contains(holder))
                .map(Holder::name);
    }

    /** A reader that cannot be opened loses only its short cut: without the old files, it is computed anew. */
    private Optional<Checkpoint> checkpointOf(String reader) {
        try {
            return sources.catalog()
                    .folder(reader)
                    .flatMap(sources.catalog()::pin)
                    .flatMap(Checkpoints::of);
        } catch (RuntimeException unreadable) {
            return Optional.empty();
        }
    }

    private TableVersion table() {
        return target.table().orElseThrow();
    }
}
