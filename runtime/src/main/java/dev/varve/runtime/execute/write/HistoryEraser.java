package dev.varve.runtime.execute.write;

import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.upkeep.OlderCopies;
import dev.varve.runtime.report.Outcome;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;

/** Deletes a table's past: all of it for a purge, or what is beyond its retention. */
public record HistoryEraser(Committer committer, Target target) {
    public void begin() {
        List<DataFile> files = OlderCopies.withDeletionVectors(target);
        if (!files.isEmpty()) {
            committer.purge(new Rewriter(committer, target).inPlace(files, target.read(files)), target.made());
        }
        target.storage().write(target.state().path(OlderCopies.MARK), new byte[0]);
    }

    public void seal(OlderCopies copies) {
        StagedChange change = committer.nothing();
        Checkpoint next = copies.withLiveNames(target.made());
        String state = copies.nextState
                .map(kept -> target.state().write(change.write().nextVersion(), kept))
                .orElse(next.state());
        committer.purge(change, next.sealed(next.version(), next.files(), state));
    }

    public void delete(OlderCopies copies) {
        Storage storage = target.storage();
        target.reached("deleting older copies");
        copies.superseded.delete(
                target.session().spark(), storage, target.table().orElseThrow());
        copies.states.stream()
                .filter(path -> !path.getName().equals(target.made().state()))
                .forEach(storage::delete);
    }

    /** Deletes files that are past their retention. The table is right without that, so a failure is only a warning. */
    public void clear(TableAction.ClearFiles clear, Outcome outcome) {
        Set<Path> live = target.table().orElseThrow().storedFiles().stream()
                .map(StoredFile::path)
                .collect(Collectors.toSet());
        try {
            clear.files().stream()
                    .map(Path::new)
                    .filter(file -> !live.contains(file))
                    .forEach(target.storage()::delete);
            target.state().noteOldestKept(clear.oldestKept());
        } catch (UncheckedIOException e) {
            outcome.warn("files that are past its retention could not be deleted: " + e.getMessage());
        }
    }
}
