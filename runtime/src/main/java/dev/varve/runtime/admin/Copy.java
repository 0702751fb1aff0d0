package dev.varve.runtime.admin;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.layout.LayoutWriter;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Operation;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Decorator;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Copies a source into a table, proven, with the source's layout. A table's own past version is restored. */
public record Copy(Workspace workspace, String from, Target target) implements Operation {
    public static Operation of(Workspace workspace, String from, String to) {
        Target target = workspace.target(to).whole();
        Sources.refuseOverlap(workspace, from, target);
        return new Copy(workspace, from, target);
    }

    @Override
    public void run(Outcome outcome) {
        TableName name = TableName.of(from);
        if (target.isReadBy(from)) {
            if (name.time().isEmpty() || name.isRange() || name.partition().isPresent()) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB,
                        target.name() + " overlaps its source, " + from,
                        "copy to another table; only a whole past version, such as " + target.name()
                                + "@v3, can replace its own");
            }
            restore(name, outcome);
            return;
        }
        Source source = Sources.open(workspace, from);
        source.warnings().forEach(outcome::warn);
        target.guard(Checkpoint.COPY);
        outcome.decide(Action.BUILT, "a copy of " + from);
        outcome.read(source.footprintOf(source.rows()).bytes());
        if (workspace.isDryRun()) {
            return;
        }
        // A copy is often made to keep rows, so it does not expire with its source.
        TableLayout like = source.layout();
        TableLayout layout = new TableLayout(
                like.partitioning(),
                like.zone(),
                like.partitionColumns(),
                like.cluster(),
                Optional.empty(),
                like.requireFilter(),
                Optional.empty(),
                false);
        Dataset<Row> rows = source.visible(source.rows());
        TableWrite write = target.begin(SparkTypes.withCommentsOnly(rows.schema()), layout);
        List<DataFile> added = new LayoutWriter(target, write, layout).stageProven(rows, List.of());
        target.commit(
                write,
                added,
                target.files(),
                Optional.empty(),
                Optional.empty(),
                Checkpoint.of(Checkpoint.COPY, "", "", Days.MAX, Optional.empty()));
        outcome.wrote(DataFile.rows(added));
        outcome.detail(Words.count(DataFile.rows(added), "row") + ", proven before the commit");
    }

    private void restore(TableName name, Outcome outcome) {
        TableVersion latest =
                target.table().orElseThrow(() -> workspace.warehouse().noSuchTable(name.table(), List.of()));
        Decorator past = new Decorator(workspace, name, latest);
        TableVersion version = past.version();
        outcome.decide(
                version.version() == latest.version() ? Action.UNCHANGED : Action.REFRESHED,
                "as it was at version " + version.version() + "; version " + latest.version()
                        + " stays in its history");
        if (!workspace.isDryRun() && version.version() < latest.version()) {
            past.log().restore(version);
        }
    }
}
