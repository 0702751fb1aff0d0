package dev.varve.jobs.yaml;

import com.google.common.collect.ImmutableMap;
import dev.varve.api.AttributionModel;
import dev.varve.api.Window;
import dev.varve.api.spi.Words;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** How a job file writes a value: the JSON Schema of what it may say, and the reading of it. */
record Form(Map<String, Object> schema, Function<Yaml, Object> reader) {
    static final Map<String, Object> TEXT = type(List.of("string", "number", "boolean"));
    static final Map<String, Object> TEXT_OR_NULL = type(List.of("string", "number", "boolean", "null"));
    static final Map<String, Object> INTEGER = type("integer");

    private static final Map<Class<?>, Form> PLAIN = Map.ofEntries(
            plain(String.class, TEXT, Yaml::text),
            plain(String[].class, oneOrMore(TEXT), Yaml::texts),
            plain(Object.class, TEXT_OR_NULL, Yaml::textOrNull),
            plain(Object[].class, oneOrMore(TEXT_OR_NULL), yaml -> yaml.items().stream()
                    .map(Yaml::textOrNull)
                    .toArray()),
            plain(int.class, INTEGER, Yaml::integer),
            plain(long.class, INTEGER, Yaml::number),
            plain(double[].class, oneOrMore(type("number")), Yaml::numbers),
            plain(double.class, type("number"), yaml -> yaml.parsed("a number", Double::valueOf)),
            plain(int[].class, oneOrMore(INTEGER), yaml -> yaml.items().stream()
                    .mapToInt(Yaml::integer)
                    .toArray()),
            plain(Duration.class, TEXT, yaml -> ValueWords.span(yaml.text())),
            plain(char.class, Map.of("enum", List.of(".", ",")), yaml -> ValueWords.mark(yaml.text())),
            plain(LocalDate.class, TEXT, yaml -> yaml.parsed("a day", LocalDate::parse)),
            plain(AttributionModel[].class, oneOrMore(choice(AttributionModel.values())), yaml -> yaml.items().stream()
                    .map(model -> ValueWords.constant(AttributionModel.values(), model.text()))
                    .toArray(AttributionModel[]::new)),
            plain(Window.class, TEXT, yaml -> ValueWords.window(yaml.text())),
            plain(ZoneId.class, TEXT, yaml -> ValueWords.zone(yaml.text())));

    /** The form of a parameter's type, unless that is a class of the DSL with keys of its own. */
    static Optional<Form> of(Class<?> type) {
        return type.getEnumConstants() instanceof Enum<?>[] constants
                ? Optional.of(new Form(choice(constants), yaml -> ValueWords.constant(constants, yaml.text())))
                : Optional.ofNullable(PLAIN.get(type));
    }

    private static Map.Entry<Class<?>, Form> plain(
            Class<?> type, Map<String, Object> schema, Function<Yaml, Object> reader) {
        return Map.entry(type, new Form(schema, reader));
    }

    static Map<String, Object> type(Object names) {
        return Map.of("type", names);
    }

    static Map<String, Object> choice(Enum<?>... constants) {
        return Map.of("enum", Stream.of(constants).map(Words::of).toList());
    }

    static Map<String, Object> anyOf(Object... schemas) {
        return Map.of("anyOf", List.of(schemas));
    }

    static Map<String, Object> oneOrMore(Map<String, Object> item) {
        return anyOf(item, ImmutableMap.of("type", "array", "items", item, "minItems", 1));
    }

    /** A map of the user's own names. */
    static Map<String, Object> byName(Map<String, Object> value) {
        return ImmutableMap.of("type", "object", "additionalProperties", value);
    }
}
