package dev.varve.runtime.export;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;

import dev.varve.api.error.VarveException;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.publish.Cells;
import dev.varve.connectors.publish.Slicing;
import dev.varve.connectors.publish.SqlTable;
import dev.varve.planner.delivery.SliceLedger;
import dev.varve.planner.delivery.SliceLedger.Sum;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.table.Target;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.StructType;

/** Publishes to a table in a database, replacing the slices whose rows have changed. It reads only files that are new or hold one. */
final class SqlPublication extends Publication {
    private final SqlTable destination;

    SqlPublication(Target target, SqlTable destination) {
        super(target, destination.toString(), "");
        this.destination = destination;
    }

    @Override
    String holding() {
        return destination.holding();
    }

    @Override
    public List<String> check(Source table, SinkCursor cursor) {
        try {
            destination.markFor(table.visible(table.columns()).schema());
        } catch (VarveException e) {
            // A database that is down must not hold the table up.
            if (e.code().exitCode() == 2) {
                throw e;
            }
        }
        return List.of();
    }

    @Override
    public void deliver(Source table, SinkCursor cursor, Outcome outcome) {
        StructType columns = table.visible(table.columns()).schema();
        Optional<String> mark = destination.markFor(columns).filter(unused -> !sendsAll());
        Slicing slicing = Slicing.of(columns, table.time(), target.run().zone());
        SliceLedger before = cursor.memory(SliceLedger.class).orElse(SliceLedger.NONE);
        String next = UUID.randomUUID().toString().replace("-", "");
        SliceLedger after = survey(table, slicing, before, next);
        Optional<Long> sent = before.changesTo(after, mark).flatMap(slices -> {
            cursor.write("", before.whileReplacing(slices, mark.orElseThrow(), next));
            Dataset<Row> rows = read(
                            table,
                            target.files().stream()
                                    .filter(file -> after.hasAny(file.id(), slices))
                                    .toList())
                    .where(slices.isEmpty() ? lit(false) : slicing.slice().isInCollection(slices));
            return destination.deliver(
                    new SqlTable.Delivery(rows, slicing, Optional.of(slices), mark, next, after.rows()));
        });
        long rows = sent.or(() -> destination.deliver(new SqlTable.Delivery(
                        read(table, target.files()), slicing, Optional.empty(), Optional.empty(), next, after.rows())))
                .orElseThrow(this::changedMeanwhile);
        cursor.write(stamp(SqlTable.holding(next, after.rows())), after);
        report(outcome, rows, "");
    }

    /** The ledger of a destination that holds the table as it is now. */
    private SliceLedger survey(Source table, Slicing slicing, SliceLedger before, String mark) {
        String shape = shape() + " " + slicing;
        Map<String, Map<Integer, Sum>> known = before.reusable(shape);
        Map<String, Map<Integer, Sum>> sums = new HashMap<>();
        Map<Path, DataFile> unknown = new HashMap<>();
        for (DataFile file : target.files()) {
            sums.put(file.id(), new HashMap<>(known.getOrDefault(file.id(), Map.of())));
            if (!known.containsKey(file.id())) {
                unknown.put(file.in(target.location()).path(), file);
            }
        }
        Dataset<Row> rows = read(table, List.copyOf(unknown.values()));
        // A whole hash would overflow its sum.
        Column hash = col("hash");
        for (Row found : rows.select(
                        functions.input_file_name().as("file"),
                        slicing.slice().as("slice"),
                        Cells.hash(rows.schema()).as("hash"))
                .groupBy("file", "slice")
                .agg(count(lit(1)), sum(functions.shiftright(hash, 32)), sum(hash.bitwiseAND(0xFFFFFFFL)))
                .collectAsList()) {
            DataFile file = Objects.requireNonNull(unknown.get(new Path(URI.create(found.getString(0)))));
            Objects.requireNonNull(sums.get(file.id()))
                    .put(found.getInt(1), new Sum(found.getLong(2), (found.getLong(3) << 32) + found.getLong(4)));
        }
        return new SliceLedger(slicing.toString(), shape, Set.of(mark), sums, Set.of());
    }

    private static Dataset<Row> read(Source table, List<DataFile> files) {
        return table.visible(table.read(files, UnaryOperator.identity()));
    }

    @Override
    Optional<String> difference(Dataset<Row> rows) {
        return destination.difference(rows);
    }
}
