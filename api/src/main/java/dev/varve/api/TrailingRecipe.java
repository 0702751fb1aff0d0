package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * Measures over windows that end with each period, by default a day. Its columns are {@code period}, the keys, the
 * measures and {@code complete}. A group has a row for every period from its first to the as-of day.
 */
public final class TrailingRecipe extends GroupingRecipe<TrailingRecipe> {
    TrailingRecipe(Settings settings) {
        super("trailing", Keys.PER_OR_DAY, settings, TrailingRecipe::new);
    }

    /** Leaves out the rows whose windows are all empty. A job file says {@code quietRows: false}. */
    public TrailingRecipe withoutQuietRows() {
        return with(Keys.QUIET_ROWS, false);
    }
}
