package dev.varve.api.spi;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** An immutable set of settings. Stating a default equals leaving it out. */
public final class Settings {
    public static final Settings NONE = new Settings(new TreeMap<>());

    private final SortedMap<String, Object> values;

    private Settings(SortedMap<String, Object> values) {
        this.values = values;
    }

    public <T> Settings with(Key<T> key, T value) {
        Objects.requireNonNull(value, key.word());
        if (key.fallback().filter(value::equals).isPresent()) {
            return without(key);
        }
        SortedMap<String, Object> changed = new TreeMap<>(values);
        changed.put(key.word(), value);
        return new Settings(changed);
    }

    public Settings without(Key<?> key) {
        SortedMap<String, Object> changed = new TreeMap<>(values);
        changed.remove(key.word());
        return new Settings(changed);
    }

    public <T> Settings adding(Key<List<T>> key, T element) {
        return addingAll(key, List.of(element));
    }

    public <T> Settings addingAll(Key<List<T>> key, List<T> elements) {
        return with(key, Stream.concat(get(key).stream(), elements.stream()).toList());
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

    /** The same text for equal settings in any process, so that a definition can be fingerprinted. */
    @Override
    public String toString() {
        return values.toString();
    }
}
