package dev.varve.connectors.delta;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.MappingIterator;
import com.fasterxml.jackson.databind.json.JsonMapper;
import dev.varve.connectors.storage.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.hadoop.fs.Path;

/**
 * One commit's files and properties, read from the log without Spark. Paths are absolute, so that a file has one however it is spelled.
 *
 * @param properties the table's, if the commit states its metadata
 */
public record LoggedCommit(Set<Path> added, Set<Path> removed, Optional<Map<String, String>> properties) {
    private static final JsonMapper JSON = new JsonMapper();

    /** When a version was committed, unless the log no longer has it. */
    public static Optional<Instant> timeOf(Storage storage, Path table, long version) {
        return storage.status(fileOf(table, version)).map(file -> Instant.ofEpochMilli(file.getModificationTime()));
    }

    /** Nothing, if the commit is gone or cannot be read. */
    public static Optional<LoggedCommit> read(Storage storage, Path table, long version) {
        Set<Path> added = new HashSet<>();
        Set<Path> removed = new HashSet<>();
        Map<String, String> properties = null;
        try (MappingIterator<JsonNode> actions =
                JSON.readerFor(JsonNode.class).readValues(storage.read(fileOf(table, version)))) {
            while (actions.hasNextValue()) {
                JsonNode action = actions.nextValue();
                if (action.hasNonNull("add")) {
                    added.add(pathOf(table, action.get("add")));
                } else if (action.hasNonNull("remove")) {
                    removed.add(pathOf(table, action.get("remove")));
                } else if (action.hasNonNull("metaData")) {
                    properties = propertiesOf(action.get("metaData"));
                }
            }
        } catch (IOException | UncheckedIOException | IllegalArgumentException unreadable) {
            return Optional.empty();
        }
        return Optional.of(new LoggedCommit(added, removed, Optional.ofNullable(properties)));
    }

    private static Map<String, String> propertiesOf(JsonNode metadata) {
        Map<String, String> properties = new HashMap<>();
        metadata.path("configuration")
                .properties()
                .forEach(
                        entry -> properties.put(entry.getKey(), entry.getValue().asText()));
        return properties;
    }

    private static Path pathOf(Path table, JsonNode action) {
        return new Path(table, new Path(URI.create(action.path("path").asText())));
    }

    private static Path fileOf(Path table, long version) {
        return new Path(table, String.format(Locale.ROOT, "%s/%020d.json", TableVersion.LOG, version));
    }
}
