package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Lays out rows of {@link Vector}s as {@link Entries}, and adds them to blocks. */
final class VectorRows implements StateSlots.Drain {
    private final int keys;
    private final int position;
    private final int stateWords;
    private final Blocks.Writer blocks;
    private final long[] masks;
    private long[] entry;

    VectorRows(Shape shape, StateWords states, Blocks.Writer blocks) {
        this.blocks = blocks;
        keys = shape.keys();
        position = shape.position();
        stateWords = states.width();
        masks = IntStream.range(0, position).mapToLong(shape::mask).toArray();
        entry = new long[spare()];
    }

    /** Enough words for an entry but for its texts. */
    private int spare() {
        return position + stateWords + 4;
    }

    @Override
    public void take(Vector[] columns, int rows, long[] words, int[] places) {
        for (int row = 0; row < rows; row++) {
            int members = append(columns, row, 0, keys, Entries.keys(0));
            int value = append(columns, row, keys, position, members);
            entry[0] = value - 1L;
            entry[1] = Entries.header((int) columns[position].words[row], members - Entries.keys(0));
            for (int i = 0; i < stateWords; i++) {
                entry[value + i] = words[places[row] + i];
            }
            blocks.add(entry, 0);
        }
    }

    /** Lays out some columns as a row of their own, as {@link RowPacker} does, and returns where that ends. */
    private int append(Vector[] columns, int row, int from, int to, int at) {
        if (from == to) {
            return at;
        }
        int end = at + 1 + to - from;
        long nulls = 0;
        for (int column = from, slot = at + 1; column < to; column++, slot++) {
            Vector vector = columns[column];
            if (vector.hasNulls && vector.nulls[row]) {
                nulls |= 1L << (column - from);
                entry[slot] = 0;
            } else if (vector.numbered) {
                int length = vector.texts.size((int) vector.words[row]);
                int room = end + length / Long.BYTES + 1 + spare();
                entry = room > entry.length ? Arrays.copyOf(entry, 2 * room) : entry;
                entry[slot] = Entries.tail(end - at, length);
                end = vector.texts.copy((int) vector.words[row], entry, end);
            } else {
                entry[slot] = vector.words[row] & masks[column];
            }
        }
        entry[at] = nulls;
        return end;
    }
}
