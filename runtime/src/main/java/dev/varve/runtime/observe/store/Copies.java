package dev.varve.runtime.observe.store;

import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.delta.TableCopy;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** In a diff, the copies that stand in for the tables which have work. Each is made when its table is first looked for. */
final class Copies {
    /** Of a state folder's entries, these decide no row. A copy's lock is its own. */
    private static final Set<String> LEFT_OUT = Set.of("lock", "bad-records");

    private final Storage storage;
    private final Path scratch;
    private final Set<Path> folders;
    private final List<ShardPattern> datedNames;
    private final Function<Path, Optional<TableVersion>> pin;
    private final Map<Path, Path> byOriginal = new ConcurrentHashMap<>();
    private final Set<String> names = new ConcurrentSkipListSet<>();
    private final Map<Path, Path> originals = new ConcurrentHashMap<>();

    Copies(
            Storage storage,
            Path scratch,
            Set<Path> folders,
            List<String> datedNames,
            Function<Path, Optional<TableVersion>> pin) {
        this.storage = storage;
        this.scratch = scratch;
        this.folders = folders;
        this.datedNames = datedNames.stream().map(ShardPattern::of).toList();
        this.pin = pin;
    }

    /** The folder of a table's copy, if it is to have one, and else its own. */
    Path locate(String table, Path own) {
        boolean copied = folders.contains(own) || datedNames.stream().anyMatch(name -> name.matches(table));
        if (!copied) {
            return own;
        }
        names.add(table);
        return byOriginal.computeIfAbsent(own, this::copy);
    }

    /** The tables of a dated name that have been looked for. */
    List<String> daysOf(String dated) {
        return names.stream().filter(ShardPattern.of(dated)::matches).toList();
    }

    /** The folder of which one is a copy, or else itself. */
    Path original(Path folder) {
        return originals.getOrDefault(folder, folder);
    }

    private Path copy(Path own) {
        Path copy = new Path(scratch, Fingerprint.of(Stream.of(own)));
        StateFolder state = new StateFolder(storage, own);
        state.refuseAnothers();
        pin.apply(own).ifPresent(table -> TableCopy.make(storage, table, copy));
        Path states = new StateFolder(storage, copy).path(".");
        storage.at(states, files -> files.mkdirs(states));
        storage.list(state.path(".")).stream()
                .filter(entry -> !LEFT_OUT.contains(entry.getPath().getName()))
                .forEach(entry -> TableCopy.copy(storage, entry, states));
        originals.put(copy, own);
        return copy;
    }
}
