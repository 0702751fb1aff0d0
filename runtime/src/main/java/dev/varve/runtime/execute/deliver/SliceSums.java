package dev.varve.runtime.execute.deliver;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;

import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.publish.CellValues;
import dev.varve.planner.delivery.SliceLedger.Sum;
import dev.varve.runtime.observe.table.Target;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;

/** Sums a table's rows by file and slice, so that a delivery can tell which slices have changed. */
final class SliceSums {
    private SliceSums() {}

    /** By the id of each of the table's files. Only those that are not {@code known} are given to {@code read}. */
    static Map<String, Map<Integer, Sum>> of(
            Target target,
            Map<String, Map<Integer, Sum>> known,
            Function<List<DataFile>, Dataset<Row>> read,
            Column slice) {
        Map<String, Map<Integer, Sum>> sums = new HashMap<>();
        Map<Path, DataFile> unknown = new HashMap<>();
        for (DataFile file : target.files()) {
            sums.put(file.id(), new HashMap<>(known.getOrDefault(file.id(), Map.of())));
            if (!known.containsKey(file.id())) {
                unknown.put(file.in(target.location()).path(), file);
            }
        }
        if (unknown.isEmpty()) {
            return sums;
        }
        Dataset<Row> rows = read.apply(List.copyOf(unknown.values()));
        // A whole hash would overflow its sum.
        Column hash = col("hash");
        for (Row found : rows.select(
                        functions.input_file_name().as("file"),
                        slice.as("slice"),
                        CellValues.hash(rows.schema()).as("hash"))
                .groupBy("file", "slice")
                .agg(count(lit(1)), sum(functions.shiftright(hash, 32)), sum(hash.bitwiseAND(0xFFFFFFFL)))
                .collectAsList()) {
            DataFile file = Objects.requireNonNull(unknown.get(new Path(URI.create(found.getString(0)))));
            Objects.requireNonNull(sums.get(file.id()))
                    .put(found.getInt(1), new Sum(found.getLong(2), (found.getLong(3) << 32) + found.getLong(4)));
        }
        return sums;
    }
}
