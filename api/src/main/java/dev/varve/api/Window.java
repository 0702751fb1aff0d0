package dev.varve.api;

import dev.varve.api.spi.Extent;
import org.jspecify.annotations.Nullable;

/** A run of whole calendar periods that ends with, and includes, a row's own. */
public final class Window {
    private static final int LONGEST = 100_000;

    private final Extent extent;

    Window(Extent extent) {
        if (extent instanceof Extent.Last last && (last.count() < 1 || last.count() > LONGEST)) {
            throw Value.invalid("a window cannot be " + last + " long", "give from 1 to 100,000, or \"all time\"");
        }
        this.extent = extent;
    }

    Extent extent() {
        return extent;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Window that && extent.equals(that.extent);
    }

    @Override
    public int hashCode() {
        return extent.hashCode();
    }

    @Override
    public String toString() {
        return extent.toString();
    }
}
