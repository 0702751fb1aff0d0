package dev.varve.connectors.spark;

import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Type;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.expressions.XXH64;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.MapData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/**
 * A 64-bit hash of all of a row's values. Each value is hashed with its field's name and NULLs are left out, so the
 * hash survives a new column or another order of columns, and changes when a value or a NULL moves. A map's order does
 * not matter; an array's does. Ledgers store sums of these hashes, so they must never change.
 */
public final class RowHash {
    /** A column of this name stands for other columns, and has the sum of their hashes. */
    public static final String SUM = "_varve hashes";

    private static final long NULL_ELEMENT = 0x9E3779B97F4A7C15L;

    private interface Hasher {
        long hash(SpecializedGetters values, int at, long seed);
    }

    private final Hasher[] hashers;
    private final long[] seeds;

    public RowHash(StructType schema) {
        hashers = Stream.of(schema.fields())
                .<Hasher>map(field ->
                        field.name().equals(SUM) ? (values, at, seed) -> values.getLong(at) : hasher(field.dataType()))
                .toArray(Hasher[]::new);
        seeds = Stream.of(schema.fieldNames()).mapToLong(RowHash::seed).toArray();
    }

    public long of(InternalRow row) {
        return ofSum(sum(row));
    }

    /** The sum of the fields' hashes. */
    public long sum(InternalRow row) {
        long sum = 0;
        for (int i = 0; i < hashers.length; i++) {
            if (!row.isNullAt(i)) {
                sum += hashers[i].hash(row, i, seeds[i]);
            }
        }
        return sum;
    }

    /** The hash of a row that has only one of these fields. */
    public long of(InternalRow row, int field) {
        return ofSum(row.isNullAt(field) ? 0 : hashers[field].hash(row, field, seeds[field]));
    }

    public static long ofSum(long sum) {
        return XXH64.hashLong(sum, 0);
    }

    /** What a field's values are hashed with. */
    public static long seed(String name) {
        return XXH64.hashUTF8String(UTF8String.fromString(SafeNames.fold(name)), 0);
    }

    public static long ofNullElement(long seed) {
        return XXH64.hashInt(0, seed ^ NULL_ELEMENT);
    }

    private static Hasher hasher(DataType type) {
        if (type instanceof StructType struct) {
            RowHash fields = new RowHash(struct);
            return (values, at, seed) -> XXH64.hashLong(fields.of(values.getStruct(at, struct.size())), seed);
        }
        if (type instanceof ArrayType array) {
            Hasher element = hasher(array.elementType());
            return (values, at, seed) -> ordered(values.getArray(at), element, seed);
        }
        if (type instanceof MapType map) {
            Hasher key = hasher(map.keyType());
            Hasher value = hasher(map.valueType());
            return (values, at, seed) -> unordered(values.getMap(at), key, value, seed);
        }
        if (type instanceof DecimalType decimal) {
            return (values, at, seed) -> ofBytes(
                    values.getDecimal(at, decimal.precision(), decimal.scale())
                            .toJavaBigDecimal()
                            .unscaledValue()
                            .toByteArray(),
                    seed);
        }
        return switch ((Type.Scalar) SparkTypes.fromSpark(type)) {
            case BOOLEAN -> (values, at, seed) -> XXH64.hashLong(values.getBoolean(at) ? 1 : 0, seed);
            case BYTE -> (values, at, seed) -> XXH64.hashLong(values.getByte(at), seed);
            case SHORT -> (values, at, seed) -> XXH64.hashLong(values.getShort(at), seed);
            case INT, DATE -> (values, at, seed) -> XXH64.hashLong(values.getInt(at), seed);
            case LONG, DATETIME, TIMESTAMP -> (values, at, seed) -> XXH64.hashLong(values.getLong(at), seed);
            case FLOAT -> (values, at, seed) -> XXH64.hashLong(Double.doubleToLongBits(values.getFloat(at)), seed);
            case DOUBLE -> (values, at, seed) -> XXH64.hashLong(Double.doubleToLongBits(values.getDouble(at)), seed);
            case BINARY -> (values, at, seed) -> ofBytes(values.getBinary(at), seed);
            case VARIANT ->
                (values, at, seed) -> ofBytes(
                        values.getVariant(at).getValue(),
                        ofBytes(values.getVariant(at).getMetadata(), seed));
            case NULL, STRING, JSON -> (values, at, seed) -> XXH64.hashUTF8String(values.getUTF8String(at), seed);
        };
    }

    private static long ordered(ArrayData elements, Hasher element, long seed) {
        long hash = XXH64.hashLong(elements.numElements(), seed);
        for (int i = 0; i < elements.numElements(); i++) {
            hash = orNull(elements, i, element, hash);
        }
        return hash;
    }

    private static long unordered(MapData entries, Hasher key, Hasher value, long seed) {
        long sum = 0;
        for (int i = 0; i < entries.numElements(); i++) {
            sum += orNull(entries.valueArray(), i, value, key.hash(entries.keyArray(), i, seed));
        }
        return XXH64.hashLong(sum, seed);
    }

    private static long orNull(ArrayData elements, int at, Hasher hasher, long seed) {
        return elements.isNullAt(at) ? ofNullElement(seed) : hasher.hash(elements, at, seed);
    }

    public static long ofBytes(byte[] bytes, long seed) {
        return XXH64.hashUnsafeBytes(bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length, seed);
    }
}
