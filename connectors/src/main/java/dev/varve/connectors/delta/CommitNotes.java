package dev.varve.connectors.delta;

import dev.varve.connectors.storage.Storage;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.CommitInfo;
import org.apache.spark.sql.delta.actions.FileAction;
import scala.jdk.javaapi.OptionConverters;

/** Reads the user metadata of a table's commits, without Spark. */
public final class CommitNotes {
    private CommitNotes() {}

    /**
     * What one commit says of itself.
     *
     * @param note its user metadata, or empty text
     * @param changesRows false also where it only moves rows between files
     * @param changesMetadata whether it sets the table's columns or properties
     */
    public record Logged(long version, String note, boolean changesRows, boolean changesMetadata) {}

    /** Newest first, as far back as the log goes. Each is read when the stream gets to it. */
    public static Stream<String> of(Storage storage, TableVersion table) {
        return commits(storage, table).map(Logged::note).filter(note -> !note.isEmpty());
    }

    /** The same, with those that have no note. */
    public static Stream<Logged> commits(Storage storage, TableVersion table) {
        LongFunction<Path> file = version ->
                new Path(table.location(), String.format(Locale.ROOT, "%s/%020d.json", TableVersion.LOG, version));
        return LongStream.iterate(table.version(), version -> version >= 0, version -> version - 1)
                .takeWhile(version -> storage.status(file.apply(version)).isPresent())
                .mapToObj(version ->
                        logged(version, new String(storage.read(file.apply(version)), StandardCharsets.UTF_8)));
    }

    private static Logged logged(long version, String commit) {
        Function<String, Stream<Action>> actions = kinds -> {
            Pattern opening = Pattern.compile("\\s*\\{\\s*\"(" + kinds + ")\"");
            return commit.lines()
                    .filter(line -> opening.matcher(line).lookingAt())
                    .map(Action::fromJson);
        };
        return new Logged(
                version,
                actions.apply("commitInfo")
                        .findFirst()
                        .flatMap(info -> OptionConverters.toJava(((CommitInfo) info).userMetadata()))
                        .orElse(""),
                actions.apply("add|remove").anyMatch(file -> ((FileAction) file).dataChange()),
                actions.apply("metaData").findAny().isPresent());
    }
}
