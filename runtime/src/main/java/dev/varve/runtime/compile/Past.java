package dev.varve.runtime.compile;

import dev.varve.api.spi.Days;
import dev.varve.planner.lowering.PivotColumns;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What earlier runs left for this one. A plan computed from nothing has {@link #NONE}. */
public interface Past {
    Past NONE = new Past() {};

    /** A discovered pivot value as text, where no text is NULL, and the days of the periods that have it. */
    record Found(Optional<String> value, Days days) {}

    /** The partial result of the source's rows on the needed days. {@code rows} gives the fold's input on any days. */
    default Dataset<Row> partials(Folding folding, Function<Days, Dataset<Row>> rows, Days needed) {
        return folding.partial(rows.apply(needed));
    }

    /** The result as it stands, if part of it stays. */
    default Optional<Dataset<Row>> result() {
        return Optional.empty();
    }

    /** The days of the result that stay as they are for good, since their source rows have expired. */
    default Days frozen() {
        return Days.NONE;
    }

    /** Whether days outside the wanted ones may be left out of date. */
    default boolean isBackfill() {
        return false;
    }

    /** The discovered values, in the order of their columns. */
    default List<Found> values() {
        return List.of();
    }

    default List<PivotColumns.Given> names() {
        return List.of();
    }
}
