package dev.varve.connectors.storage;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.MoreLists;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.fs.Path;

/**
 * A private folder that does not outlast its process. On the local file system that holds even if the process is killed. What
 * is left all the same, as after a power cut or by a cluster's driver, goes when the next such folder is made beside it.
 */
public final class Scratch implements AutoCloseable {
    private static final String PREFIX = "varve-scratch-";
    private static final Pattern NAME = Pattern.compile(PREFIX + "(\\d{1,18})-[-0-9a-f]{36}");

    /** The longest that a local folder can be without its lock. */
    private static final Duration UNLOCKED = Duration.ofMinutes(1);

    /** Without locks, only its age tells that a folder is no longer used. */
    private static final Duration ABANDONED = Duration.ofDays(1);

    /** Its input ends when this process does, in whatever way. */
    private static final String REMOVE_AT_END = "trap '' HUP INT TERM; read -r line; rm -rf -- \"$0\"";

    private final Storage storage;
    private final Path folder;
    private final Optional<Process> remover;
    private final TableLock lock;

    public Scratch(Storage storage, Path parent) {
        sweep(storage, parent, ABANDONED);
        this.storage = storage;
        this.folder = new Path(parent, PREFIX + System.currentTimeMillis() + "-" + UUID.randomUUID());
        this.remover = Storage.isLocal(folder) ? startRemover(folder) : Optional.empty();
        storage.at(folder, files -> files.mkdirs(folder) && files.deleteOnExit(folder));
        new PrivateFiles(storage).closeOrRefuse(folder);
        this.lock = TableLock.ofScratch(folder);
    }

    /** Whether a path lies in such a folder. */
    public static boolean holds(Path path) {
        return NAME.matcher(path.toString()).find();
    }

    public Path folder() {
        return folder;
    }

    /** In a session of its own, where the system can give it one, it also outlives a signal to the whole group of processes. */
    private static Optional<Process> startRemover(Path folder) {
        List<String> shell = List.of("sh", "-c", REMOVE_AT_END, Storage.display(folder));
        return start(MoreLists.prepend("setsid", shell)).or(() -> start(shell));
    }

    private static Optional<Process> start(List<String> command) {
        try {
            return Optional.of(new ProcessBuilder(command)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.DISCARD)
                    .start());
        } catch (IOException noSuchProgram) {
            return Optional.empty();
        }
    }

    /** Deletes this user's folders whose processes have ended. Where there are no locks, those are the ones older than {@code age}. */
    public static void sweep(Storage storage, Path parent, Duration age) {
        Instant before = Instant.now().minus(Storage.isLocal(parent) ? UNLOCKED : age);
        for (String name : namesIn(storage, parent)) {
            Matcher own = NAME.matcher(name);
            if (own.matches() && Long.parseLong(own.group(1)) <= before.toEpochMilli()) {
                deleteUnlessHeld(storage, new Path(parent, name));
            }
        }
    }

    /** Hadoop would fail on whatever else a temporary folder holds, such as a name with a colon. */
    private static List<String> namesIn(Storage storage, Path parent) {
        return Storage.isLocal(parent)
                ? List.of(Objects.requireNonNullElse(
                        Storage.local(parent).toFile().list(), new String[0]))
                : storage.list(parent).stream()
                        .map(entry -> entry.getPath().getName())
                        .toList();
    }

    private static void deleteUnlessHeld(Storage storage, Path folder) {
        if (!storage.mayRead(folder) || (Storage.isLocal(folder) && Files.isSymbolicLink(Storage.local(folder)))) {
            return;
        }
        try (TableLock held = TableLock.ofScratch(folder)) {
            storage.delete(folder);
        } catch (VarveException | UncheckedIOException inUse) {
            // It is another process's, or another account's.
        }
    }

    @Override
    public void close() {
        lock.close();
        storage.delete(folder);
        storage.at(folder, files -> {
            if (remover.isPresent()) {
                remover.get().getOutputStream().close();
            }
            return files.cancelDeleteOnExit(folder);
        });
    }
}
