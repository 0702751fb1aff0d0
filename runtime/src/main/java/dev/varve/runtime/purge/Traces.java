package dev.varve.runtime.purge;

import dev.varve.api.Ingest;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.export.Destination;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.ingest.ErasingTask;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.store.Catalog;
import dev.varve.runtime.store.Checkpoints;
import dev.varve.runtime.table.Target;
import dev.varve.runtime.table.Targets;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the copies of a table's rows that a purge cannot delete, so that it can name them. */
record Traces(Targets targets, Sources sources) {
    /** The shards that hold requested rows. */
    void warnOfShards(Target target, Step<?> step, Outcome outcome) {
        if (step instanceof Ingest<?> ingest) {
            List<String> shards = ErasingTask.holders(sources, target, ingest, Place.table(target.name())).stream()
                    .map(shard -> shard.name() + " (" + Words.count(shard.value(), "row") + ")")
                    .toList();
            if (!shards.isEmpty()) {
                outcome.warn(
                        "sources are never changed, and these still hold erased rows: " + String.join(", ", shards));
            }
        }
    }

    /** The warehouse's tables that are not the job's, and that were computed from this one or look like a copy of it. */
    void warnOfOtherTables(Target target, Collection<Task> own, Outcome outcome) {
        Catalog catalog = targets.catalog();
        List<String> others = target.table().stream()
                .flatMap(table -> catalog.warehouse().tables().stream()
                        .filter(name ->
                                own.stream().noneMatch(task -> task.target().isReadBy(name)))
                        .filter(name -> mayHoldRowsOf(name, table)))
                .toList();
        if (!others.isEmpty()) {
            outcome.warn("these may hold its rows, and are not this job's; purge their jobs, or drop them: "
                    + String.join(", ", others));
        }
    }

    private boolean mayHoldRowsOf(String name, TableVersion table) {
        try {
            Optional<TableVersion> other = targets.catalog().pinned(name);
            return other.flatMap(Checkpoints::of)
                    .filter(made -> made.kind().equals(Checkpoint.COPY)
                            ? Arrays.equals(
                                    other.get().schema().fieldNames(),
                                    table.schema().fieldNames())
                            : made.result().stream()
                                    .flatMap(result ->
                                            Stream.concat(result.source().stream(), result.others().values().stream()))
                                    .anyMatch(pin -> pin.id().startsWith(table.id())))
                    .isPresent();
        } catch (VarveException unreadable) {
            return false;
        }
    }

    /** Throws if a result, or an extract, has something of rows that have expired, which no erasure can reach. */
    void refuseExpired(Task task, Step<?> step) {
        Target target = task.target();
        Catalog catalog = targets.catalog();
        if (target.isSharded()) {
            Days expired = Days.unionOf(task.inputs().stream()
                    .limit(1)
                    .map(name -> sources.facts(name).layout().expiredDays()));
            List<String> tables = catalog.warehouse().shardsOf(target.name(), catalog.base()).stream()
                    .filter(expired::overlaps)
                    .map(days -> dated(target, days).name())
                    .toList();
            refuse(tables, "drop them");
            return;
        }
        refuse(
                target
                        .facts()
                        .result()
                        .filter(result -> !result.expired().isEmpty())
                        .map(result -> target.name())
                        .stream()
                        .toList(),
                "to make it of the rows that are left, run the job with --rebuild --allow-loss " + target.name()
                        + ", and purge again");
        refuse(
                destinations(step).stream()
                        .flatMap(destination -> destination.existing(catalog.storage()).stream()
                                .filter(file -> destination
                                        .firstDay(file)
                                        .overlaps(target.layout().expiredDays())))
                        .map(Storage::display)
                        .toList(),
                "delete them");
    }

    private static void refuse(List<String> names, String fix) {
        if (!names.isEmpty()) {
            throw new VarveException(
                    ErrorCode.ROWS_EXPIRED,
                    String.join(", ", names)
                            + " cannot be recomputed, as source rows have expired, and may still hold what was erased or protected",
                    fix);
        }
    }

    /** One of the tables of a dated name. */
    Target dated(Target pattern, Days days) {
        return targets.named(
                ShardPattern.of(pattern.name()).spell(Days.date(days.first()).atStartOfDay()));
    }

    List<Destination> destinations(Step<?> step) {
        Catalog catalog = targets.catalog();
        return step.settings().get(Keys.EXTRACT).stream()
                .map(extract -> Destination.of(
                        catalog.storage(),
                        catalog.base(),
                        targets.run().fill(extract.settings().get(Keys.TO)),
                        extract.settings()))
                .toList();
    }
}
