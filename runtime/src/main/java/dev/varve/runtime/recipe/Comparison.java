package dev.varve.runtime.recipe;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.not;

import dev.varve.connectors.spark.Rows;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;

/** Compares a result with its rebuild, row by row. */
final class Comparison {
    /** Floating-point sums depend on their order. Values agree within this share of the greater, or of 1. */
    static final double TOLERANCE = 1e-9;

    private static final String SIDE = "(found in)";

    private Comparison() {}

    /** The rows that differ, from both sides, with those of one identity next to each other. */
    static Dataset<Row> differences(Dataset<Row> stored, Dataset<Row> rebuilt, List<String> identity) {
        List<String> values = Stream.of(stored.columns())
                .filter(name -> !identity.contains(name))
                .toList();
        Dataset<Row> both = comparable(stored, "table").unionByName(comparable(rebuilt, "rebuild"));
        var sameRow = org.apache.spark.sql.expressions.Window.partitionBy(Rows.columns(identity));
        Column side = Rows.column(SIDE);
        List<Column> differs = new ArrayList<>(List.of(
                count(lit(1)).over(sameRow).notEqual(2),
                min(side).over(sameRow).equalTo(max(side).over(sameRow))));
        for (String name : values) {
            Column one = functions.first(Rows.column(name)).over(sameRow);
            Column other = functions.last(Rows.column(name)).over(sameRow);
            DataType type = stored.schema().apply(name).dataType();
            Column close = type instanceof DoubleType || type instanceof FloatType
                    ? functions
                            .abs(one.minus(other))
                            .leq(functions
                                    .least(
                                            lit(Double.MAX_VALUE),
                                            functions.greatest(functions.abs(one), functions.abs(other), lit(1.0)))
                                    .multiply(TOLERANCE))
                    : lit(false);
            differs.add(not(one.eqNullSafe(other).or(coalesce(close, lit(false)))));
        }
        return both.withColumn("(differs)", functions.array_contains(array(differs.toArray(Column[]::new)), true))
                .where(Rows.column("(differs)"))
                .drop("(differs)")
                .orderBy(Rows.columns(
                        Stream.concat(identity.stream(), Stream.of(SIDE)).toList()));
    }

    private static Dataset<Row> comparable(Dataset<Row> rows, String side) {
        return rows.select(Stream.concat(
                        Stream.of(lit(side).as(SIDE)),
                        Stream.of(rows.schema().fields())
                                .map(field -> RowOrdering.isOrderable(field.dataType())
                                        ? Rows.column(field.name())
                                        : Rows.column(field.name())
                                                .cast(DataTypes.StringType)
                                                .as(field.name())))
                .toArray(Column[]::new));
    }
}
