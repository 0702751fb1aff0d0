package dev.varve.runtime.admin;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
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
    /** Says that a table's log may be half deleted, so that a second drop does not try to read it. */
    private static final String BEGUN = "dropping";

    /** Throws if there is no such table. */
    public static List<Operation> of(Workspace workspace, String name) {
        Drop drop = new Drop(workspace, workspace.target(name));
        if (!drop.wasBegun()) {
            workspace.existing(drop.target.name());
        }
        return List.of(drop);
    }

    private boolean wasBegun() {
        return target.partition().isEmpty()
                && target.allowsLoss()
                && workspace.storage().status(target.state().path(BEGUN)).isPresent();
    }

    @Override
    public void run(Outcome outcome) {
        if (wasBegun()) {
            outcome.decide(Action.REFRESHED, "the rest of the table is dropped");
            remove();
            return;
        }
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
        remove();
    }

    /** The log goes first: without it there is no table, however far the rest gets. */
    private void remove() {
        if (workspace.isDryRun()) {
            return;
        }
        target.forget();
        Path log = new Path(target.location(), TableVersion.LOG);
        if (Storage.isObjectStore(log) || wasBegun()) {
            workspace.storage().write(target.state().path(BEGUN), new byte[0]);
            workspace.storage().delete(log);
        } else {
            workspace.storage().rename(log, target.state().path("dropped-" + workspace.id()));
        }
        workspace.storage().delete(target.location());
    }
}
