package dev.varve.runtime.vectorized;

import dev.varve.runtime.vectorized.entry.WordTable;
import dev.varve.runtime.vectorized.state.Shape;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;

/** Tells the first of some equal rows from its repeats by their bytes, within a budget of memory. */
final class SeenRows {
    /** What is known of a row. */
    enum Sighting {
        FIRST,
        REPEAT,
        UNKNOWN
    }

    private final UnsafeProjection key;
    private final StructField[] columns;
    private final int[] fractions;
    private final long budget;
    private final WordTable seen;
    private long[] words = new long[0];
    private boolean isFull;

    /** Rows are equal if their first {@code keys} columns are, which must {@linkplain #suits suit} this. */
    SeenRows(StructType schema, int keys, long budget) {
        this.key = Shape.projection(schema, 0, keys);
        this.columns = schema.fields();
        this.fractions = IntStream.range(0, keys)
                .filter(i -> columns[i].dataType() instanceof DoubleType)
                .toArray();
        this.budget = budget;
        this.seen = new WordTable(0, budget);
    }

    /** Whether equal values of a type have equal bytes, but for the doubles that are left {@link Sighting#UNKNOWN}. */
    static boolean suits(DataType type) {
        return type.equals(DataTypes.StringType) || (UnsafeRow.isFixedLength(type) && !(type instanceof FloatType));
    }

    /** A row that is unknown equals none that is not. */
    Sighting add(InternalRow row) {
        for (int column : fractions) {
            if (!row.isNullAt(column) && (row.getDouble(column) == 0 || Double.isNaN(row.getDouble(column)))) {
                return Sighting.UNKNOWN;
            }
        }
        UnsafeRow bytes = key.apply(row);
        int length = bytes.getSizeInBytes() / Long.BYTES;
        words = length > words.length ? new long[2 * length] : words;
        bytes.writeToMemory(words, Platform.LONG_ARRAY_OFFSET);
        if (isFull) {
            return seen.contains(words, length) ? Sighting.REPEAT : Sighting.UNKNOWN;
        }
        int before = seen.size();
        seen.valueOf(words, 0, length);
        isFull = seen.bytes() > budget;
        return seen.size() > before ? Sighting.FIRST : Sighting.REPEAT;
    }
}
