package dev.varve.runtime.observe.store;

import dev.varve.api.error.ErrorCode;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.PrivateFiles;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.state.Segment;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.fs.Path;

/**
 * A table's {@code _varve} folder. Its files never change: each is written first and then named by a checkpoint, so one
 * that a failed run left behind is never read. They hold people's keys and bad records, so only its owner can enter it.
 */
public final class StateFolder {
    public static final String NAME = "_varve";

    private static final Pattern STATE_FILE = Pattern.compile("state-(\\d+)-[^/]*");
    private static final String OLDEST_KEPT = "oldest-kept";

    /** Where there is no lock, a younger file that no checkpoint names may belong to a run that is still going. */
    private static final Duration GRACE = Duration.ofDays(1);

    private final Storage storage;
    private final Path table;

    public StateFolder(Storage storage, Path table) {
        this.storage = storage;
        this.table = table;
    }

    public Path path(String name) {
        return new Path(new Path(table, NAME), name);
    }

    /** Makes the folder if it is not there, and closes it before anything is put in it. */
    public void create() {
        storage.at(table, files -> files.mkdirs(path(".")));
        if (isPrivate()) {
            new PrivateFiles(storage).closeOrRefuse(path("."));
        }
    }

    /** Closes it to all but its owner. That of a view stays open, since those who query the view need its text. */
    public void close() {
        if (isPrivate()) {
            new PrivateFiles(storage).close(path("."));
        }
    }

    private boolean isPrivate() {
        return !Storage.isObjectStore(table) && !StoredView.isIn(storage, table);
    }

    /** Whether this user is shut out of it. A local file system then says of each file only that it is not there. */
    public boolean isAnothers() {
        return new PrivateFiles(storage).isAnothers(path("."));
    }

    void refuseAnothers() {
        if (isAnothers()) {
            throw ErrorCode.BAD_SETUP.failure(
                    "this user may not read " + Storage.display(path(".")) + ", which holds the table's state",
                    "run it as the account that owns the table");
        }
    }

    /** Returns the name of the file, which the commit of {@code version} is to name. */
    public String write(long version, Object state) {
        String name = "state-" + version + "-" + UUID.randomUUID() + ".json.gz";
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(bytes)) {
            out.write(Json.bytes(state));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        storage.write(path(name), bytes.toByteArray());
        return name;
    }

    /** Nothing, if the file is lost or damaged. Throws if this user may not read it. */
    public <T> Optional<T> read(String name, Class<T> type) {
        if (!name.isEmpty()) {
            refuseAnothers();
        }

        if (name.isEmpty() || storage.status(path(name)).isEmpty()) {
            return Optional.empty();
        }
        byte[] bytes = storage.read(path(name));
        try (InputStream in = new GZIPInputStream(new ByteArrayInputStream(bytes))) {
            return Json.read(in.readAllBytes(), type);
        } catch (IOException e) {
            return Optional.empty();
        }
    }

    /**
     * Deletes the partial states that are superseded, and the state files that no version in the log can name.
     *
     * @param superseded partial states that the last checkpoint named
     * @param named those that the new one names
     */
    public void tidy(Collection<String> superseded, Collection<String> named) {
        List<String> entries = storage.names(new Path(table, NAME));
        long earliest = TableVersion.earliest(storage, table);
        // A failed run may have left a state file for a version that someone else then committed, so keep one more.
        List<Long> before = entries.stream()
                .map(StateFolder::version)
                .filter(version -> version >= 0 && version <= earliest)
                .distinct()
                .sorted(Comparator.reverseOrder())
                .limit(2)
                .toList();
        long oldestNamed = before.size() < 2 ? 0 : before.get(1);
        for (String name : entries) {
            boolean dead = name.startsWith(Segment.PREFIX)
                    ? !named.contains(name) && (superseded.contains(name) || isAbandoned(name))
                    : version(name) >= 0 && version(name) < oldestNamed;
            if (dead) {
                storage.delete(path(name));
            }
        }
    }

    private boolean isAbandoned(String partials) {
        return Storage.isLocal(table)
                || storage.status(path(partials))
                        .filter(entry -> entry.getModificationTime() < System.currentTimeMillis() - GRACE.toMillis())
                        .isPresent();
    }

    public static boolean isStateFile(String name) {
        return STATE_FILE.matcher(name).matches();
    }

    /** The oldest version that the last clearing left whole. It only says where the next begins, so it may be lost. */
    public OptionalLong oldestKept() {
        if (isAnothers() || storage.status(path(OLDEST_KEPT)).isEmpty()) {
            return OptionalLong.empty();
        }
        return Json.read(storage.read(path(OLDEST_KEPT)), Long.class).stream()
                .mapToLong(Long::longValue)
                .findFirst();
    }

    public void noteOldestKept(long version) {
        storage.write(path(OLDEST_KEPT), Json.bytes(version));
    }

    private static long version(String entry) {
        Matcher name = STATE_FILE.matcher(entry);
        return name.matches() ? Long.parseLong(name.group(1)) : -1;
    }
}
