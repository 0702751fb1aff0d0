package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.varve.api.Job;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobFile;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The JSON Schema has just the keys that the loader has, wherever they stand, and takes the jobs that it takes. */
class JobSchemaTest {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final JsonNode SCHEMA =
            tree(Sandbox.text(Sandbox.ROOT.resolve("jobs/src/main/resources/dev/varve/jobs/yaml/job.schema.json")));

    /** Each kind of map, at the {@code @} in a table. */
    private static final Map<String, String> PLACES = Map.ofEntries(
            Map.entry("table", "{sql: q, @}"),
            Map.entry("jdbc", "{migrate: {from: f, jdbc: {url: 'jdbc:x', @}}}"),
            Map.entry("sql", "{sql: {query: q, @}}"),
            Map.entry("lookup", "{select: {from: f, lookup: {from: g, @}}}"),
            Map.entry("measure", "{aggregate: {from: f, measures: {m: {sum: x, @}}}}"),
            Map.entry("trait", "{cohort: {from: f, traits: {t: {some: x, @}}}}"),
            Map.entry("check", "{sql: q, checks: {expect: x, @}}"),
            Map.entry("extract", "{sql: q, extract: {to: f, @}}"),
            Map.entry("layout", "{sql: q, layout: {@}}"),
            Map.entry("byTime", "{sql: q, layout: {partition: {column: c, @}}}"),
            Map.entry(
                    "byRange", "{sql: q, layout: {partition: {column: c, range: {start: 0, end: 9, interval: 1}, @}}}"),
            Map.entry("byIngestion", "{sql: q, layout: {partition: {ingestion: day, @}}}"),
            Map.entry("range", "{sql: q, layout: {partition: {column: c, range: {@}}}}"));

    private static JsonNode tree(String yaml) {
        try {
            return YAML.readTree(yaml);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static Stream<Arguments> maps() {
        return Stream.concat(
                Stream.of(Arguments.of("{@}", SCHEMA.get("properties"))),
                SCHEMA.get("$defs").properties().stream()
                        .filter(kind -> kind.getValue().findValue("properties") != null)
                        .map(kind -> Arguments.of(
                                "{tables: {a.b: "
                                        + PLACES.getOrDefault(kind.getKey(), "{" + kind.getKey() + ": {from: f, @}}")
                                        + "}}",
                                kind.getValue().findValue("properties"))));
    }

    private static Optional<VarveException> refusal(String job) {
        try {
            Job unused = new JobFile("job.yaml", ".", job).job();
            return Optional.empty();
        } catch (VarveException e) {
            return Optional.of(e);
        }
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("maps")
    void hasTheLoadersKeysAndChoices(String place, JsonNode keys) {
        Set<String> words = new TreeSet<>();
        SCHEMA.findValues("properties").forEach(some -> some.fieldNames().forEachRemaining(words::add));
        Sandbox.files(Sandbox.ROOT.resolve("jobs/src/main/java"), ".*Grammar\\.java")
                .forEach(grammar -> Pattern.compile("\"(\\w+)\"")
                        .matcher(Sandbox.text(grammar))
                        .results()
                        .forEach(word -> words.add(word.group(1))));
        if (place.contains("partition") && !place.contains("{@}")) {
            // These two say which kind of partition it is.
            words.removeIf(word -> Set.of("range", "ingestion").contains(word) && !keys.has(word));
        }
        assertThat(words.stream().filter(word -> refusal(place.replace("@", word + ": x"))
                        .filter(e -> e.code() == ErrorCode.UNKNOWN_KEY)
                        .isEmpty()))
                .containsExactlyInAnyOrderElementsOf(keys::fieldNames);

        for (Map.Entry<String, JsonNode> key : keys.properties()) {
            JsonNode choices = (key.getValue().has("$ref")
                            ? SCHEMA.at(key.getValue().get("$ref").asText().substring(1))
                            : key.getValue())
                    .path("enum");
            String offered = refusal(place.replace("@", key.getKey() + ": zzzzzz"))
                    .map(VarveException::problem)
                    .orElse("")
                    .replaceFirst(".* is none of |.*", "");
            List<String> listed = choices.valueStream().map(JsonNode::asText).toList();
            // An extract spells its format as a load does, and refuses the two that it cannot write later.
            if (!offered.isEmpty()
                    && !(place.contains("extract") && key.getKey().equals("format"))) {
                assertThat(listed).as(key.getKey()).containsExactlyInAnyOrder(offered.split(", ", -1));
            }
        }
    }

    @Test
    void takesTheExamplesAndTheManualAndRefusesMistakes() {
        JsonSchema schema =
                JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012).getSchema(SCHEMA);
        assertThat(Stream.concat(
                        Sandbox.files(Sandbox.ROOT.resolve("examples"), "job\\.yaml").stream()
                                .map(Sandbox::text),
                        Manual.pages().flatMap(page -> page.jobs().stream())))
                .hasSizeGreaterThan(5)
                .allSatisfy(
                        job -> assertThat(schema.validate(tree(job))).as(job).isEmpty());
        assertThat(List.of(
                        "{trailng: {from: f}}",
                        "{sql: q, select: {from: f}}",
                        "{select: {where: x}}",
                        "{aggregate: {from: f, limit: many}}",
                        "{aggregate: {from: f, per: fortnight}}",
                        "{aggregate: {from: f, measures: {m: {where: x}}}}"))
                .allSatisfy(table -> {
                    String job = "{tables: {a.b: " + table + "}}";
                    assertThat(refusal(job)).isPresent();
                    assertThat(schema.validate(tree(job))).isNotEmpty();
                });
    }
}
