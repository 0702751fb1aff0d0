package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.first;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.rank;
import static org.apache.spark.sql.functions.row_number;
import static org.apache.spark.sql.functions.udf;
import static org.apache.spark.sql.functions.when;

import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.spark.NeighbouringFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.UnstatedOrder;
import dev.varve.runtime.spark.Periods;
import dev.varve.runtime.vectorized.EarliestRows;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.api.java.UDF0;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Compiles a derived table's columns. */
final class RowCompiler {

    static final String TIME = "_varve_time";

    private static final String KEPT = "_varve_kept";
    private static final String ORDER = "_varve_order";

    private RowCompiler() {}

    static Dataset<Row> select(Compilation context, Select node, Dataset<Row> rows) {
        Dataset<Row> selected = selected(context, node, rows);
        return node.distinct().isEmpty()
                ? selected
                : distinct(context, node, withFields(context, node, rows), selected.schema());
    }

    /** As {@link Compilation#compileDayByDay} has it. */
    static Optional<Dataset<Row>> dayByDay(Compilation context, Select node, Dataset<Row> input) {
        Dataset<Row> selected = selected(context, node, input);
        return node.distinct().isEmpty()
                ? NeighbouringFiles.byPartition(selected)
                : distinctByDay(context, node, withFields(context, node, input), selected.schema());
    }

    private static Dataset<Row> selected(Compilation context, Select node, Dataset<Row> rows) {
        Map<String, Column> columns = new LinkedHashMap<>();
        node.allBut().ifPresent(hidden -> Stream.of(rows.columns())
                .filter(name -> !hidden.contains(name))
                .forEach(name -> columns.put(SafeNames.fold(name), Rows.column(name))));
        for (Field field : node.fields()) {
            columns.put(
                    SafeNames.fold(field.name()),
                    context.analyzer.storable(rows, field.sql()).as(field.name()));
        }
        return StateColumns.select(rows, List.copyOf(columns.values()));
    }

    /** The rows with the select's own columns, their time and their order, beside the columns that those do not replace. */
    static Dataset<Row> withFields(Compilation context, Select node, Dataset<Row> rows) {
        Map<String, Column> computed = new LinkedHashMap<>();
        node.fields().forEach(field -> computed.put(field.name(), context.analyzer.storable(rows, field.sql())));
        Column time = context.plan.scan().time().isPresent()
                ? context.time().column()
                : lit(null).cast(DataTypes.DateType);
        computed.put(TIME, time);
        Column order = context.plan.scan().order().map(context::ordinal).orElse(time);
        // Among the rows without a time, the ties still say which is the earliest.
        List<Column> terms = MoreLists.concat(List.of(order), Ties.of(context));
        for (int i = 0; i < terms.size(); i++) {
            computed.put(ORDER + i, terms.get(i));
        }
        return rows.withColumns(computed);
    }

    /** Rows of one day that agree in the {@code keys} are repeats. The earliest by {@code order}, and then the least by {@code all}, stays. */
    private record Repeats(List<Column> keys, List<Column> order, List<Column> all) {
        static Repeats of(Compilation context, Select node, Dataset<Row> rows, StructType selected) {
            List<Column> all = Stream.of(selected.fields())
                    .map(field -> Rows.comparable(Rows.column(field.name()), field.dataType()))
                    .toList();
            List<Column> keys = node.distinct().orElseThrow().stream()
                    .map(sql -> context.analyzer.key(rows, sql).column())
                    .toList();
            List<Column> order = List.of(Rows.columns(
                    StateColumns.numbered(ORDER, 1 + context.plan.scan().ties().size())));
            return new Repeats(keys.isEmpty() ? all : keys, order, all);
        }
    }

    private static Optional<Dataset<Row>> distinctByDay(
            Compilation context, Select node, Dataset<Row> rows, StructType selected) {
        Repeats repeats = Repeats.of(context, node, rows, selected);
        List<Column> shown = List.of(Rows.columns(List.of(selected.fieldNames())));
        List<Column> keys = MoreLists.concat(repeats.keys, List.of(Periods.day(col(TIME)))).stream()
                .distinct()
                .toList();
        List<Column> terms = MoreLists.concat(keys, repeats.order, repeats.all).stream()
                .distinct()
                .toList();
        List<Column> values = MoreLists.concat(terms, shown).stream().distinct().toList();
        Dataset<Row> sortable = StateColumns.select(rows, values)
                .toDF(StateColumns.keys(values.size()).toArray(String[]::new));
        EarliestRows earliest = new EarliestRows(
                sortable.schema().asNullable(),
                keys.size(),
                terms.size(),
                shown.stream().map(values::indexOf).toList(),
                terms.indexOf(repeats.order.get(0)),
                context.plan.scan().unstatedOrder().orElse(null),
                context.stages.kernelMemory());
        return earliest.inEachPartition(sortable, selected);
    }

    private static Dataset<Row> distinct(Compilation context, Select node, Dataset<Row> rows, StructType selected) {
        Repeats terms = Repeats.of(context, node, rows, selected);
        List<Column> order = terms.order;
        WindowSpec repeats = Window.partitionBy(MoreLists.concat(List.of(Periods.day(col(TIME))), terms.keys)
                        .toArray(Column[]::new))
                .orderBy(MoreLists.concat(order, terms.all).stream()
                        .map(Column::asc_nulls_last)
                        .toArray(Column[]::new));

        Column isEarliest = row_number().over(repeats).equalTo(1);
        Column rivalsIt = rank().over(repeats)
                .gt(1)
                .and(order.get(0).eqNullSafe(first(order.get(0)).over(repeats)));
        Column kept = context.plan
                .scan()
                .unstatedOrder()
                .map(unstated -> udf(new Refuse(unstated), DataTypes.BooleanType))
                .map(refusal -> when(rivalsIt, refusal.apply()).otherwise(isEarliest))
                .orElse(isEarliest);
        return rows.withColumn(KEPT, kept).where(col(KEPT)).select(Rows.columns(List.of(selected.fieldNames())));
    }

    private record Refuse(UnstatedOrder order) implements UDF0<Boolean> {
        @Override
        public Boolean call() {
            throw EarliestRows.refusal(order);
        }
    }
}
