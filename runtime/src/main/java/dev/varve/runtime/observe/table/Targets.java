package dev.varve.runtime.observe.table;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.job.RunContext;
import dev.varve.runtime.observe.store.Catalog;
import java.util.List;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Finds the tables that a run writes. */
public record Targets(Catalog catalog, RunContext run, ProgressRelay progress) {
    /** A table to write, which may not exist yet. */
    public Target named(String name) {
        TableName parts = TableName.of(name);
        if (parts.time().isPresent() || name.contains("*")) {
            throw ErrorCode.INVALID_JOB.failure(name + " cannot be written", "name one table, as it is now");
        }
        Path location = ShardPattern.isDated(name)
                ? catalog.orCopy(name, catalog.warehouse().locateShards(parts.table(), catalog.base()))
                : catalog.locate(parts.table());
        return new Target(this, name, location);
    }

    /** A table that must exist or, for a name with a {@code *}, each of the warehouse's that it matches. */
    public List<Target> existing(String name) {
        List<Target> targets = (name.contains("*")
                        ? catalog.warehouse().tables().stream().filter(ShardPattern.of(name)::matches)
                        : Stream.of(name))
                .map(this::named)
                .toList();
        if (targets.isEmpty() || targets.get(0).table().isEmpty()) {
            throw catalog.noSuchTable(TableName.of(name).table());
        }
        return targets;
    }

    /** Stands in a report for any source, which is only read. */
    public Target nominal(String source) {
        return new Target(this, source, catalog.warehouse().root());
    }
}
