package dev.varve.runtime.recipe;

import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Top;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/** Replaces some days of a result, by rewriting the files that hold them. */
final class ResultFiles {
    /** Smaller files of an unpartitioned result are rewritten whatever their days, so that nightly runs do not pile them up. */
    private static final long SMALL = 4 << 20;

    private ResultFiles() {}

    /** The files to remove. Their rows on other days must be written again. */
    static List<DataFile> touchedBy(TableVersion table, String dateColumn, ZoneId zone, Days replaced) {
        StructField column = Stream.of(table.schema().fields())
                .filter(field -> field.name().equalsIgnoreCase(dateColumn))
                .findFirst()
                .orElseThrow();
        return table.files().stream()
                .filter(file -> (table.partitionColumns().isEmpty() && file.size() < SMALL)
                        || Statistics.days(table, file, column, zone)
                                .orElse(Days.ALL)
                                .overlaps(replaced))
                .toList();
    }

    /** The rows of a result without a layout, in the order in which they are stored: by period across files, so that a refresh rewrites few. */
    static Dataset<Row> arranged(Dataset<Row> rows, Plan plan) {
        Column[] identity = Rows.columns(plan.identity());
        if (plan.find(Top.class).isPresent() || identity.length == 0) {
            return rows;
        }
        // Sorting samples its input first.
        return plan.calendar().isPresent()
                ? Rows.settled(rows).orderBy(identity)
                : rows.hint("rebalance").sortWithinPartitions(identity);
    }
}
