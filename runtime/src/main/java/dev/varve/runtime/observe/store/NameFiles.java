package dev.varve.runtime.observe.store;

import dev.varve.api.spi.MoreLists;
import dev.varve.connectors.storage.SmallFiles;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.Renaming;
import java.util.List;
import java.util.Optional;
import org.apache.hadoop.fs.Path;

/** What a table's state folder says of its names: those that it has had, and how far a rename has got. */
public record NameFiles(Storage storage, Path table) {
    public static final String ARRIVING = "arriving.json";
    public static final String DEPARTED = "departed";
    private static final String NAMES = "names.json";

    /** The names of these two are part of the stored format. */
    record Names(List<Renaming> renamings) {}

    /** {@code whole} says that all of the table is there. */
    public record Arrival(Renaming renaming, boolean whole) {}

    /** Oldest first. None, for anyone but the table's owner. */
    public List<Renaming> renamings() {
        return read(NAMES, Names.class).map(Names::renamings).orElse(List.of());
    }

    /** It may be one that was to take this folder elsewhere, and was killed before it had. */
    public Optional<Arrival> arrival() {
        return read(ARRIVING, Arrival.class);
    }

    public boolean hasDeparted() {
        return has(DEPARTED);
    }

    public void mark(Arrival arrival) {
        SmallFiles.replace(storage, path(ARRIVING), Json.bytes(arrival));
    }

    /** Doing so again changes nothing. */
    public void record(Renaming renaming) {
        if (!renamings().contains(renaming)) {
            SmallFiles.replace(storage, path(NAMES), Json.bytes(new Names(MoreLists.append(renamings(), renaming))));
        }
    }

    public Path path(String name) {
        return new StateFolder(storage, table).path(name);
    }

    private boolean has(String name) {
        return !new StateFolder(storage, table).isAnothers()
                && storage.status(path(name)).isPresent();
    }

    private <T> Optional<T> read(String name, Class<T> type) {
        return has(name) ? Json.read(storage.read(path(name)), type) : Optional.empty();
    }
}
