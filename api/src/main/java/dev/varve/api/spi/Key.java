package dev.varve.api.spi;

import java.util.Optional;

/** One setting of a step: its word in a job file, and the value that it has when left out, if it has one. */
public record Key<T>(String word, Optional<T> fallback) {
    static <T> Key<T> of(String word) {
        return new Key<>(word, Optional.empty());
    }

    static <T> Key<T> of(String word, T fallback) {
        return new Key<>(word, Optional.of(fallback));
    }
}
