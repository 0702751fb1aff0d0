package dev.varve.runtime.observe.upkeep;

import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Superseded;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** All that a table holds beside its latest version, as it was listed for a purge. */
public final class OlderCopies implements Binding {

    /** In a table's state folder, tells the purges of other jobs that what they built on it has older copies too. */
    public static final String MARK = "purged";

    private final Target target;
    public final Superseded superseded;
    public final List<Path> states;
    public final Optional<RecipeState> nextState;
    private final boolean due;

    public OlderCopies(Target target) {
        Storage storage = target.storage();
        this.target = target;
        TableVersion table = target.table().orElseThrow();
        this.superseded = Superseded.in(storage, table);
        Checkpoint made = target.made();
        Optional<RecipeState> state = made.result()
                .filter(result -> !made.kind().equals("sql"))
                .flatMap(result -> target.state().read(made.state(), RecipeState.class));
        this.nextState = state.filter(stored -> stored.keyIndex().isPresent()).map(OlderCopies::withoutKeyIndex);
        Set<String> segments = nextState
                .or(() -> state)
                .map(kept -> kept.segmentBytes().keySet())
                .orElse(Set.of());
        this.states = storage.list(target.state().path(".")).stream()
                .map(FileStatus::getPath)
                .filter(path -> path.getName().matches("state-.*|dropped-.*|bad-records")
                        || path.getName().startsWith(Segment.PREFIX))
                .filter(path -> (nextState.isPresent() || !path.getName().equals(made.state()))
                        && !segments.contains(path.getName()))
                .toList();
        this.due = !superseded.isEmpty(storage)
                || !states.isEmpty()
                || !withDeletionVectors(target).isEmpty()
                || !withLiveNames(made).equals(made);
    }

    /** The index of a lookup's keys only grows, and so has the hashes of keys that are gone. The next refresh makes it again. */
    private static RecipeState withoutKeyIndex(RecipeState state) {
        Map<String, Long> sizes = new TreeMap<>(state.segmentBytes());
        state.keyIndex().orElse(List.of()).forEach(part -> sizes.remove(part.folder()));
        return new RecipeState(
                state.index(),
                state.values(),
                state.segments(),
                sizes,
                state.segmentFormat(),
                Optional.empty(),
                state.keysChecked(),
                state.touches());
    }

    /** Rows that a deletion vector hides are still in their file. */
    public static List<DataFile> withDeletionVectors(Target target) {
        return target.files().stream().filter(file -> file.deletions() != null).toList();
    }

    /** A pivot remembers the name of each value that it ever had a column for. */
    public Checkpoint withLiveNames(Checkpoint made) {
        List<String> columns = List.of(superseded.table().schema().fieldNames());
        return made.naming(target.facts().names().stream()
                .filter(given -> columns.contains(given.name()))
                .toList());
    }

    public Target target() {
        return target;
    }

    public boolean isDue() {
        return due;
    }

    /** What goes. */
    public String describe() {
        long latest = superseded.table().version();
        long oldest = superseded.oldest();
        boolean badRecords = states.stream().anyMatch(path -> path.getName().equals("bad-records"));
        return Words.count(superseded.data().size(), "superseded file") + " of "
                + Words.bytes(
                        superseded.data().stream().mapToLong(StoredFile::size).sum()) + ", "
                + Words.count(states.size() - (badRecords ? 1 : 0), "stored state")
                + (badRecords ? ", its bad records" : "")
                + ", and time travel to " + (oldest == latest ? "version " : "versions " + oldest + " to ") + latest;
    }
}
