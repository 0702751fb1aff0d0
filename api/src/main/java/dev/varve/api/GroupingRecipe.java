package dev.varve.api;

import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A recipe whose rows are grouped by period and keys. NULL is a group like any other.
 *
 * @param <R> the kind of recipe, which each method returns
 */
public abstract sealed class GroupingRecipe<R extends GroupingRecipe<R>> extends Recipe<R>
        permits AggregateRecipe, PivotRecipe, RetentionRecipe, TrailingRecipe {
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
        Stream<Named<String>> added = Stream.of(columns).map(GroupingRecipe::key);
        return with(
                Keys.BY, Stream.concat(settings.get(Keys.BY).stream(), added).toList());
    }

    /** Adds a key that is computed from each row. */
    public final R byExpression(String name, String sql) {
        return adding(Keys.BY, new Named<>(name, sql));
    }

    private static Named<String> key(String column) {
        if (column.endsWith("`")) {
            String last = column.substring(column.lastIndexOf('`', column.length() - 2) + 1, column.length() - 1);
            return new Named<>(SafeNames.of(last), column);
        }
        List<String> parts = List.of(column.split("\\.", -1));
        String sql = parts.stream()
                .map(part -> part.equals(SafeNames.of(part)) ? part : SafeNames.quote(part))
                .collect(Collectors.joining("."));
        return new Named<>(SafeNames.of(parts.get(parts.size() - 1)), sql);
    }
}
