package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import com.google.common.collect.Streams;
import com.networknt.schema.JsonSchema;
import com.networknt.schema.JsonSchemaFactory;
import com.networknt.schema.SpecVersion;
import dev.varve.api.Job;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.DeclaredKey;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.jobs.yaml.JobGrammar;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** The grammar and the JSON Schema that follow from the declared keys agree with each other. */
class JobSchemaTest {
    private static final YAMLMapper YAML = new YAMLMapper();
    private static final JsonNode SCHEMA = JobGrammar.schema();
    private static final JsonSchema CHECK = validator(SCHEMA);

    private static final List<String> VALUES =
            List.of("x", "1", "1.5", "true", "null", "day", "orc", "[]", "[a, b]", "[a, {b: c}]", "{a: b}", "{a: [b]}");

    /** Each kind of map, at the {@code @} in a table. */
    private static final Map<String, String> PLACES = Map.ofEntries(
            Map.entry("table", "{sql: q, @}"),
            Map.entry("pivot", "{pivot: {from: f, across: a, @}}"),
            Map.entry("cohort", "{cohort: {from: f, entity: e, @}}"),
            Map.entry("retention", "{retention: {from: f, entity: e, @}}"),
            Map.entry("jdbc", "{migrate: {from: f, jdbc: {url: 'jdbc:x', @}}}"),
            Map.entry("sql", "{sql: {query: q, @}}"),
            Map.entry("funnel", "{funnel: {from: f, entity: e, steps: {a: b}, @}}"),
            Map.entry("attribution", "{attribution: {from: f, entity: e, touches: {from: g, channel: c}, @}}"),
            Map.entry("touches", "{attribution: {from: f, entity: e, touches: {from: g, channel: c, @}}}"),
            Map.entry("lifecycle", "{lifecycle: {from: f, entity: e, @}}"),
            Map.entry("identities", "{identities: {from: f, device: d, user: u, @}}"),
            Map.entry("sessions", "{sessions: {from: f, entity: e, @}}"),
            Map.entry("latest", "{latest: {from: f, of: changes, key: k, @}}"),
            Map.entry("history", "{history: {from: f, of: changes, key: k, @}}"),
            Map.entry("view", "{view: {query: q, @}}"),
            Map.entry("lookup", "{select: {from: f, lookup: {from: g, key: k, @}}}"),
            Map.entry("measure", "{aggregate: {from: f, measures: {m: {sum: x, @}}}}"),
            Map.entry("trait", "{cohort: {from: f, entity: e, traits: {t: {some: x, @}}}}"),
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

    private static JsonSchema validator(JsonNode schema) {
        return JsonSchemaFactory.getInstance(SpecVersion.VersionFlag.V202012).getSchema(schema);
    }

    static Stream<Arguments> maps() {
        JsonNode steps = SCHEMA.at("/$defs/table/properties");
        return Stream.concat(
                Stream.of(Arguments.of("{tables: {}, @}", SCHEMA.get("properties"))),
                SCHEMA.get("$defs").properties().stream()
                        .filter(kind -> PLACES.containsKey(kind.getKey())
                                || (steps.has(kind.getKey()) && !kind.getKey().equals("publish")))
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
    void theGrammarKnowsEveryKeyOfTheSchemaWhichTakesAllThatItTakes(String place, JsonNode keys) {
        for (Map.Entry<String, JsonNode> key : keys.properties()) {
            JsonNode choices = key.getValue().has("$ref")
                    ? SCHEMA.at(key.getValue().get("$ref").asText().substring(1))
                            .path("enum")
                    : key.getValue().path("enum");
            for (String value : Stream.concat(
                            VALUES.stream(), Streams.stream(choices).map(JsonNode::toString))
                    .toList()) {
                // Where the key is there twice, the tree keeps the later.
                JsonNode job = tree(place.replace("@", key.getKey() + ": " + value));
                Optional<VarveException> refusal = refusal(job.toString());
                assertThat(refusal.filter(e -> e.code() == ErrorCode.UNKNOWN_KEY)
                                .map(VarveException::culprit))
                        .isNotEqualTo(Optional.of(key.getKey()));
                if (refusal.isEmpty()) {
                    assertThat(CHECK.validate(job)).as("%s", job).isEmpty();
                }
            }
        }
        String unknown = place.replace("@", "zzz: x");
        assertThat(refusal(unknown).map(VarveException::code)).contains(ErrorCode.UNKNOWN_KEY);
        assertThat(CHECK.validate(tree(unknown))).isNotEmpty();
    }

    @Test
    void everyDeclaredKeyHasItsMethodInTheDsl() {
        assertThat(Keys.all().stream().flatMap(DeclaredKey::of).filter(key -> !key.use()
                        .opens()))
                .hasSizeGreaterThan(80)
                .allSatisfy(
                        key -> assertThat(key.methods()).as(key.key().word()).hasSizeBetween(1, 2));
    }

    @Test
    void aDescriptionEndsWithTheDeclaredDefault() {
        assertThat(SCHEMA.at("/properties/weekStart/description").asText()).endsWith(" Default: monday.");
        assertThat(SCHEMA.at("/$defs/trailing/properties/per/description").asText())
                .endsWith(" Default: day.");
        assertThat(SCHEMA.at("/$defs/aggregate/properties/per/description").asText())
                .isEqualTo("The length of a period.");
    }

    @Test
    void takesTheExamplesAndTheManualAndRefusesMistakes() {
        assertThat(Stream.concat(
                        Sandbox.files(Sandbox.ROOT.resolve("examples"), "job\\.yaml").stream()
                                .map(Sandbox::text),
                        Manual.pages().flatMap(page -> page.jobs().stream())))
                .hasSizeGreaterThan(5)
                .allSatisfy(job -> assertThat(CHECK.validate(tree(job))).as(job).isEmpty());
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
                    assertThat(CHECK.validate(tree(job))).isNotEmpty();
                });
    }
}
