package dev.varve.runtime.kernel;

import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** Lays out {@link Entries} as rows of their shape again. The row is reused. */
final class EntryRow {
    private final int keys;
    private final int position;
    private final int firstField;
    private final boolean[] inTail;
    private final boolean[] narrow;
    private final UnsafeRow row;
    private long[] out = new long[0];

    EntryRow(Shape shape) {
        keys = shape.keys();
        position = shape.position();
        narrow = shape.narrowStates();
        row = new UnsafeRow(shape.schema().size());
        firstField = UnsafeRow.calculateBitSetWidthInBytes(row.numFields()) / Long.BYTES;
        inTail = new boolean[position];
        for (int i = 0; i < position; i++) {
            inTail[i] = !UnsafeRow.isFixedLength(shape.type(i));
        }
    }

    UnsafeRow of(long[] words, int entry) {
        int members = Entries.members(words, entry);
        int value = Entries.value(words, entry);
        int end = firstField + row.numFields();
        if (end + value - entry > out.length) {
            out = new long[2 * (end + value - entry)];
        }
        for (int i = 0; i < firstField; i++) {
            out[i] = 0;
        }
        end = copy(words, Entries.keys(entry), members, 0, keys, end);
        end = copy(words, members, value, keys, position, end);
        out[firstField + position] = Integer.toUnsignedLong(Entries.position(words, entry));
        for (int i = 0, column = position + 1; i < narrow.length; i++, column++) {
            boolean absent = (words[value] >>> i & 1) == 0;
            long state = absent ? 0 : words[value + 1 + i];
            out[column / Long.SIZE] |= absent ? 1L << column : 0;
            out[firstField + column] = narrow[i] ? Integer.toUnsignedLong((int) state) : state;
        }
        row.pointTo(out, Platform.LONG_ARRAY_OFFSET, end * Long.BYTES);
        return row;
    }

    /** Copies the row in {@code words[at, until)} to some columns, and returns where the whole row then ends. */
    private int copy(long[] words, int at, int until, int from, int to, int end) {
        if (from == to) {
            return end;
        }
        int tail = at + 1 + to - from;
        long moved = ((long) (end - (tail - at)) * Long.BYTES) << 32;
        out[0] |= words[at] << from;
        for (int column = from; column < to; column++) {
            long field = words[at + 1 + column - from];
            out[firstField + column] = inTail[column] && field != 0 ? field + moved : field;
        }
        for (int i = tail; i < until; i++) {
            out[end + i - tail] = words[i];
        }
        return end + until - tail;
    }
}
