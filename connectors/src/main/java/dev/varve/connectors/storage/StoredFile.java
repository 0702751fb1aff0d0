package dev.varve.connectors.storage;

import java.io.Serializable;
import java.net.URI;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** A file as it was listed. */
public record StoredFile(URI uri, long size, long modified) implements Serializable {
    public static StoredFile of(FileStatus status) {
        return new StoredFile(status.getPath().toUri(), status.getLen(), status.getModificationTime());
    }

    public Path path() {
        return new Path(uri);
    }

    public FileStatus status() {
        return new FileStatus(size, false, 1, 0, modified, path());
    }

    @Override
    public String toString() {
        return Storage.display(path());
    }
}
