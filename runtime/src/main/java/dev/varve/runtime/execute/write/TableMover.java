package dev.varve.runtime.execute.write;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.FolderMoves;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.erasure.Holder;
import dev.varve.planner.job.Renaming;
import dev.varve.planner.plan.RenamePlanner;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.lineage.WhereaboutsStore;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.NameFiles;
import dev.varve.runtime.observe.store.OwnerFile;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.table.OneWriter;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.undo.RenameOperation;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Carries out the steps of a rename. */
public final class TableMover {
    private static final String STATE = StateFolder.NAME + "/";
    private static final String LOG = TableVersion.LOG + "/";

    /** These belong to a folder, and not to its table. */
    private static final Set<String> LEFT =
            Set.of(STATE + NameFiles.ARRIVING, STATE + NameFiles.DEPARTED, STATE + "lock");

    private final Sources sources;
    private final Storage storage;
    private final FolderMoves folders;
    private final Renaming renaming;
    private final Target old;
    private final Target now;

    public TableMover(Sources sources, RenameOperation rename) {
        this.sources = sources;
        this.storage = sources.catalog().storage();
        this.folders = new FolderMoves(storage);
        this.renaming = rename.renaming;
        this.old = rename.old;
        this.now = rename.now;
    }

    public void take(RenamePlanner.Step step) {
        now.reached("renaming: " + Words.of(step));
        switch (step) {
            case MOVE -> move();
            case COPY -> copy();
            case DEPART -> depart();
            case DELETE -> delete();
            case FINISH -> finish();
        }
        sources.catalog().unpin(old.location());
        sources.catalog().unpin(now.location());
    }

    private void move() {
        storage.delete(now.location());
        old.names().mark(new NameFiles.Arrival(renaming, true));
        folders.move(old.location(), now.location());
    }

    /** The log comes last and its newest file first, so that a reader finds the latest version there or none. */
    private void copy() {
        OneWriter.check(storage, old);
        // A purge must know of a copy that is abandoned.
        WhereaboutsStore places = new WhereaboutsStore(sources);
        places.whereabouts().writing(renaming.to(), Holder.Kind.TABLE, Set.of(renaming.from()), Map.of());
        places.save();
        now.state().create();
        now.names().mark(new NameFiles.Arrival(renaming, false));
        Optional<Pin> copied = old.table().map(Checkpoints::pin);
        NavigableMap<String, Long> wanted = folders.filesIn(old.location());
        wanted.keySet().removeAll(LEFT);
        // A data file never changes, so one that an earlier attempt copied can stay.
        folders.filesIn(now.location()).forEach((name, size) -> {
            if (isData(name) && wanted.remove(name, size)) {
                return;
            }
            if (!LEFT.contains(name)) {
                storage.delete(Storage.child(now.location(), name));
            }
        });
        wanted.keySet().parallelStream().filter(name -> !name.startsWith(LOG)).forEach(this::copy);
        now.reached("renaming: copying its log");
        wanted.descendingKeySet().stream().filter(name -> name.startsWith(LOG)).forEachOrdered(this::copy);
        if (!latest(now).equals(copied)) {
            throw writtenMeanwhile();
        }
        now.names().mark(new NameFiles.Arrival(renaming, true));
    }

    private static boolean isData(String name) {
        return !name.startsWith(LOG) && !name.startsWith(STATE);
    }

    private void copy(String name) {
        folders.copy(Storage.child(old.location(), name), Storage.child(now.location(), name));
    }

    /** Where there are no locks, another run may have committed while the files were copied. */
    private void depart() {
        if (!latest(old).equals(latest(now))) {
            throw writtenMeanwhile();
        }
        storage.write(old.names().path(NameFiles.DEPARTED), new byte[0]);
        if (!latest(old).equals(latest(now))) {
            storage.delete(old.names().path(NameFiles.DEPARTED));
            throw writtenMeanwhile();
        }
    }

    private Optional<Pin> latest(Target table) {
        return TableVersion.latest(storage, table.location()).map(Checkpoints::pin);
    }

    private VarveException writtenMeanwhile() {
        return ErrorCode.TABLE_BUSY.failure(
                "another run wrote " + old.name() + " while it was being renamed", "run again");
    }

    /** The log goes first and from its oldest file, so that a reader finds the latest version there or none. */
    private void delete() {
        Path log = new Path(old.location(), TableVersion.LOG);
        folders.filesIn(log).keySet().forEach(name -> storage.delete(Storage.child(log, name)));
        now.reached("renaming: deleting its files");
        Stream.concat(
                        storage.list(old.location()).stream(),
                        storage.list(old.state().path(".")).stream())
                .map(FileStatus::getPath)
                .filter(path -> !path.getName().equals(StateFolder.NAME)
                        && !path.getName().equals(NameFiles.DEPARTED))
                .forEach(storage::delete);
        storage.delete(old.location());
    }

    private void finish() {
        Renaming begun = now.arrival().orElseThrow().renaming();
        now.names().record(begun);
        if (!sources.catalog().warehouse().holds(now.location())) {
            new OwnerFile(storage, now.state().path("owner.json")).write(now.warehouse(), now.name(), true);
        }
        WhereaboutsStore places = new WhereaboutsStore(sources);
        places.whereabouts().rename(begun.from(), begun.to());
        places.save();
        storage.delete(now.names().path(NameFiles.ARRIVING));
    }
}
