package dev.varve.runtime.observe.store;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Named;
import dev.varve.connectors.storage.PrivateFiles;
import dev.varve.connectors.storage.SmallFiles;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.FormerNames;
import dev.varve.planner.job.Labels;
import dev.varve.planner.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/**
 * A view, as its folder holds it. It has no Delta log, so that no other reader takes it for an empty table.
 *
 * @param query with its variables bound
 * @param reads for each name in the query, the source that it means from any folder
 * @param zone that the query is read in
 * @param columns as they were when it was stored, in the JSON of Spark's schemas
 * @param formerStamp its stamp from before a table that it reads was renamed
 */
public record StoredView(
        int format,
        String query,
        List<Named<String>> reads,
        String zone,
        Labels labels,
        String columns,
        Optional<String> formerStamp) {
    public static final String KIND = "view";

    private static final String FILE = "view.json";

    /** Nothing, if there is no view in the folder. */
    public static Optional<StoredView> in(Storage storage, Path folder) {
        Path file = new StateFolder(storage, folder).path(FILE);
        if (!isIn(storage, folder)) {
            return Optional.empty();
        }
        StoredView view = Json.read(storage.read(file), StoredView.class)
                .filter(read -> read.format() > 0)
                .orElseThrow(() -> ErrorCode.BAD_DATA.failure(
                        Storage.display(file) + " is damaged", "delete it, and run the view's job"));
        if (view.format() > Checkpoint.FORMAT) {
            throw ErrorCode.UNSUPPORTED_VERSION.failure(
                    Storage.display(folder) + " was written by a later Varve", "upgrade Varve");
        }
        return Optional.of(view);
    }

    public static boolean isIn(Storage storage, Path folder) {
        StateFolder state = new StateFolder(storage, folder);
        return !state.isAnothers() && storage.status(state.path(FILE)).isPresent();
    }

    /** What a run did to a view. It is stored beside the view, so its names are part of the stored format. */
    public record Change(Optional<StoredView> before, StoredView after) {
        public static Optional<Change> of(Storage storage, Path folder, String run) {
            Path file = fileOf(storage, folder, run);
            return storage.status(file).flatMap(found -> Json.read(storage.read(file), Change.class));
        }

        private static Path fileOf(Storage storage, Path folder, String run) {
            return new StateFolder(storage, folder).path("view-" + run + ".json");
        }
    }

    /** No reader sees half of it. The caller holds the folder's lock. */
    public void writeTo(Storage storage, Path folder, String run) {
        SmallFiles.replace(
                storage, Change.fileOf(storage, folder, run), Json.bytes(new Change(in(storage, folder), this)));
        StateFolder state = new StateFolder(storage, folder);
        Path file = state.path(FILE);
        Path draft = Storage.isObjectStore(file) ? file : state.path(FILE + ".new");
        new PrivateFiles(storage).open(file.getParent());
        storage.write(draft, Json.bytes(this));
        // HDFS does not rename onto a file.
        if (!draft.equals(file) && !storage.at(file, files -> files.rename(draft, file))) {
            storage.delete(file);
            storage.rename(draft, file);
        }
    }

    public StoredView with(StructType schema) {
        return new StoredView(format, query, reads, zone, labels, schema.json(), formerStamp);
    }

    public StructType schema() {
        return (StructType) DataType.fromJson(columns);
    }

    public List<String> sources() {
        return reads.stream().map(Named::value).toList();
    }

    public String meaning(String name) {
        return reads.stream()
                .filter(read -> read.name().equals(name))
                .findFirst()
                .map(Named::value)
                .orElse(name);
    }

    /** A fingerprint of all that decides its rows, its sources aside. */
    public String stamp() {
        return formerStamp.orElseGet(this::text);
    }

    /** A fingerprint of the same as it is spelled now. */
    public String text() {
        return Fingerprint.of(Stream.concat(Stream.of(query, zone), sources().stream()));
    }

    /** This view, with the stamp of the stored one if the two differ at most in the names that their tables have had. */
    public StoredView after(StoredView stored, FormerNames names) {
        boolean same = text().equals(stored.text())
                || (zone.equals(stored.zone)
                        && names.rewritings(sources())
                                .anyMatch(former -> former.apply(query).equals(stored.query)
                                        && sources().stream()
                                                .map(former)
                                                .toList()
                                                .equals(stored.sources())));
        Optional<String> kept = Optional.of(stored.stamp()).filter(stamp -> same && !stamp.equals(text()));
        return new StoredView(format, query, reads, zone, labels, columns, kept);
    }
}
