package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;

/**
 * Tells, for each period, who is new, who stayed, who came back and who left. Its columns are {@code period}, the keys, {@code active},
 * {@code new}, {@code retained}, {@code resurrected}, {@code churned} and {@code complete}.
 */
public final class LifecycleRecipe extends GroupingRecipe<LifecycleRecipe> {
    LifecycleRecipe(Settings settings) {
        super("lifecycle", Keys.PER_OR_DAY, settings, LifecycleRecipe::new);
    }

    /** The SQL that identifies an entity. Required. Rows without one are left out, and counted in a warning. */
    public LifecycleRecipe entity(String sql) {
        return with(Keys.ENTITY, sql);
    }
}
