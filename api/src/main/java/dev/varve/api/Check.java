package dev.varve.api;

import dev.varve.api.spi.Assertion;
import org.jspecify.annotations.Nullable;

/** A condition on a table that must hold before its rows are committed. */
public final class Check {
    private final Assertion assertion;

    Check(Assertion assertion) {
        this.assertion = assertion;
    }

    Assertion assertion() {
        return assertion;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Check that && assertion.equals(that.assertion);
    }

    @Override
    public int hashCode() {
        return assertion.hashCode();
    }

    @Override
    public String toString() {
        return assertion.toString();
    }
}
