package dev.varve.runtime.run;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.storage.Storage;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.CommitNote;
import dev.varve.runtime.state.Json;
import dev.varve.runtime.state.StateFolder;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** The table that a step writes, at the version that the run has pinned. */
public final class Target {
    private final Workspace workspace;
    private final String name;
    private final Path location;
    /** The state file of this run's last commit. */
    private Optional<String> committed = Optional.empty();

    Target(Workspace workspace, String name, Path location) {
        this.workspace = workspace;
        this.name = name;
        this.location = location;
    }

    public String name() {
        return name;
    }

    public Path location() {
        return location;
    }

    public Optional<TableVersion> table() {
        return workspace.pin(location);
    }

    public Optional<Checkpoint> checkpoint() {
        return table().flatMap(Checkpoint::of);
    }

    public List<DataFile> files() {
        return table().map(TableVersion::files).orElse(List.of());
    }

    public Dataset<Row> read(List<DataFile> files) {
        return DeltaTables.read(workspace.spark(), table().orElseThrow(), files);
    }

    public StateFolder state() {
        return new StateFolder(workspace.storage(), location);
    }

    public void reached(String stage) {
        workspace.reached(name, stage);
    }

    public boolean allowsLoss() {
        return workspace.options().get(Keys.ALLOW_LOSS).contains(name);
    }

    /** The checkpoint, for work that needs the table to have been made. */
    public Checkpoint made() {
        return checkpoint()
                .orElseThrow(() -> new VarveException(
                        ErrorCode.UNKNOWN_SOURCE, "Varve has not made " + name + " yet", "run the job first"));
    }

    /** The table's own CHECK constraints, which Delta does not apply to files that it did not write. */
    public List<String> constraints() {
        return table().stream()
                .flatMap(table -> table.properties().entrySet().stream())
                .filter(property -> property.getKey().startsWith("delta.constraints."))
                .map(Map.Entry::getValue)
                .toList();
    }

    /** Refuses to overwrite rows that cannot be recomputed, unless the user has allowed it. */
    public void guard(String kind) {
        Optional<Checkpoint> checkpoint = checkpoint();
        if (table().isPresent() && checkpoint.isEmpty()) {
            refuseLoss(name + " is a table that Varve did not make");
        }
        if (checkpoint
                .filter(made -> made.isPrimary() && !made.kind().equals(kind))
                .isPresent()) {
            refuseLoss(name + " holds " + (checkpoint.get().kind().equals(Checkpoint.MIGRATE) ? "migrated" : "appended")
                    + " rows, which may be the only copy");
        }
        if (table().isEmpty()
                && workspace.storage().status(state().path(".")).isEmpty()
                && !workspace.storage().list(location).isEmpty()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    Storage.display(location) + " has files, and is no Delta table",
                    "choose another name, or move them away");
        }
    }

    public void refuseLoss(String problem) {
        if (!allowsLoss()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    problem,
                    "choose another name; or, to overwrite it, give --allow-loss " + name);
        }
    }

    /** What someone else did to the rows since the checkpoint, if anything. Compaction is nothing. */
    public Optional<String> foreignWrites() {
        Optional<Checkpoint> checkpoint = checkpoint();
        if (checkpoint.isEmpty() || checkpoint.get().describes(table().orElseThrow())) {
            return Optional.empty();
        }
        String operations = Changes.since(
                        workspace.spark(),
                        table().orElseThrow(),
                        checkpoint.get().version())
                .map(changes -> changes.commits().stream()
                        .map(Changes.Change::operation)
                        .distinct()
                        .collect(Collectors.joining(", ")))
                .orElse("the log no longer says how");
        return operations.isEmpty()
                ? Optional.empty()
                : Optional.of("someone else wrote to " + name + " (" + operations + ")");
    }

    public TableWrite begin(StructType schema, List<String> partitionColumns) {
        if (committed.isPresent() && !committed.equals(checkpoint().map(Checkpoint::state))) {
            throw new VarveException(
                    ErrorCode.TABLE_BUSY,
                    "another run wrote " + name + " between two of this run's commits",
                    "run again");
        }
        return new TableWrite(workspace.spark(), location, table(), schema, partitionColumns);
    }

    /** Makes the checkpoint of a commit from its version, its files' fingerprint and its state file. */
    public interface Sealer {
        Checkpoint seal(long version, String files, String state);
    }

    /** Commits rows and checkpoint together. */
    public void commit(
            TableWrite write,
            List<DataFile> added,
            List<DataFile> removed,
            Object state,
            Optional<Days> replaced,
            Sealer sealer) {
        Set<DataFile> live = new HashSet<>(files());
        removed.forEach(live::remove);
        live.addAll(added);
        Checkpoint checkpoint =
                sealer.seal(write.nextVersion(), DataFile.fingerprint(live), state().write(write.nextVersion(), state));
        reached("committing");
        write.commit(
                added,
                removed,
                Map.of(Checkpoint.PROPERTY, Json.write(checkpoint)),
                Json.write(new CommitNote(workspace.id(), replaced)));
        workspace.unpin(location);
        committed = Optional.of(checkpoint.state());
        reached("committed");
    }

    /** Deletes files that were written and will not be committed. */
    public void discard(List<DataFile> files) {
        files.forEach(file -> workspace.storage().delete(file.in(location).path()));
    }
}
