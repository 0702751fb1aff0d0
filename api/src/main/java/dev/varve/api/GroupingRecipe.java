package dev.varve.api;

import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import java.util.function.Function;

/**
 * A recipe whose rows are grouped by period and keys. NULL is a group like any other.
 *
 * @param <R> the kind of recipe, which each method returns
 */
public abstract sealed class GroupingRecipe<R extends GroupingRecipe<R>> extends Recipe<R>
        permits AggregateRecipe,
                PivotRecipe,
                RetentionRecipe,
                TrailingRecipe,
                FunnelRecipe,
                LifecycleRecipe,
                AttributionRecipe {
    private final Key<Grain> per;

    GroupingRecipe(String kind, Key<Grain> per, Settings settings, Function<Settings, R> constructor) {
        super(kind, settings, constructor);
        this.per = per;
    }

    /** Groups by calendar periods of this length, up to the as-of day. */
    public final R per(Grain grain) {
        return with(per, grain);
    }

    /** Adds columns as keys. A nested field, such as {@code geo.country}, is named by its last part. */
    public final R by(String... columns) {
        return addingAll(Keys.BY, references(columns));
    }

    /** Adds a key that is computed from each row. */
    public final R byExpression(String name, String sql) {
        return adding(Keys.BY, new Named<>(name, sql));
    }
}
