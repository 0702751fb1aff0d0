package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobGrammar;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** The page of keys is written from their declarations. */
class ReferencePageTest {
    private static final Path PAGE = Sandbox.ROOT.resolve("docs/keys.md");
    private static final String LEAD =
            """
            # Keys

            Every key of a [job file](job-files.md), by the map that it stands in. Keys in bold are required.
            `varve COMMAND --help` lists those that a command takes as flags.
            """;

    @Test
    void listsTheDeclaredKeys() throws IOException {
        JsonNode schema = JobGrammar.schema();
        Map<String, JsonNode> maps = new TreeMap<>();
        schema.get("$defs").properties().forEach(map -> maps.put(map.getKey(), map.getValue()));
        StringBuilder page = new StringBuilder(LEAD + section("job", schema) + section("table", maps.remove("table")));
        maps.forEach((name, map) -> page.append(section(name, map)));
        if (Boolean.getBoolean("rewrite")) {
            Files.writeString(PAGE, page);
        }
        assertThat(Sandbox.text(PAGE))
                .as("run this test with -Drewrite=true to write the page again")
                .isEqualTo(page.toString());
    }

    private static String section(String name, JsonNode schema) {
        JsonNode map = schema.has("properties") ? schema : schema.findParent("properties");
        StringBuilder text = new StringBuilder("\n## " + name + "\n\n");
        if (schema.has("anyOf")) {
            text.append("A text alone stands for `%s`.\n\n"
                    .formatted(map.at("/required/0").asText()));
        }
        if (map.has("oneOf")) {
            text.append(Streams.stream(map.get("oneOf"))
                    .map(kind -> "`" + kind.at("/required/0").asText() + "`")
                    .collect(Collectors.joining(", ", "Give one of ", ".\n\n")));
        }
        text.append("| Key | Takes | Meaning |\n|---|---|---|\n");
        for (Map.Entry<String, JsonNode> key : map.get("properties").properties()) {
            boolean required = Streams.stream(map.get("required"))
                    .anyMatch(word -> word.asText().equals(key.getKey()));
            text.append("| %s | %s | %s |\n"
                    .formatted(
                            (required ? "**`%s`**" : "`%s`").formatted(key.getKey()),
                            takes(key.getValue()),
                            key.getValue().path("description").asText().replace("*", "`*`")));
        }
        return text.toString();
    }

    private static String takes(JsonNode value) {
        if (value.has("$ref")) {
            return value.get("$ref").asText().replaceFirst(".*/(.*)", "[$1](#$1)");
        }
        if (value.has("anyOf")) {
            return Streams.stream(value.get("anyOf"))
                    .map(ReferencePageTest::takes)
                    .collect(Collectors.joining(", or "));
        }
        if (value.has("enum")) {
            return Streams.stream(value.get("enum"))
                    .map(word -> "`" + word.asText() + "`")
                    .collect(Collectors.joining(", "));
        }
        if (value.has("properties")) {
            return value.get("properties").properties().stream()
                    .map(Map.Entry::getKey)
                    .collect(Collectors.joining(", ", "`{", "}`"));
        }
        return switch (value.path("type").asText()) {
            case "array" -> "a list of such";
            case "object" -> "names, each with " + takes(value.get("additionalProperties"));
            case "boolean" -> "`true`, `false`";
            case "integer" -> "a whole number";
            case "number" -> "a number";
            default -> value.has("const") ? "`" + value.get("const") + "`" : "text";
        };
    }
}
