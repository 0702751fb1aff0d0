package dev.varve.runtime.observe.undo;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.FolderMoves;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.Renaming;
import dev.varve.planner.plan.RenamePlanner;
import dev.varve.planner.plan.TablePlan;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.Outcome;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;

/** Observes the two folders of a rename for {@link RenamePlanner}. */
public final class RenameOperation implements Operation {
    public final Renaming renaming;
    public final Target old;
    public final Target now;

    /** The folder that has the table, and so its lock. */
    private final Target held;

    public RenameOperation(Renaming renaming, Target old, Target now) {
        this.renaming = renaming;
        this.old = old;
        this.now = now;
        this.held = oldFolder() == RenamePlanner.Old.TABLE ? old : now;
    }

    /** That of a job's table which states {@code formerly}. A run with {@code --defer} moves nothing outside its own warehouse. */
    public static Optional<RenameOperation> of(Targets targets, Target table, String formerly) {
        Catalog catalog = targets.catalog();
        String former = targets.run().fill(formerly);
        if (Stream.of(former, table.name())
                .anyMatch(name -> Catalog.isSparkName(name)
                        || ShardPattern.isDated(name)
                        || TableName.of(name).isDecorated())) {
            throw ErrorCode.INVALID_JOB.failure(
                    "formerly renames only one whole table, with a name of two parts or a path", "take it out");
        }
        Target old = targets.named(former);
        if (Storage.within(old.location(), table.location()) || Storage.within(table.location(), old.location())) {
            throw ErrorCode.INVALID_JOB.failure(
                    former + " and " + table.name() + " share a folder", "give the name that the table had before");
        }
        if (targets.run().isDeferredRun() && FileNames.isPath(former)) {
            return Optional.empty();
        }
        Renaming renaming = new Renaming(
                catalog.nameOf(old.location()),
                catalog.nameOf(table.location()),
                Stream.of(former, formerly).distinct().toList(),
                targets.run().id(),
                Optional.empty());
        return Optional.of(new RenameOperation(renaming, old, table));
    }

    @Override
    public Target target() {
        return held;
    }

    /** Whether the table is still in its old folder. */
    public boolean isYetToLeave() {
        return held.equals(old);
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        return new BoundPlan(plan());
    }

    public TablePlan plan() {
        RenamePlanner.Old found = oldFolder();
        RenamePlanner.New there = newFolder();
        if (found == RenamePlanner.Old.TABLE && there == RenamePlanner.New.NOTHING) {
            refuseOtherFiles();
        }
        return RenamePlanner.decide(
                old.name(),
                now.name(),
                found,
                there,
                new FolderMoves(old.storage()).areAtomic(old.location(), now.location()));
    }

    /** A rename clears the new folder, so that may have no more than the lock of a run that failed. */
    private void refuseOtherFiles() {
        if (now.storage().list(now.location()).stream()
                .map(FileStatus::getPath)
                .anyMatch(entry -> !entry.getName().equals(StateFolder.NAME)
                        && now.storage().hasFiles(entry))) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    Storage.display(now.location()) + " has files, and is no Delta table",
                    "choose another name, or move them away");
        }
    }

    private RenamePlanner.Old oldFolder() {
        if (old.names().hasDeparted()) {
            return RenamePlanner.Old.DEPARTED;
        }
        if (old.arrival().isPresent()) {
            old.refuseIfHalfRenamed();
        }
        // Once the table has left, another may be made under its name.
        boolean left = isWhole()
                && !old.table().map(TableVersion::id).equals(now.table().map(TableVersion::id));
        return old.table().isEmpty() || left ? RenamePlanner.Old.NOTHING : RenamePlanner.Old.TABLE;
    }

    private boolean isWhole() {
        return now.arrival()
                .filter(arrival -> arrival.whole() && arrival.renaming().from().equals(renaming.from()))
                .isPresent();
    }

    private RenamePlanner.New newFolder() {
        if (isWhole()) {
            return RenamePlanner.New.WHOLE;
        }
        if (now.arrival()
                .filter(arrival -> arrival.renaming().from().equals(renaming.from()))
                .isPresent()) {
            return RenamePlanner.New.PART;
        }
        now.refuseIfHalfRenamed();
        if (!TableVersion.hasLog(now.storage(), now.location()) && !StoredView.isIn(now.storage(), now.location())) {
            return RenamePlanner.New.NOTHING;
        }
        boolean renamed = renaming.undoes().isEmpty()
                && now.names().renamings().stream()
                        .anyMatch(earlier -> earlier.from().equals(renaming.from())
                                && earlier.undoes().isEmpty());
        return renamed ? RenamePlanner.New.RENAMED : RenamePlanner.New.OTHER;
    }
}
