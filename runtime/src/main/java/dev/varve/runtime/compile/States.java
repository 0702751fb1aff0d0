package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.udf;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import dev.varve.api.spi.Aggregation;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.Sql;
import dev.varve.runtime.kernel.Merge;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.IntFunction;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NumericType;
import org.jspecify.annotations.Nullable;

/**
 * Splits measures into partial states, and finishes them again. One row is a partial state itself, so merging is the
 * only operation between the two. Measures that need the same state share it.
 */
final class States {
    /** A partial state: its value for one row, and how it merges. */
    record State(Merge merge, Column input) {}

    /** Where merged states are to be found. */
    record Merged(IntFunction<Column> states, IntFunction<Column> distinctCounts) {
        /** For measures that count nothing distinctly. */
        static Merged of(IntFunction<Column> states) {
            return new Merged(states, index -> {
                throw new IndexOutOfBoundsException(index);
            });
        }

        Column state(int index) {
            return states.apply(index);
        }

        /** The number of different values of one of {@link States#distinct()}. */
        Column distinctCount(int index) {
            return distinctCounts.apply(index);
        }
    }

    /** Finishes one measure. */
    interface Finish extends Function<Merged, Column> {}

    private final Compilation context;
    private final ExpressionAnalyzer analyzer;
    private final Dataset<Row> input;
    private final Column gate;
    private final Map<List<Object>, Integer> known = new HashMap<>();
    private final List<State> states = new ArrayList<>();
    private final List<Column> distinct = new ArrayList<>();

    /** Only rows of which {@code gate} is true are measured. */
    States(Compilation context, Dataset<Row> input, Column gate) {
        this.context = context;
        this.analyzer = context.analyzer;
        this.input = input;
        this.gate = gate;
    }

    List<State> states() {
        return states;
    }

    List<Merge> merges() {
        return states.stream().map(State::merge).toList();
    }

    /** Values that must be grouped by until the last merge, as an exact distinct count has no smaller state. */
    List<Column> distinct() {
        return distinct;
    }

    /** The state that counts a measure's rows, and is NULL over none. */
    int rows(Metric metric) {
        return state(Merge.SUM, "rows", metric, lit(1L));
    }

    Finish add(Metric metric) {
        if (metric.argument().isEmpty()) {
            return orZero(rows(metric));
        }
        Sql sql = metric.argument().get();
        return switch (metric.function()) {
            case COUNT -> orZero(counted(metric, analyzer.value(input, sql).column()));
            case SUM -> total(metric, number(sql));
            case AVG -> mean(metric, number(sql));
            case MIN, MAX -> {
                int extreme = state(
                        metric.function() == Aggregation.MIN ? Merge.MIN : Merge.MAX,
                        "of " + sql,
                        metric,
                        analyzer.key(input, sql).column());
                yield merged -> merged.state(extreme);
            }
            case FIRST, LAST -> {
                // With the time turned round for the last, the least pair wins either way, and so does the least value
                // of a tie.
                Column value = analyzer.key(input, sql).column();
                Column time = metric.function() == Aggregation.FIRST
                        ? context.ordinal()
                        : functions.bitwise_not(context.ordinal());
                int pair = state(
                        Merge.MIN,
                        metric.function() + " " + sql,
                        metric,
                        when(value.isNotNull().and(time.isNotNull()), struct(time.as("time"), value.as("value"))));
                yield merged -> merged.state(pair).getField("value");
            }
            case EVERY, SOME -> {
                boolean every = metric.function() == Aggregation.EVERY;
                int extreme = state(
                        every ? Merge.MIN : Merge.MAX,
                        "truth " + sql,
                        metric,
                        analyzer.condition(input, sql).cast(DataTypes.IntegerType));
                yield merged -> coalesce(merged.state(extreme).equalTo(1), lit(every));
            }
            case COUNT_DISTINCT -> {
                int index = distinct.size();
                distinct.add(when(applies(metric), analyzer.key(input, sql).column()));
                yield merged -> coalesce(merged.distinctCount(index), lit(0L));
            }
            case APPROX_DISTINCT -> {
                Column value = analyzer.key(input, sql).column();
                int sketch = state(Merge.SKETCH, "of " + sql, metric, when(value.isNotNull(), xxhash64(value)));
                yield merged -> udf(
                                (org.apache.spark.sql.api.java.UDF1<byte[], Long>) States::estimate, DataTypes.LongType)
                        .apply(merged.state(sketch));
            }
        };
    }

    /** Unlike the estimator that Spark uses, this one does not depend on the order in which values came. */
    private static long estimate(byte @Nullable [] sketch) {
        return sketch == null
                ? 0
                : Math.round(
                        org.apache.datasketches.hll.HllSketch.heapify(sketch).getCompositeEstimate());
    }

    private Finish total(Metric metric, ExpressionAnalyzer.Typed value) {
        int rows = rows(metric);
        DataType type = sumType(value.type());
        int sum = summed(metric, value, type);
        return merged -> when(merged.state(rows).isNull(), lit(0).cast(type)).otherwise(merged.state(sum));
    }

    private Finish mean(Metric metric, ExpressionAnalyzer.Typed value) {
        int count = counted(metric, value.column());
        if (value.type() instanceof DecimalType decimal) {
            int sum = summed(metric, value, sumType(decimal));
            DataType type = bounded(
                    decimal.precision() + 4, Math.min(decimal.scale() + 4, decimal.scale() + 38 - decimal.precision()));
            return merged -> udf(
                            (org.apache.spark.sql.api.java.UDF2<BigDecimal, Long, BigDecimal>) States::divide, type)
                    .apply(merged.state(sum), merged.state(count));
        }
        int sum = summed(metric, value, DataTypes.DoubleType);
        return merged -> merged.state(sum).divide(merged.state(count));
    }

    /** Spark's own division of wide decimals keeps only six places. */
    private static @Nullable BigDecimal divide(@Nullable BigDecimal sum, @Nullable Long count) {
        return sum == null || count == null
                ? null
                : sum.divide(BigDecimal.valueOf(count), DecimalType.MAX_SCALE() + 1, RoundingMode.DOWN);
    }

    private static DataType sumType(DataType type) {
        return type instanceof DecimalType decimal
                ? bounded(decimal.precision() + 10, decimal.scale())
                : type instanceof IntegralType ? DataTypes.LongType : DataTypes.DoubleType;
    }

    private static DataType bounded(int precision, int scale) {
        return DataTypes.createDecimalType(Math.min(precision, DecimalType.MAX_PRECISION()), scale);
    }

    private ExpressionAnalyzer.Typed number(Sql sql) {
        return analyzer.value(
                input,
                sql,
                type -> type instanceof NumericType,
                "a number",
                "cast it, or give the column a type where it is migrated");
    }

    private int summed(Metric metric, ExpressionAnalyzer.Typed value, DataType type) {
        return state(
                Merge.SUM,
                type + " " + metric.argument(),
                metric,
                value.column().cast(type));
    }

    private int counted(Metric metric, Column value) {
        return state(Merge.SUM, "count " + metric.argument(), metric, when(value.isNotNull(), 1L));
    }

    private static Finish orZero(int state) {
        return merged -> coalesce(merged.state(state), lit(0L));
    }

    private int state(Merge merge, String meaning, Metric metric, Column value) {
        Column applies = applies(metric);
        return known.computeIfAbsent(List.of(merge, meaning, metric.condition().map(Sql::text)), unused -> {
            states.add(new State(merge, when(applies, value)));
            return states.size() - 1;
        });
    }

    private Column applies(Metric metric) {
        return metric.condition()
                .map(sql -> gate.and(analyzer.condition(input, sql)))
                .orElse(gate);
    }
}
