package dev.varve.api.spi;

import dev.varve.api.error.ErrorCode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable set of settings. Stating a default equals leaving it out. */
public final class Settings {
    public static final Settings NONE = new Settings(new TreeMap<>(), List.of());

    /** For each key that is a condition, what joins two so that both take effect. */
    private static final Map<String, String> CONDITIONS =
            Map.of("where", "AND", "having", "AND", "start", "AND", "returns", "AND", "exclude", "OR", "deleted", "OR");

    /** Lists of alternatives, to which a second call adds. */
    private static final Set<String> ALTERNATIVES = Set.of("nullMarker", "dateFormat", "timestampFormat", "ignore");

    /** A second call of these could as well mean to add as to replace, and the two give different tables. */
    private static final Set<String> ONCE = Set.of("distinct", "orderBy", "eventTime", "protect");

    private final SortedMap<String, Object> values;
    /** Each call of {@link #with}, in order. It only explains the values, and takes no part in equality. */
    private final List<Named<Object>> statements;

    private Settings(SortedMap<String, Object> values, List<Named<Object>> statements) {
        this.values = values;
        this.statements = statements;
    }

    /** States a key. A second condition or alternative takes effect beside the first. Any other value replaces the first, or is refused. */
    @SuppressWarnings("unchecked") // a condition is a String, and alternatives are a List
    public <T> Settings with(Key<T> key, T value) {
        Object earlier = values.get(key.word());
        if (earlier == null || earlier.equals(value)) {
            return replacing(key, value);
        }
        if (CONDITIONS.containsKey(key.word()) && earlier instanceof String first && value instanceof String second) {
            String both = enclosed(first) + " " + CONDITIONS.get(key.word()) + " " + enclosed(second);
            return new Settings(holding(key, (T) both), statements);
        }
        if (ALTERNATIVES.contains(key.word()) && earlier instanceof List<?> first && value instanceof List<?> second) {
            List<?> both =
                    Stream.concat(first.stream(), second.stream()).distinct().toList();
            return new Settings(holding(key, (T) both), statements);
        }
        if (ONCE.contains(key.word())) {
            throw ErrorCode.AMBIGUOUS_JOB.failure(
                    key.word() + " is given twice, and the second could add to the first or replace it",
                    "give it once, with all that it is to have");
        }
        return replacing(key, value);
    }

    /** A comment at its end must not take the parenthesis with it. */
    private static String enclosed(String condition) {
        return "(" + condition + (condition.contains("--") ? "\n)" : ")");
    }

    private <T> Settings replacing(Key<T> key, T value) {
        return new Settings(holding(key, value), MoreLists.append(statements, new Named<Object>(key.word(), value)));
    }

    public Settings without(Key<?>... keys) {
        SortedMap<String, Object> changed = new TreeMap<>(values);
        Stream.of(keys).forEach(key -> changed.remove(key.word()));
        return new Settings(changed, statements);
    }

    /** A step's settings, less those of any kind of step that decide none of its rows. */
    public Settings decidingRows() {
        return without(Keys.CHECKS, Keys.LAYOUT, Keys.EXTRACT, Keys.PUBLISH)
                .without(Keys.DESCRIPTION, Keys.DESCRIPTIONS, Keys.DISCLOSURE, Keys.FOLDER, Keys.FORMERLY)
                .without(Keys.STANDS_FOR);
    }

    public <T> Settings adding(Key<List<T>> key, T element) {
        return addingAll(key, List.of(element));
    }

    public <T> Settings addingAll(Key<List<T>> key, List<T> elements) {
        return new Settings(holding(key, MoreLists.concat(get(key), elements)), statements);
    }

    private <T> SortedMap<String, Object> holding(Key<T> key, T value) {
        SortedMap<String, Object> changed = new TreeMap<>(values);
        changed.put(key.word(), Objects.requireNonNull(value, key.word()));
        key.fallback().ifPresent(fallback -> changed.remove(key.word(), fallback));
        return changed;
    }

    /** A sentence for each time that a key was stated again with another value. */
    public List<String> replacements() {
        Map<String, Object> latest = new HashMap<>();
        List<String> sentences = new ArrayList<>();
        for (Named<Object> statement : statements) {
            Object earlier = latest.put(statement.name(), statement.value());
            if (earlier != null && !earlier.equals(statement.value())) {
                sentences.add(statement.name() + " is given twice, and the second, " + spelled(statement.value())
                        + ", replaces the first, " + spelled(earlier) + "; give it once");
            }
        }
        return sentences;
    }

    private static String spelled(Object value) {
        if (value instanceof Optional<?> optional) {
            return optional.map(Settings::spelled).orElse("none");
        }
        return value instanceof Enum<?> constant ? Words.of(constant) : Words.quote(value.toString());
    }

    /** The stated value, else the default, else nothing. */
    @SuppressWarnings("unchecked") // with() stores only a T under a Key<T>
    public <T> Optional<T> find(Key<T> key) {
        return Optional.ofNullable((T) values.get(key.word())).or(key::fallback);
    }

    /** The value of a key that has a default, or that is known to be stated. */
    public <T> T get(Key<T> key) {
        return find(key).orElseThrow(() -> new IllegalStateException(key.word() + " is not set"));
    }

    /** What is stated, by word. */
    public SortedMap<String, Object> stated() {
        return java.util.Collections.unmodifiableSortedMap(values);
    }

    public boolean states(Key<?> key) {
        return values.containsKey(key.word());
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Settings that && values.equals(that.values);
    }

    @Override
    public int hashCode() {
        return values.hashCode();
    }

    @Override
    public String toString() {
        return values.toString();
    }
}
