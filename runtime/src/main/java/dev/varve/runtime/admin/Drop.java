package dev.varve.runtime.admin;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Operation;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.CommitNote;
import dev.varve.runtime.state.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.hadoop.fs.Path;

/** Removes a table with its files, or the rows of one partition. */
public record Drop(Workspace workspace, Target target) implements Operation {
    @Override
    public void run(Outcome outcome) {
        TableVersion table = target.table().orElseThrow();
        List<DataFile> files = target.addressedFiles();
        String size = Words.count(DataFile.rows(files), "row") + " of " + Words.bytes(DataFile.bytes(files));
        if (target.partition().isPresent()) {
            outcome.decide(
                    files.isEmpty() ? Action.UNCHANGED : Action.REFRESHED,
                    files.isEmpty() ? "the partition has no rows" : "the partition is dropped, with " + size);
            if (!files.isEmpty() && !workspace.isDryRun()) {
                // The checkpoint stays as it is, so that the table's next run and its verification notice.
                target.begin(table.schema(), target.layout())
                        .commit(
                                List.of(),
                                files,
                                Map.of(),
                                Json.write(new CommitNote(workspace.id(), Optional.empty())));
            }
            return;
        }
        if (!target.allowsLoss() && !workspace.isDryRun()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    "dropping " + target.name() + " deletes its " + size + " and all its history",
                    "if that is meant, give --allow-loss " + target.name());
        }
        outcome.decide(Action.REFRESHED, "the table is dropped, with " + size);
        if (!workspace.isDryRun()) {
            target.forget();
            // Once its log has gone it is no table, however far the rest gets.
            workspace
                    .storage()
                    .rename(
                            new Path(target.location(), "_delta_log"),
                            target.state().path("dropped-" + workspace.id()));
            workspace.storage().delete(target.location());
        }
    }
}
