package dev.varve.runtime.observe.table;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.row_number;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Structs;
import dev.varve.runtime.report.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;

/** Compares a result with its rebuild, row by row. */
public final class Comparison {
    /** Floating-point sums depend on their order. Values agree within this share of the greater, or of 1. */
    public static final double TOLERANCE = 1e-9;

    private static final String NUMBER = "(number)";
    private static final String SIDE = "(found in)";

    private Comparison() {}

    /**
     * Throws unless a table has the columns and rows of its rebuild.
     *
     * @param compared picks the rows that can be compared
     * @param identity the columns that tell rows apart, if some do
     */
    public static void verify(
            Target target,
            UnaryOperator<Dataset<Row>> compared,
            Dataset<Row> computed,
            Optional<List<String>> identity,
            String fix,
            Outcome outcome) {
        String table = target.name();
        Dataset<Row> all = target.readOwn(target.files());
        Dataset<Row> stored = compared.apply(all);
        Dataset<Row> rebuilt = compared.apply(new PartitionColumn(target.layout()).retained(computed));
        if (!stored.schema().catalogString().equals(rebuilt.schema().catalogString())) {
            throw ErrorCode.VERIFICATION_FAILED.failure(
                    table + " has the columns " + stored.schema().simpleString() + ", and a rebuild has "
                            + rebuilt.schema().simpleString(),
                    fix);
        }
        Dataset<Row> differences = identity.map(names -> differences(stored, rebuilt, names))
                .orElseGet(() -> differences(stored, rebuilt));
        if (!differences.isEmpty()) {
            throw ErrorCode.VERIFICATION_FAILED.failure(
                    table + " differs from a rebuild, first in these rows\n" + Checks.sample(differences), fix);
        }
        outcome.decide(
                Action.UNCHANGED,
                Words.count(stored.equals(all) ? DataFile.rows(target.files()) : stored.count(), "row")
                        + " equal to a rebuild");
    }

    /** The first rows in which two Datasets differ, if they do, each with the name of the one that has it. */
    public static Optional<String> sample(Dataset<Row> one, String name, Dataset<Row> other, String otherName) {
        Dataset<Row> rows = differences(one, other);
        Column side = functions.when(Rows.column(SIDE).equalTo("table"), name).otherwise(otherName);
        return rows.isEmpty() ? Optional.empty() : Optional.of(Checks.sample(rows.withColumn(SIDE, side)));
    }

    /** Rows without an identity are told apart by their exact columns, and among equals by their order. */
    private static Dataset<Row> differences(Dataset<Row> stored, Dataset<Row> rebuilt) {
        List<String> exact = Structs.names(stored.schema(), field -> !isInexact(field.dataType()));
        List<String> inexact = Structs.names(stored.schema(), field -> isInexact(field.dataType()));
        Column[] order =
                MoreLists.prepend(lit(0), List.of(Rows.columns(inexact))).toArray(Column[]::new);
        Column number =
                row_number().over(Window.partitionBy(Rows.columns(exact)).orderBy(order));
        UnaryOperator<Dataset<Row>> numbered =
                rows -> comparable(rows, "").drop(SIDE).withColumn(NUMBER, number);
        return differences(numbered.apply(stored), numbered.apply(rebuilt), MoreLists.append(exact, NUMBER))
                .drop(NUMBER);
    }

    public static boolean isInexact(DataType type) {
        return type instanceof DoubleType || type instanceof FloatType;
    }

    public static Column areClose(Column one, Column other) {
        Column size = functions.greatest(functions.abs(one), functions.abs(other), lit(1.0));
        return functions
                .abs(one.minus(other))
                .leq(functions.least(lit(Double.MAX_VALUE), size).multiply(TOLERANCE));
    }

    /** The rows that differ, from both sides, with those of one identity next to each other. */
    private static Dataset<Row> differences(Dataset<Row> stored, Dataset<Row> rebuilt, List<String> identity) {
        List<String> values = Stream.of(stored.columns())
                .filter(name -> !identity.contains(name))
                .toList();
        Dataset<Row> both = comparable(stored, "table").unionByName(comparable(rebuilt, "rebuild"));
        var sameRow = Window.partitionBy(Rows.columns(identity));
        Column side = Rows.column(SIDE);
        List<Column> differs = new ArrayList<>(List.of(
                count(lit(1)).over(sameRow).notEqual(2),
                min(side).over(sameRow).equalTo(max(side).over(sameRow))));
        for (String name : values) {
            Column one = functions.first(Rows.column(name)).over(sameRow);
            Column other = functions.last(Rows.column(name)).over(sameRow);
            DataType type = stored.schema().apply(name).dataType();
            Column close = isInexact(type) ? areClose(one, other) : lit(false);
            differs.add(not(one.eqNullSafe(other).or(coalesce(close, lit(false)))));
        }
        return both.withColumn("(differs)", functions.array_contains(array(differs.toArray(Column[]::new)), true))
                .where(Rows.column("(differs)"))
                .drop("(differs)")
                .orderBy(Rows.columns(MoreLists.append(identity, SIDE)));
    }

    private static Dataset<Row> comparable(Dataset<Row> rows, String side) {
        return rows.select(Stream.concat(
                        Stream.of(lit(side).as(SIDE)),
                        Stream.of(rows.schema().fields())
                                .map(field -> Rows.comparable(Rows.column(field.name()), field.dataType())
                                        .as(field.name())))
                .toArray(Column[]::new));
    }
}
