package dev.varve.api;

import dev.varve.api.spi.Extent;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/** A run of whole calendar periods that ends with, and includes, a row's own. */
public final class Window extends Value {
    private static final int LONGEST = 100_000;

    Window(Extent extent) {
        super(Settings.NONE.with(Keys.OVER, extent));
        if (extent instanceof Extent.Last last && (last.count() < 1 || last.count() > LONGEST)) {
            throw invalid("a window cannot be " + last + " long", "give from 1 to 100,000, or \"all time\"");
        }
    }

    Extent extent() {
        return settings.get(Keys.OVER);
    }

    @Override
    public String toString() {
        return extent().toString();
    }
}
