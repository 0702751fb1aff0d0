package dev.varve.runtime.execute.deliver;

import static org.apache.spark.sql.functions.lit;

import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.publish.Slicing;
import dev.varve.planner.delivery.SliceLedger;
import dev.varve.planner.delivery.SliceLedger.Sum;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A publication that replaces the slices whose rows have changed. It reads only files that are new or hold one. */
abstract class SlicedPublication extends Publication {
    SlicedPublication(Target target, String destination, String definition) {
        super(target, destination, definition);
    }

    static SliceLedger ledger(SinkCursor cursor) {
        return cursor.memory(SliceLedger.class).orElse(SliceLedger.NONE);
    }

    static String newMark() {
        return UUID.randomUUID().toString().replace("-", "");
    }

    /** The ledger of a destination that holds the table as it is now. A change of {@code terms} replaces all rows. */
    final SliceLedger survey(Source table, Slicing slicing, String terms, SliceLedger before, String mark) {
        String shape = shape() + " " + slicing;
        Map<String, Map<Integer, Sum>> sums =
                SliceSums.of(target, before.reusable(shape), files -> read(table, files), slicing.slice());

        return new SliceLedger(slicing + terms, shape, Set.of(mark), sums, Set.of());
    }

    static Dataset<Row> read(Source table, List<DataFile> files) {
        return table.visible(table.read(files, UnaryOperator.identity()));
    }

    final Dataset<Row> read(Source table, Slicing slicing, SliceLedger ledger, Set<Integer> slices) {
        return read(
                        table,
                        target.files().stream()
                                .filter(file -> ledger.hasAny(file.id(), slices))
                                .toList())
                .where(slices.isEmpty() ? lit(false) : slicing.slice().isInCollection(slices));
    }
}
