package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.row_number;

import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Select;
import dev.varve.runtime.sql.Periods;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;

/** Compiles a derived table's columns. */
final class RowCompiler {

    private static final String RANK = "_varve_rank";
    private static final String ORDER = "_varve_order";
    private static final String TIME = "_varve_time";

    private RowCompiler() {}

    static Dataset<Row> select(Compilation context, Select node, Dataset<Row> rows) {
        Map<String, Column> columns = new LinkedHashMap<>();
        Map<String, Column> computed = new LinkedHashMap<>();
        node.allBut().ifPresent(hidden -> Stream.of(rows.columns())
                .filter(name -> !hidden.contains(name))
                .forEach(name -> columns.put(SafeNames.fold(name), Rows.column(name))));
        for (Field field : node.fields()) {
            Column value = context.analyzer
                    .value(rows, field.sql(), SparkTypes::isStorable, "a type that a table can hold", "cast it")
                    .column();
            columns.put(SafeNames.fold(field.name()), value.as(field.name()));
            computed.put(field.name(), value);
        }
        Dataset<Row> selected = Cells.select(rows, List.copyOf(columns.values()));
        if (node.distinct().isEmpty()) {
            return selected;
        }
        Column time = context.plan.scan().time().isPresent()
                ? context.time().column()
                : lit(null).cast(DataTypes.DateType);
        computed.put(TIME, time);
        computed.put(ORDER, context.plan.scan().order().map(context::ordinal).orElse(time));
        Dataset<Row> both = rows.withColumns(computed);
        List<Column> all = Stream.of(selected.schema().fields())
                .map(field -> Rows.comparable(Rows.column(field.name()), field.dataType()))
                .toList();
        List<Column> keys = node.distinct().get().isEmpty()
                ? all
                : node.distinct().get().stream()
                        .map(sql -> context.analyzer.key(both, sql).column())
                        .toList();
        Column rank = row_number()
                .over(org.apache.spark.sql.expressions.Window.partitionBy(
                                Cells.join(List.of(Periods.day(col(TIME))), keys)
                                        .toArray(Column[]::new))
                        .orderBy(Cells.join(List.of(col(ORDER)), all).stream()
                                .map(Column::asc_nulls_last)
                                .toArray(Column[]::new)));
        return both.withColumn(RANK, rank)
                .where(col(RANK).equalTo(1))
                .select(Rows.columns(List.of(selected.columns())));
    }
}
