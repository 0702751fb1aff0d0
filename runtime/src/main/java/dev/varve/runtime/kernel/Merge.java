package dev.varve.runtime.kernel;

import java.util.Comparator;
import java.util.function.BinaryOperator;
import org.apache.spark.sql.catalyst.util.TypeUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;

/** How two partial states become one. NULL is the state of no rows, and the order of merging does not matter. */
public enum Merge {
    SUM,
    MIN,
    MAX,
    /** Of bit sets. */
    OR,
    /** Of HyperLogLog sketches. */
    SKETCH;

    /** Merges two values that are not NULL, in Spark's internal form. */
    public BinaryOperator<Object> on(DataType type) {
        if (this == SKETCH) {
            return Sketches::merge;
        }
        if (this == MIN || this == MAX) {
            Comparator<Object> order = TypeUtils.getInterpretedOrdering(type);
            return this == MIN ? BinaryOperator.minBy(order) : BinaryOperator.maxBy(order);
        }
        if (type instanceof DecimalType decimal) {
            return (one, other) -> Decimal.apply(
                    ((Decimal) one).toJavaBigDecimal().add(((Decimal) other).toJavaBigDecimal()),
                    decimal.precision(),
                    decimal.scale());
        }
        return type instanceof DoubleType
                ? (one, other) -> (Double) one + (Double) other
                : (one, other) -> Math.addExact((Long) one, (Long) other);
    }
}
