package dev.varve.runtime.table;

import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.sql.Periods;
import dev.varve.runtime.store.Layouts;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Writes the files that replace some days of a computed table. Those that hold such days are rewritten whole.
 *
 * @param dateColumn says on which day a row lies; without one, all days are replaced
 * @param layoutOf gives the layout of a table with some columns
 */
public record ResultWriter(
        Target target, Optional<String> dateColumn, Days replaced, Function<StructType, TableLayout> layoutOf) {
    /** Smaller files of an unpartitioned result are rewritten whatever their days, so that nightly runs do not pile them up. */
    private static final long SMALL = 4 << 20;

    /** A change, and how many of its rows are new. */
    public record Staged(Change change, long rows) {}

    /** Leaves out the rows of other days. */
    public static Dataset<Row> on(Days days, Optional<String> dateColumn, Dataset<Row> rows) {
        return days.equals(Days.ALL) ? rows : rows.where(Periods.within(Rows.column(dateColumn.orElseThrow()), days));
    }

    /**
     * Keeps the table's rows of other days, unless {@code whole}.
     *
     * @param widen gives kept rows the columns that only the computed ones have, where NULL would be wrong
     * @param arrange puts rows in the order in which a layout is to be given them
     */
    public Staged stage(
            Dataset<Row> computed,
            boolean whole,
            UnaryOperator<Dataset<Row>> widen,
            BiFunction<Dataset<Row>, TableLayout, Dataset<Row>> arrange) {
        Dataset<Row> rows = on(replaced, dateColumn, computed);
        // Only beside rows that outlive their source can the columns change without a rebuild.
        Optional<StructType> same = target.table()
                .filter(table -> !whole)
                .map(Layouts::ownColumns)
                .filter(own -> own.catalogString().equals(computed.schema().catalogString()));
        List<DataFile> removed = same.isPresent() ? touched(target.table().orElseThrow()) : target.files();
        long carried = 0;
        if (!whole && !removed.isEmpty()) {
            Dataset<Row> kept = on(Days.ALL.minus(replaced), dateColumn, target.readOwn(removed));
            carried = kept.count();
            rows = rows.unionByName(same.isPresent() ? kept : widen.apply(kept), same.isEmpty());
        }
        StructType columns = same.orElse(SparkTypes.withCommentsOnly(rows.schema()));
        TableLayout layout = layoutOf.apply(columns);
        TableWrite write =
                target.committer().begin(columns, layout, dateColumn.stream().toList());
        List<DataFile> added = new LayoutWriter(target, write, layout)
                .stage(arrange.apply(new PartitionColumn(layout).retained(rows), layout), target.filesBut(removed));
        return new Staged(new Change(write, added, removed), DataFile.rows(added) - carried);
    }

    private List<DataFile> touched(TableVersion table) {
        StructField column = Stream.of(table.schema().fields())
                .filter(field -> field.name().equalsIgnoreCase(dateColumn.orElseThrow()))
                .findFirst()
                .orElseThrow();
        return table.files().stream()
                .filter(file -> (table.partitionColumns().isEmpty() && file.size() < SMALL)
                        || Statistics.days(table, file, column, target.run().zone())
                                .orElse(Days.ALL)
                                .overlaps(replaced))
                .toList();
    }
}
