package dev.varve.connectors.delta;

import dev.varve.connectors.storage.Storage;
import io.delta.storage.HDFSLogStore;
import java.io.IOException;
import java.util.Iterator;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * Delta's own store for local tables, with a listing that looks only at the entries that are asked for. Delta's looks at every
 * entry of the log to find the last few, so each read and commit would take longer as the table ages.
 */
public final class LocalLogStore extends HDFSLogStore {
    public LocalLogStore(Configuration configuration) {
        super(configuration);
    }

    @Override
    public Iterator<FileStatus> listFrom(Path first, Configuration configuration) throws IOException {
        Storage storage = new Storage(configuration);
        Path log = first.getParent();
        List<String> names = storage.names(log);
        if (names.isEmpty()) {
            return super.listFrom(first, configuration);
        }
        return names.stream()
                .filter(name -> name.compareTo(first.getName()) >= 0)
                .flatMap(name -> storage.status(Storage.child(log, name)).stream())
                .toList()
                .iterator();
    }
}
