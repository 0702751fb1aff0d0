package dev.varve.runtime.observe.upkeep;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.UpkeepPlanner;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;

/** Copies a source into a table, proven, with the source's layout. A table's own past version is restored. */
public record CopyOperation(Sources sources, String from, Target target) implements Operation {
    public static Operation of(Sources sources, String from, Target target) {
        sources.refuseOverlap(from, target.whole());
        return new CopyOperation(sources, from, target);
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        TableName name = TableName.of(from);
        if (target.isReadBy(from)) {
            if (name.time().isEmpty() || name.isRange() || name.partition().isPresent()) {
                throw ErrorCode.INVALID_JOB.failure(
                        target.name() + " overlaps its source, " + from,
                        "copy to another table; only a whole past version, such as " + target.name()
                                + "@v3, can replace its own");
            }
            TableVersion latest =
                    target.table().orElseThrow(() -> sources.catalog().noSuchTable(name.table()));
            TableVersion past = sources.decorator(name, latest).version();
            List<String> clear = ProtectedColumns.of(latest).clearIn(ProtectedColumns.of(past));
            return new BoundPlan(
                    UpkeepPlanner.restore(target.facts(), past.version(), latest.version(), clear), new Past(past));
        }
        Source source = sources.open(from);
        source.warnings().forEach(outcome::warn);
        target.guard(Checkpoint.COPY);
        outcome.read(source.footprintOf(source.rows()).bytes());
        boolean isCopy = target.checkpoint()
                .filter(made -> made.kind().equals(Checkpoint.COPY))
                .isPresent();
        TablePlan plan = UpkeepPlanner.copy(
                source.facts(Upstream.NONE),
                target.facts(),
                target.files().stream().map(DataFile::partition).toList(),
                isCopy ? target.foreignWrites() : Optional.empty());
        return new BoundPlan(plan, new Original(source));
    }

    /** The source to copy. */
    public record Original(Source source) implements Binding {}

    /** The version to restore. */
    public record Past(TableVersion version) implements Binding {}
}
