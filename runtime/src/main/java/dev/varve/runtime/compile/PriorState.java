package dev.varve.runtime.compile;

import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.lowering.PivotColumns;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * What earlier runs left for this one.
 *
 * @param partials the files of stored partial states, which stand for the source days that are not read
 * @param asRows whether states are stored as the plain path stores them, whichever path runs
 * @param result the result as it stands, if part of it stays
 * @param names those that a pivot's columns have had
 */
public record PriorState(
        List<StoredFile> partials,
        boolean asRows,
        Optional<Supplier<Dataset<Row>>> result,
        List<PivotColumns.Given> names) {
    public static PriorState named(List<PivotColumns.Given> names) {
        return new PriorState(List.of(), false, Optional.empty(), names);
    }
}
