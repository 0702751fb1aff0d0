package dev.varve.runtime.kernel;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;

/** Lays out rows of a shape as {@link Entries}. */
final class RowPacker {
    private final int keys;
    private final int position;
    private final UnsafeProjection toBytes;
    /** For each column, the bits of its word that a value uses; none if the value lies after the row's words. */
    private final long[] masks;

    private final boolean[] narrow;

    RowPacker(Shape shape) {
        keys = shape.keys();
        position = shape.position();
        toBytes = UnsafeProjection.create(shape.schema());
        masks = shape.types(0, position).stream().mapToLong(RowPacker::mask).toArray();
        narrow = shape.narrowStates();
    }

    void add(InternalRow input, Batch batch) {
        UnsafeRow row = input instanceof UnsafeRow bytes ? bytes : toBytes.apply(input);
        Object base = row.getBaseObject();
        long start = row.getBaseOffset();
        long fields = start + UnsafeRow.calculateBitSetWidthInBytes(row.numFields());
        int entry = batch.end;
        long[] words = batch.reserve(entry + row.getSizeInBytes() / Long.BYTES + row.numFields() + 5);
        int members = append(base, start, fields, 0, keys, words, Entries.keys(entry));
        int value = append(base, start, fields, keys, position, words, members);
        words[entry] = value - entry - 1L;
        words[entry + 1] = Entries.header(row.getInt(position), members - Entries.keys(entry));
        long present = 0;
        for (int i = 0, column = position + 1; i < narrow.length; i++, column++) {
            long state = Platform.getLong(base, fields + (long) column * Long.BYTES);
            words[value + 1 + i] = narrow[i] ? (int) state : state;
            present |= row.isNullAt(column) ? 0 : 1L << i;
        }
        words[value] = present;
        batch.close(value + 1 + narrow.length);
    }

    /** Lays out some columns as a row of their own, as a projection would, and returns where that ends. */
    private int append(Object base, long start, long fields, int from, int to, long[] words, int at) {
        if (from == to) {
            return at;
        }
        long nulls = Platform.getLong(base, start) >>> from & -1L >>> (Long.SIZE - (to - from));
        words[at] = nulls;
        int end = at + 1 + to - from;
        for (int column = from, slot = at + 1; column < to; column++, slot++) {
            long field = Platform.getLong(base, fields + (long) column * Long.BYTES);
            if ((nulls >>> (column - from) & 1) != 0) {
                words[slot] = 0;
            } else if (masks[column] != 0) {
                words[slot] = field & masks[column];
            } else {
                long source = start + (field >> 32);
                int size = (int) field;
                words[slot] = ((long) (end - at) * Long.BYTES) << 32 | size;
                for (; size >= Long.BYTES; size -= Long.BYTES, source += Long.BYTES) {
                    words[end++] = Platform.getLong(base, source);
                }
                if (size > 0) {
                    words[end++] = Platform.getLong(base, source) & lowBytes(size);
                }
            }
        }
        return end;
    }

    private static long mask(DataType type) {
        return !UnsafeRow.isFixedLength(type)
                ? 0
                : type.defaultSize() >= Long.BYTES ? -1L : lowBytes(type.defaultSize());
    }

    private static long lowBytes(int count) {
        return (1L << (count * Byte.SIZE)) - 1;
    }
}
