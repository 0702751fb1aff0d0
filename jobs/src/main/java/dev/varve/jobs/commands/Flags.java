package dev.varve.jobs.commands;

import dev.varve.api.RunOptions;
import dev.varve.jobs.yaml.Spellings;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Applies flags that may have been left out. */
final class Flags {
    private Flags() {}

    static <T, V> T ifGiven(T value, @Nullable V given, BiFunction<T, V, T> call) {
        return given == null ? value : call.apply(value, given);
    }

    static RunOptions limited(RunOptions options, @Nullable String maxBytes) {
        return ifGiven(options, maxBytes, (on, size) -> on.maxBytes(Spellings.bytes(size)));
    }
}
