package dev.varve.planner.algebra;

import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;

/** A user's Spark SQL over one row, and where it was said. */
public record Sql(String text, Place place) {
    /** A reference to a column by its exact name. */
    public static Sql column(String name, Place place) {
        return new Sql(SafeNames.quote(name), place);
    }

    @Override
    public String toString() {
        return text.replaceFirst("^`(\\w+)`$", "$1");
    }
}
