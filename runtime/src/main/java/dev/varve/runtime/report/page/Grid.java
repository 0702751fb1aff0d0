package dev.varve.runtime.report.page;

import dev.varve.connectors.spark.Rows;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;

/** A result's first rows and columns as they are. */
record Grid(List<Cell> header, List<List<Cell>> rows) {
    private static final int ROWS = 100;
    private static final int COLUMNS = 50;

    record Cell(String text, boolean number) {}

    /** Rows that tie in {@code order} go by their columns. */
    static Grid of(Dataset<Row> result, List<Column> order, Consumer<String> notes) {
        List<StructField> fields =
                Stream.of(result.schema().fields()).limit(COLUMNS).toList();
        Column[] terms = Stream.concat(order.stream(), fields.stream().map(field -> Rows.comparable(
                                Rows.column(field.name()), field.dataType())
                        .asc_nulls_last()))
                .toArray(Column[]::new);
        List<Row> first = result.orderBy(terms)
                .limit(ROWS)
                .select(fields.stream().map(Text::of).toArray(Column[]::new))
                .collectAsList();
        Text.cut(notes, "first", ROWS, first.size() < ROWS ? first.size() : result.count(), "row");
        Text.cut(notes, "first", COLUMNS, result.schema().size(), "column");
        return new Grid(
                cells(fields, i -> fields.get(i).name()),
                first.stream().map(row -> cells(fields, row::getString)).toList());
    }

    /** Of a header and rows that are text already. */
    static Grid of(List<List<String>> texts) {
        List<List<Cell>> rows = texts.stream()
                .map(row -> row.stream().map(text -> new Cell(text, false)).toList())
                .toList();
        return new Grid(rows.get(0), rows.subList(1, rows.size()));
    }

    private static List<Cell> cells(List<StructField> fields, IntFunction<String> text) {
        return IntStream.range(0, fields.size())
                .mapToObj(i -> new Cell(text.apply(i), fields.get(i).dataType() instanceof NumericType))
                .toList();
    }
}
