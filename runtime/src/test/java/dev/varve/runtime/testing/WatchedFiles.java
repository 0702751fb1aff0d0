package dev.varve.runtime.testing;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import java.io.IOException;
import java.net.URI;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;

/** The local file system under the scheme {@code watched}, which notes the size of each Parquet data file that is opened. */
public final class WatchedFiles extends RawLocalFileSystem {
    private static final Map<String, Long> OPENED = new ConcurrentHashMap<>();

    private static final Multiset<String> OPENINGS = ConcurrentHashMultiset.create();

    /** How often the files in a folder have ever been opened. */
    public static long openings(java.nio.file.Path folder) {
        return OPENINGS.stream()
                .filter(file -> file.startsWith(folder.toString()))
                .count();
    }

    /** The files in a folder that were opened since this was last asked. */
    public static Map<String, Long> takeOpened(java.nio.file.Path folder) {
        Map<String, Long> opened = new TreeMap<>(OPENED);
        opened.keySet().removeIf(file -> !file.startsWith(folder.toString()));
        OPENED.keySet().removeAll(opened.keySet());
        return opened;
    }

    @Override
    public URI getUri() {
        return URI.create("watched:///");
    }

    @Override
    public String getScheme() {
        return "watched";
    }

    @Override
    public FSDataInputStream open(Path file, int bufferSize) throws IOException {
        if (file.getName().matches("part-.*\\.parquet")) {
            OPENINGS.add(file.toUri().getPath());
            OPENED.put(file.toUri().getPath(), getFileStatus(file).getLen());
        }
        return super.open(file, bufferSize);
    }
}
