package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import com.google.common.collect.ImmutableMap;
import dev.varve.api.Fixture;
import dev.varve.api.Job;
import dev.varve.api.TestStep;
import dev.varve.api.Varve;
import dev.varve.api.spi.PathNames;
import dev.varve.api.spi.Words;
import dev.varve.jobs.yaml.Grammar.Rule;
import java.math.BigDecimal;
import java.time.LocalDate;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** The grammar of a job's tests. A test is one step, or a list of them. */
final class TestGrammar {
    private static final Pattern NUMBER = Pattern.compile("-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d{1,3})?");

    private static final Map<String, Object> ROWS =
            Form.anyOf(Form.TEXT, ImmutableMap.of("type", "array", "items", Form.type("object")));

    private static final Grammar TYPED = new Grammar("a given table")
            .argument("rows", ROWS)
            .key(
                    "types",
                    new Rule(
                            Form.byName(Form.TEXT),
                            (start, types) -> types.foldEntries(
                                    start, (rows, type) -> ((Fixture) rows).type(type.key(), type.text()))))
            .key("eventTime", new Rule(Form.oneOrMore(Form.TEXT), (rows, order) -> ((Fixture) rows)
                    .eventTime(order.texts())))
            .require("rows");

    private static final Grammar STEP = new Grammar("a test")
            .key(
                    "given",
                    new Rule(
                            Form.byName(Form.anyOf(ROWS, TYPED.schema())),
                            (start, tables) -> tables.foldEntries(
                                    start, (step, rows) -> ((TestStep) step).given(table(rows), given(rows)))))
            .key(
                    "expect",
                    new Rule(
                            Form.byName(ROWS),
                            (start, tables) -> tables.foldEntries(
                                    start, (step, rows) -> ((TestStep) step).expect(table(rows), fixture(rows)))))
            .key("asOf", new Rule(Form.TEXT, (step, day) -> ((TestStep) step)
                    .asOf(day.parsed("a day", LocalDate::parse))));

    static final Rule RULE = new Rule(
            Form.byName(Form.oneOrMore(STEP.schema())),
            (start, tests) -> tests.foldEntries(start, (job, test) -> ((Job) job)
                    .test(
                            test.key(),
                            test.items().stream()
                                    .map(step -> (TestStep) STEP.read(step, Varve::step))
                                    .toArray(TestStep[]::new))));

    private TestGrammar() {}

    private static String table(Yaml rows) {
        return PathNames.nameUnder(rows.folder(), rows.key());
    }

    private static Fixture given(Yaml rows) {
        if (!rows.isMap()) {
            return fixture(rows);
        }
        if (!rows.entries().containsKey("rows")) {
            throw rows.wrong(
                    "a list of rows, or a file", "put a lone row in brackets; beside types, put the rows under rows");
        }
        return (Fixture) TYPED.read(rows, () -> fixture(TYPED.required(rows, "rows")));
    }

    @SuppressWarnings("unchecked") // an array of maps
    private static Fixture fixture(Yaml rows) {
        if (rows.isMap() || rows.isNull()) {
            throw rows.wrong("a list of rows, or a file", "put a lone row in brackets, and write [] for none");
        }
        return rows.node() instanceof SequenceNode
                ? Varve.rows(elements(rows).map(TestGrammar::fields).toArray(Map[]::new))
                : Varve.fixture(PathNames.under(rows.folder(), rows.text()));
    }

    private static Stream<Yaml> elements(Yaml list) {
        return ((SequenceNode) list.node()).getValue().isEmpty() ? Stream.empty() : list.items().stream();
    }

    private static Map<String, @Nullable Object> fields(Yaml row) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        row.entries().forEach((name, value) -> {
            // In braces, YAML takes what follows a comma for another key, and a:1 for one key.
            if (value.isNull() && value.literal().isEmpty()) {
                throw invalid(
                                Words.quote(name) + " has no value",
                                "write null for NULL, a space after each colon, and quotes around text with a comma")
                        .at(value.place());
            }
            fields.put(name, value(value));
        });
        return fields;
    }

    /** A number that JSON would not write so, such as 007, stays text. */
    private static @Nullable Object value(Yaml yaml) {
        if (yaml.isNull()) {
            return null;
        }
        if (yaml.isMap()) {
            return fields(yaml);
        }
        if (yaml.node() instanceof SequenceNode) {
            return elements(yaml).map(TestGrammar::value).toList();
        }
        Tag tag = yaml.node().getTag();
        if (tag.equals(Tag.BOOL)) {
            return yaml.truth();
        }
        return !tag.equals(Tag.STR) && NUMBER.matcher(yaml.text()).matches()
                ? new BigDecimal(yaml.text())
                : yaml.text();
    }
}
