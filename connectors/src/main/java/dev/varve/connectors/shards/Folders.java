package dev.varve.connectors.shards;

import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.LocatedFileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RemoteIterator;

/**
 * Lists the folders below one root, each once. An object store answers one call with a thousand files from any number of
 * folders, so there one flat listing stands in for a call for each folder.
 */
final class Folders {

    private static final int FILES_PER_CALL = 1000;

    private final Storage storage;
    private final Map<Path, List<FileStatus>> listed = new HashMap<>();

    Folders(Storage storage) {
        this.storage = storage;
    }

    /** A folder's entries by name. */
    List<FileStatus> list(Path folder) {
        return listed.computeIfAbsent(folder, storage::list);
    }

    Optional<FileStatus> entry(Path folder, String name) {
        Path path = Storage.child(folder, name);
        return listed.containsKey(folder)
                ? list(folder).stream()
                        .filter(entry -> entry.getPath().equals(path))
                        .findFirst()
                : storage.status(path);
    }

    boolean isDeltaTable(FileStatus entry) {
        return entry.isDirectory()
                && list(entry.getPath()).stream()
                        .anyMatch(child -> child.getPath().getName().equals(TableVersion.LOG));
    }

    /**
     * Says that all below some of a folder's own folders is about to be listed. The flat listing is given up once the files of
     * other folders have cost more calls than it can save.
     */
    void expect(Path parent, Set<Path> wanted) {
        if (!Storage.isObjectStore(parent) || listed.keySet().containsAll(wanted)) {
            return;
        }
        Map<Path, Map<String, FileStatus>> tree = new HashMap<>();
        wanted.forEach(folder -> tree.put(folder, new TreeMap<>()));
        long unwanted = storage.at(parent, files -> {
            long left = (long) wanted.size() * FILES_PER_CALL;
            for (RemoteIterator<LocatedFileStatus> all = files.listFiles(parent, true); left > 0 && all.hasNext(); ) {
                left -= place(all.next(), parent, tree) ? 0 : 1;
            }
            return left;
        });
        if (unwanted > 0) {
            tree.forEach((folder, entries) -> listed.putIfAbsent(folder, List.copyOf(entries.values())));
        }
    }

    /** Puts an entry in its folder, and the folders above it in theirs, if it lies below one that is in the tree. */
    private static boolean place(FileStatus entry, Path root, Map<Path, Map<String, FileStatus>> tree) {
        Path folder = entry.getPath().getParent();
        if (!tree.containsKey(folder)
                && (folder.depth() <= root.depth() || !place(new FileStatus(0, true, 1, 0, 0, folder), root, tree))) {
            return false;
        }
        tree.computeIfAbsent(folder, unused -> new TreeMap<>())
                .put(entry.getPath().getName(), entry);
        return true;
    }
}
