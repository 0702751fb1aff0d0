package dev.varve.jobs.launch;

import com.google.common.base.Splitter;
import java.io.File;
import java.net.URI;
import java.util.List;
import java.util.Objects;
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
        return SETTINGS.stream()
                .flatMap(setting -> Splitter.on(',').omitEmptyStrings().splitToStream(System.getProperty(setting, "")))
                .map(URI::create)
                .filter(uri ->
                        name.equals(Objects.requireNonNullElseGet(uri.getFragment(), () -> new Path(uri).getName())))
                .findFirst()
                .map(uri -> new File(name).isFile()
                        ? new File(name).toURI()
                        : URI.create(uri.toString().replaceFirst("#.*", "")))
                .map(uri -> new Path(uri).toString())
                .orElse(name);
    }
}
