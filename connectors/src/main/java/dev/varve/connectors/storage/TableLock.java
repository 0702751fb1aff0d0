package dev.varve.connectors.storage;

import dev.varve.api.error.ErrorCode;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.Path;
import org.jspecify.annotations.Nullable;

/**
 * The sole right to write a table on a local file system, where Delta's own commits are not safe between processes.
 * It is an operating-system lock, so it dies with its process. Elsewhere it is nothing, and Delta's commit decides.
 */
public final class TableLock implements AutoCloseable {
    private static final Duration PAUSE = Duration.ofMillis(100);
    /** Closing any channel to a file drops the whole process's lock on it, so only one is ever opened. */
    private static final Set<java.nio.file.Path> HELD = ConcurrentHashMap.newKeySet();

    private final java.nio.file.@Nullable Path file;
    private final @Nullable FileChannel channel;

    private TableLock(java.nio.file.@Nullable Path file, @Nullable FileChannel channel) {
        this.file = file;
        this.channel = channel;
    }

    public static TableLock take(Path table, String name, Duration patience) {
        return hold(table, name, patience);
    }

    /** The same on a {@link Scratch}, which it shows to be in use. It does not wait. */
    static TableLock ofScratch(Path folder) {
        return hold(folder, folder.getName(), Duration.ZERO);
    }

    private static TableLock hold(Path table, String name, Duration patience) {
        if (!Storage.isLocal(table)) {
            return new TableLock(null, null);
        }
        try {
            java.nio.file.Path file = Files.createDirectories(
                            Paths.get(table.toUri().getPath(), "_varve"))
                    .toRealPath()
                    .resolve("lock");
            for (Duration left = patience; !left.isNegative(); left = left.minus(PAUSE)) {
                FileChannel channel = tryLock(file);
                if (channel != null) {
                    return new TableLock(file, channel);
                }
                Thread.sleep(PAUSE.toMillis());
            }
        } catch (IOException e) {
            throw new UncheckedIOException("cannot write in " + Storage.display(table) + ": " + e, e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        throw ErrorCode.TABLE_BUSY.failure("another run is writing " + name, "run again when it has finished");
    }

    private static @Nullable FileChannel tryLock(java.nio.file.Path file) throws IOException {
        if (!HELD.add(file)) {
            return null;
        }
        FileChannel channel = null;
        FileLock lock = null;
        try {
            channel = FileChannel.open(file, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
            lock = channel.tryLock();
            return lock == null ? null : channel;
        } finally {
            if (lock == null) {
                new TableLock(file, channel).close();
            }
        }
    }

    @Override
    public void close() {
        try {
            if (channel != null) {
                channel.close();
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            if (file != null) {
                HELD.remove(file);
            }
        }
    }
}
