package dev.varve.jobs.yaml;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;

/** The keys that one map of a job file may have, each with the call of the DSL that it stands for. */
final class Grammar<T> {
    private final String subject;
    private final Map<String, BiFunction<T, Yaml, T>> keys = new LinkedHashMap<>();

    Grammar(String subject) {
        this.subject = subject;
    }

    Grammar<T> key(String key, BiFunction<T, Yaml, T> call) {
        keys.put(key, call);
        return this;
    }

    Grammar<T> text(String key, BiFunction<T, String, T> call) {
        return key(key, (value, yaml) -> call.apply(value, yaml.text()));
    }

    Grammar<T> integer(String key, BiFunction<T, Integer, T> call) {
        return key(key, (value, yaml) -> call.apply(value, yaml.integer()));
    }

    <E extends Enum<E>> Grammar<T> choice(String key, Class<E> type, BiFunction<T, E, T> call) {
        return key(key, (value, yaml) -> call.apply(value, yaml.choice(type)));
    }

    /** A key whose value is a map of the user's own names. */
    Grammar<T> each(String key, Yaml.Step<T> call) {
        return key(key, (value, yaml) -> yaml.fold(value, call));
    }

    /** Keys that the caller reads itself, to make the first value. */
    Grammar<T> allow(Collection<String> words) {
        words.forEach(word -> key(word, (value, yaml) -> value));
        return this;
    }

    /** Unknown keys are reported before {@code start} can miss one that is only misspelled. */
    T read(Yaml map, Supplier<T> start) {
        map.entries().forEach((key, yaml) -> {
            if (!keys.containsKey(key)) {
                throw new VarveException(
                                ErrorCode.UNKNOWN_KEY,
                                subject + " has no key \"" + key + "\"",
                                yaml.isNull() && !key.matches("\\w+")
                                        ? "inside braces, SQL with a comma needs quotes"
                                        : Words.suggest(key, keys.keySet()))
                        .at(yaml.place())
                        .blaming(key);
            }
        });
        return map.fold(start.get(), (value, key, yaml) -> Objects.requireNonNull(keys.get(key))
                .apply(value, yaml));
    }

    Yaml required(Yaml map, String key) {
        return Optional.ofNullable(map.entries().get(key))
                .orElseThrow(() ->
                        new VarveException(ErrorCode.INVALID_JOB, subject + " lacks " + key, "add it").at(map.place()));
    }

    /** Reads the one key of a map that says what kind of thing it is. */
    <V> V oneOf(Yaml map, Map<String, Function<Yaml, V>> kinds) {
        List<String> found =
                map.entries().keySet().stream().filter(kinds::containsKey).toList();
        if (found.size() != 1) {
            throw new VarveException(
                            ErrorCode.INVALID_JOB,
                            subject + " has " + (found.isEmpty() ? "no kind" : "both " + String.join(" and ", found)),
                            "give one of " + String.join(", ", new TreeSet<>(kinds.keySet())))
                    .at(map.place());
        }
        Yaml value = required(map, found.get(0));
        try {
            return Objects.requireNonNull(kinds.get(found.get(0))).apply(value);
        } catch (VarveException e) {
            throw e.at(value.place());
        }
    }

    /** Reads a map that has one key of {@code kinds}, and any of this grammar's. */
    T read(Yaml map, Map<String, Function<Yaml, T>> kinds) {
        return allow(new TreeSet<>(kinds.keySet())).read(map, () -> oneOf(map, kinds));
    }
}
