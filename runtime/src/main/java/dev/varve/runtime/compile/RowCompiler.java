package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.row_number;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Select;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Periods;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;

/** Compiles the nodes that change a row's shape: joins to a lookup table, and a derived table's columns. */
public final class RowCompiler {
    private static final String KEY = "_varve_key";
    private static final String RANK = "_varve_rank";
    private static final String ORDER = "_varve_order";
private static final String TIME = "_varve_time";

    private RowCompiler() {}

    /** A lookup table as its keys, then the columns that it adds. {@code analyzer} is over {@code table}. */
    public static Dataset<Row> prepare(
            Join node, ExpressionAnalyzer analyzer, Dataset<Row> table, List<String> hidden) {
        List<Column> keys = IntStream.range(0, node.keys().size())
                .mapToObj(i -> analyzer.key(table, node.keys().get(i).theirs())
                        .column()
                        .as(KEY + i))
                .toList();
        Set<String> left = Stream.concat(
                        node.keys().stream().map(key -> key.theirs().toString()), hidden.stream())
                .map(SafeNames::fold)
                .collect(Collectors.toSet());
        List<Column> columns = node.columns().isEmpty()
                ? Stream.of(table.columns())
                        .filter(name -> !left.contains(SafeNames.fold(name)))
                        .map(Rows::column)
                        .toList()
                : node.columns().stream()
                        .map(field ->
                                analyzer.value(table, field.sql()).column().as(field.name()))
                        .toList();
        return Cells.select(table, Cells.join(keys, columns));
    }

    /** Throws if a prepared table has a key twice. A NULL key matches nothing, so it may repeat. */
    public static void refuseDuplicates(Join node, Dataset<Row> prepared) {
        List<String> keys = Cells.numbered(KEY, node.keys().size());
        prepared.where(keys.stream().map(key -> col(key).isNotNull()).reduce(lit(true), Column::and))
                .groupBy(Rows.columns(keys))
                .count()
                .where(col("count").gt(1))
                .takeAsList(1)
                .forEach(row -> {
                    throw new VarveException(
                                    ErrorCode.BAD_DATA,
                                    node.table() + " has " + Words.count(row.getLong(keys.size()), "row")
                                            + " with the duplicate key "
                                            + IntStream.range(0, keys.size())
                                                    .mapToObj(i ->
                                                            node.keys().get(i).theirs() + " = "
                                                                    + Words.quote(String.valueOf(row.get(i))))
                                                    .collect(Collectors.joining(", ")),
                                    "a lookup needs one row for each key; make that table with select and distinct")
                            .at(node.place());
                });
    }

    static Dataset<Row> join(Compilation context, Join node, Dataset<Row> rows) {
        Dataset<Row> table = Objects.requireNonNull(context.inputs.lookups().get(node));
        List<String> keys = Cells.numbered(KEY, node.keys().size());
        Set<String> taken = Stream.of(rows.columns()).map(SafeNames::fold).collect(Collectors.toSet());
        Stream.of(table.columns())
                .filter(name -> taken.contains(SafeNames.fold(name)))
                .findFirst()
                .ifPresent(name -> {
                    throw new VarveException(
                                    ErrorCode.INVALID_JOB,
                                    "the rows have a column \"" + name + "\", and " + node.table()
                                            + " would add another",
                                    "list the columns to take, or rename it as in columns: {other_" + name + ": " + name
                                            + "}")
                            .at(node.place().at(Keys.COLUMNS))
                            .blaming(name);
                });
        Column matches = lit(true);
        Dataset<Row> keyed = rows;
        for (int i = 0; i < keys.size(); i++) {
            DataType theirs = table.schema().apply(keys.get(i)).dataType();
            Predicate<DataType> comparable = own -> DataType.equalsIgnoreNullability(own, theirs)
                    || (own instanceof NumericType && theirs instanceof NumericType);
            keyed = keyed.withColumn(
                    "own" + keys.get(i),
                    context.analyzer
                            .value(
                                    rows,
                                    node.keys().get(i).own(),
                                    comparable,
                                    theirs.sql() + ", as in " + node.table() + ",",
                                    "cast it, as in key: {\"string(id)\": id}")
                            .column());
            matches = matches.and(col("own" + keys.get(i)).equalTo(col(keys.get(i))));
        }
        return Rows.without(
                keyed.join(table, matches, "left"),
                keys.stream().flatMap(key -> Stream.of(key, "own" + key)).toList());
    }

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
