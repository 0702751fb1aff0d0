package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Lays out each row of some {@link Vector}s as one of the {@link Entries}, with no states. */
final class VectorRows {
    final Vector[] columns;
    private final Shape shape;
    private final Texts texts;
    private final long budget;
    private final long[] masks;
    private long[] entry;

    VectorRows(Shape shape, long budget) {
        this.shape = shape;
        this.budget = budget;
        texts = new Texts(budget);
        StateWords none = shape.stateWords(0);
        columns = shape.types(0, shape.position() + 1).stream()
                .map(type -> new Vector(type, texts, none, -1))
                .toArray(Vector[]::new);
        masks = IntStream.range(0, shape.position()).mapToLong(shape::mask).toArray();
        entry = new long[spare()];
    }

    /** Enough words for an entry but for its texts. */
    private int spare() {
        return shape.position() + 5;
    }

    void drain(int rows, Blocks.Writer blocks) {
        for (int row = 0; row < rows; row++) {
            int members = append(row, 0, shape.keys(), Entries.keys(0));
            int value = append(row, shape.keys(), masks.length, members);
            entry[0] = value - 1L;
            entry[1] = Entries.header(0, members - Entries.keys(0));
            entry[value] = 0;
            blocks.add(entry, 0);
        }
        // Texts are numbered only to pass through vectors, and a small table stays in the cache.
        if (texts.bytes() > Math.min(budget, 1 << 20)) {
            texts.clear();
        }
    }

    /** Lays out some columns as a row of their own, as {@link RowPacker} does, and returns where that ends. */
    private int append(int row, int from, int to, int at) {
        int end = at + 1 + to - from;
        long nulls = 0;
        for (int column = from, slot = at + 1; column < to; column++, slot++) {
            Vector vector = columns[column];
            if (vector.hasNulls && vector.nulls[row]) {
                nulls |= 1L << (column - from);
                entry[slot] = 0;
            } else if (vector.numbered) {
                int length = texts.size((int) vector.words[row]);
                int room = end + length / Long.BYTES + 1 + spare();
                entry = room > entry.length ? Arrays.copyOf(entry, 2 * room) : entry;
                entry[slot] = Entries.tail(end - at, length);
                end = texts.copy((int) vector.words[row], entry, end);
            } else {
                entry[slot] = vector.words[row] & masks[column];
            }
        }
        entry[at] = nulls;
        return end;
    }
}
