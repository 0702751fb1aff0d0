package dev.varve.jobs.yaml;

import com.google.common.collect.Lists;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import java.time.DateTimeException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.snakeyaml.engine.v2.nodes.MappingNode;
import org.snakeyaml.engine.v2.nodes.Node;
import org.snakeyaml.engine.v2.nodes.NodeTuple;
import org.snakeyaml.engine.v2.nodes.ScalarNode;
import org.snakeyaml.engine.v2.nodes.SequenceNode;
import org.snakeyaml.engine.v2.nodes.Tag;

/** A value in a job file, with the keys that lead to it. Scalars are taken as the text that was written. */
record Yaml(Node node, Place place) {
    boolean isMap() {
        return node instanceof MappingNode;
    }

    boolean isNull() {
        return node.getTag().equals(Tag.NULL);
    }

    String text() {
        if (node instanceof ScalarNode scalar && !isNull()) {
            return scalar.getValue();
        }
        throw wrong(
                "one value",
                isNull()
                        ? "give one, or leave the key out"
                        : "if it is text with braces, brackets or a colon, put it in quotes");
    }

    /** The text, also where YAML would take it for null. */
    String literal() {
        return node instanceof ScalarNode scalar ? scalar.getValue() : text();
    }

    int integer() {
        return parsed("a whole number", Integer::parseInt);
    }

    boolean isTruth() {
        return node instanceof ScalarNode scalar && scalar.getValue().matches("(?i)true|false");
    }

    long number() {
        return parsed("a whole number", Long::parseLong);
    }

    boolean truth() {
        if (!isTruth()) {
            throw wrong("true or false", "");
        }
        return Boolean.parseBoolean(text());
    }

    <E extends Enum<E>> E choice(Class<E> type) {
        return Spellings.constant(type, text());
    }

    <T> T parsed(String kind, Function<String, T> parser) {
        try {
            return parser.apply(text());
        } catch (NumberFormatException | DateTimeException e) {
            throw wrong(kind, "");
        }
    }

    /** A list's items. Anything else counts as a list of one. */
    List<Yaml> items() {
        if (!(node instanceof SequenceNode list)) {
            return List.of(this);
        }
        if (list.getValue().isEmpty()) {
            throw wrong("one item or more", "give one, or leave the key out");
        }
        return IntStream.range(0, list.getValue().size())
                .mapToObj(i -> new Yaml(list.getValue().get(i), place.at(String.valueOf(i))))
                .toList();
    }

    String[] texts() {
        return items().stream().map(Yaml::text).toArray(String[]::new);
    }

    Map<String, Yaml> entries() {
        if (!(node instanceof MappingNode map)) {
            throw wrong("keys with values", "write them as key: value");
        }
        Map<String, Yaml> entries = new LinkedHashMap<>();
        for (NodeTuple entry : map.getValue()) {
            String key = new Yaml(entry.getKeyNode(), place).literal();
            if (entries.put(key, new Yaml(entry.getValueNode(), place.at(key))) != null) {
                throw new VarveException(ErrorCode.INVALID_JOB, "the key \"" + key + "\" is given twice", "keep one")
                        .at(place.at(key))
                        .blaming(key);
            }
        }
        return entries;
    }

    /** Applies each entry of a map in turn. A failure points at its entry. */
    <T> T fold(T start, Step<T> step) {
        T value = start;
        for (Map.Entry<String, Yaml> entry : entries().entrySet()) {
            try {
                value = step.apply(value, entry.getKey(), entry.getValue());
            } catch (VarveException e) {
                throw e.at(entry.getValue().place());
            }
        }
        return value;
    }

    /** Applies each item of a list in turn. A failure points at its item. */
    <T> T foldItems(T start, BiFunction<T, Yaml, T> step) {
        T value = start;
        for (Yaml item : items()) {
            try {
                value = step.apply(value, item);
            } catch (VarveException e) {
                throw e.at(item.place());
            }
        }
        return value;
    }

    interface Step<T> {
        T apply(T value, String key, Yaml yaml);
    }

    VarveException wrong(String expected, String fix) {
        String key = Lists.reverse(place.path()).stream()
                .filter(word -> !word.matches("\\d+"))
                .findFirst()
                .orElse("the job file");
        String found = isNull()
                ? "nothing"
                : node instanceof ScalarNode scalar
                        ? Words.quote(scalar.getValue())
                        : isMap() ? "keys with values" : "a list";
        return new VarveException(ErrorCode.INVALID_JOB, key + " takes " + expected + ", and has " + found, fix)
                .at(place);
    }
}
