package dev.varve.api.spi;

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

    private static final Set<String> CONDITIONS = Set.of("where", "having", "start", "returns");

    private final SortedMap<String, Object> values;
    /** Each call of {@link #with}, in order. It only explains the values, and takes no part in equality. */
    private final List<Named<Object>> statements;

    private Settings(SortedMap<String, Object> values, List<Named<Object>> statements) {
        this.values = values;
        this.statements = statements;
    }

    /** Replaces the key's value. */
    public <T> Settings with(Key<T> key, T value) {
        return new Settings(
                holding(key, value),
                Stream.concat(statements.stream(), Stream.of(new Named<Object>(key.word(), value)))
                        .toList());
    }

    public Settings without(Key<?> key) {
        SortedMap<String, Object> changed = new TreeMap<>(values);
        changed.remove(key.word());
        return new Settings(changed, statements);
    }

    public <T> Settings adding(Key<List<T>> key, T element) {
        return addingAll(key, List.of(element));
    }

    public <T> Settings addingAll(Key<List<T>> key, List<T> elements) {
        return new Settings(
                holding(key, Stream.concat(get(key).stream(), elements.stream()).toList()), statements);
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
                        + ", replaces the first, " + spelled(earlier) + "; "
                        + (CONDITIONS.contains(statement.name())
                                ? "to keep both, join them with AND"
                                : "give it once"));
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
