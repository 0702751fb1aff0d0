package dev.varve.api;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import java.util.function.Function;

/**
 * A result computed from a source: a warehouse table ({@code app.events}), a catalog table (three parts), a path, a
 * shard pattern or a temporary view. All SQL is Spark SQL over one row, in ANSI mode and in the job's zone.
 *
 * @param <R> the kind of recipe, which each method returns
 */
public abstract sealed class Recipe<R extends Recipe<R>> extends Step<R>
        permits GroupingRecipe, CohortRecipe, IdentitiesRecipe, SelectRecipe, SessionsRecipe, TouchRows {
    Recipe(String kind, Settings settings, Function<Settings, R> constructor) {
        super(kind, settings, constructor);
    }

    /** Uses only the source's rows of which the condition is true. */
    public final R where(String condition) {
        return with(Keys.WHERE, condition);
    }

    /**
     * The DATE or TIMESTAMP of a row. By default it is the column that the source is partitioned by, else its shard
     * date, else a result's {@code period}.
     */
    public final R time(String sql) {
        return with(Keys.TIME, sql);
    }

    /**
     * Unrolls arrays first, in turn. Each element takes the name of its array, so {@code flatten("hits", "hits.product")}
     * unrolls an array within an array. A row whose array is empty is kept, with NULL.
     */
    public final R flatten(String... arrays) {
        return addingAll(Keys.FLATTEN, references(arrays));
    }

    /** Unrolls an array, and gives its element another name. */
    public final R flattenAs(String name, String array) {
        return adding(Keys.FLATTEN, new Named<>(name, array));
    }

    /**
     * Gives each row the text column {@code person}, from a table that {@link Varve#identities} makes: the row's own user, else its
     * device's, else {@code device:} and the device's id. It comes after flattening and before lookups.
     */
    public final R identities(String table) {
        return with(Keys.IDENTITIES, table);
    }

    /** Adds another table's columns to each row, after flattening and before {@link #where}. */
    public final R lookup(Lookup lookup) {
        return adding(Keys.LOOKUP, lookup);
    }

    /** Adds a measure, as a column of that name. */
    public final R measure(String name, Measure measure) {
        return adding(Keys.MEASURES, new Named<>(name, measure));
    }

    /** Adds a column computed from one row of the result, earlier derived columns included. */
    public final R derive(String name, String sql) {
        return adding(Keys.DERIVE, new Named<>(name, sql));
    }
}
