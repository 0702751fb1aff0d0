package dev.varve.api;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Settings;
import org.jspecify.annotations.Nullable;

/** A value of the DSL: equal to any other of its class that has the same settings. */
abstract class Value {
    final Settings settings;

    Value(Settings settings) {
        this.settings = settings;
    }

    /** Internal. What this value holds, for Varve's own modules. */
    public final Settings settings() {
        return settings;
    }

    static int atLeast(int least, int number, Key<?> key) {
        if (number < least) {
            throw invalid(key.word() + " cannot be " + number, "give " + least + " or more");
        }
        return number;
    }

    static VarveException invalid(String problem, String fix) {
        return new VarveException(ErrorCode.INVALID_JOB, problem, fix);
    }

    @Override
    public final boolean equals(@Nullable Object other) {
        return other instanceof Value that && getClass() == that.getClass() && settings.equals(that.settings);
    }

    @Override
    public final int hashCode() {
        return settings.hashCode();
    }

    @Override
    public String toString() {
        return settings.toString();
    }
}
