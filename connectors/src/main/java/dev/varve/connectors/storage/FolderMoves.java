package dev.varve.connectors.storage;

import dev.varve.api.error.ErrorCode;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** Moves a folder: in one step where the storage can, and else file by file. */
public record FolderMoves(Storage storage) {
    /** Whether nobody could see a move between two places half done. Other stores copy and delete, whatever they call it. */
    public boolean areAtomic(Path from, Path to) {
        if (!Storage.isLocal(from) || !Storage.isLocal(to)) {
            return "hdfs".equals(from.toUri().getScheme())
                    && from.toUri().resolve("/").equals(to.toUri().resolve("/"));
        }
        return storage.at(from, files -> storeOf(from.getParent()).equals(storeOf(to.getParent())));
    }

    private static FileStore storeOf(Path folder) throws IOException {
        return Files.exists(Storage.local(folder))
                ? Files.getFileStore(Storage.local(folder))
                : storeOf(folder.getParent());
    }

    /** There must be nothing at {@code to}. */
    public void move(Path from, Path to) {
        storage.at(to, files -> files.mkdirs(to.getParent()));
        if (Storage.isLocal(from)) {
            // Hadoop would fall back on a copy.
            storage.at(
                    from, files -> Files.move(Storage.local(from), Storage.local(to), StandardCopyOption.ATOMIC_MOVE));
        } else {
            storage.rename(from, to);
        }
    }

    /** The size of each file below a folder, by its path from there. */
    public NavigableMap<String, Long> filesIn(Path folder) {
        NavigableMap<String, Long> found = new TreeMap<>();
        for (FileStatus entry : storage.list(folder)) {
            String name = entry.getPath().getName();
            if (entry.isDirectory()) {
                filesIn(entry.getPath()).forEach((path, size) -> found.put(name + "/" + path, size));
            } else {
                found.put(name, entry.getLen());
            }
        }
        return found;
    }

    /** Throws unless the copy has the file's size. */
    public void copy(Path from, Path to) {
        long copied = storage.at(from, source -> {
            try (InputStream in = source.open(from);
                    OutputStream out = to.getFileSystem(storage.configuration()).create(to, true)) {
                return in.transferTo(out);
            }
        });
        if (storage.status(to).filter(copy -> copy.getLen() == copied).isEmpty()) {
            throw ErrorCode.RUN_FAILED.failure(
                    "the copy of " + Storage.display(from) + " is not whole", "check the storage, and run again");
        }
    }
}
