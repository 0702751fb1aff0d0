package dev.varve.jobs.launch;

import com.google.common.base.Splitter;
import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Finds the files that spark-submit was given with {@code --files}. */
public final class ShippedFiles {
    private static final List<String> SETTINGS = List.of("spark.files", "spark.yarn.dist.files");

    private ShippedFiles() {}

    /**
     * Where to read a name from. In cluster mode a shipped file lies in the working folder, which need not be on Hadoop's default
     * file system; in client mode it stays where it was.
     */
    public static String locate(String name) {
        return all().filter(uri -> name.equals(nameOf(uri)))
                .findFirst()
                .map(uri -> new File(name).isFile()
                        ? new File(name).toURI()
                        : URI.create(uri.toString().replaceFirst("#.*", "")))
                .map(uri -> new Path(uri).toString())
                .orElse(name);
    }

    public static boolean exist() {
        return all().findAny().isPresent();
    }

    /**
     * Where to read the shipped files that a path with stars means, by their names. Those are the ones that came from such
     * a path or, where Spark no longer tells, the one that has that very name.
     */
    public static SortedMap<String, String> matching(String pattern) {
        String path = pattern.replaceFirst("^(\\.\\.?/)+", "");
        List<URI> found =
                all().filter(uri -> endsWith("/" + uri.getPath(), path)).toList();
        if (found.isEmpty()) {
            String name = path.substring(path.lastIndexOf('/') + 1);
            // A name with a star would take in the files of other folders too.
            found = all().filter(uri -> nameOf(uri).equals(name)).toList();
        }
        SortedMap<String, String> files = new TreeMap<>();
        found.forEach(uri -> files.put(nameOf(uri), locate(nameOf(uri))));
        return files;
    }

    private static boolean endsWith(String path, String pattern) {
        return path.matches("(?s).*/" + ("\\Q" + pattern + "\\E").replace("*", "\\E[^/]*\\Q"));
    }

    private static Stream<URI> all() {
        return SETTINGS.stream()
                .flatMap(setting -> Splitter.on(',').omitEmptyStrings().splitToStream(System.getProperty(setting, "")))
                .map(URI::create);
    }

    private static String nameOf(URI uri) {
        return Objects.requireNonNullElseGet(uri.getFragment(), () -> new Path(uri).getName());
    }
}
