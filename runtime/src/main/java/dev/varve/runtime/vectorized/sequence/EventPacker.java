package dev.varve.runtime.vectorized.sequence;

import dev.varve.runtime.vectorized.Packer;
import dev.varve.runtime.vectorized.block.Slices;
import dev.varve.runtime.vectorized.block.VarInts;
import dev.varve.runtime.vectorized.entry.Entries;
import dev.varve.runtime.vectorized.state.Shape;
import dev.varve.runtime.vectorized.vector.Texts;
import dev.varve.runtime.vectorized.vector.Vector;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Packs the rows of a sequence into blocks, which {@link EventReader} reads. They are only shuffled, and never stored. A row is {@link VarInts}: a bit
 * for each column that is NULL, and then the other columns. A text is its size and its words. The time is its distance from the
 * time before it in the block, doubled, with the sign in the lowest bit.
 */
class EventPacker extends Packer {
    /** Says whether a row is packed, given the hash of its keys and its time. */
    interface Filter {
        boolean keeps(long hash, long time);
    }
    /** Texts are numbered only to pass through vectors, and a small table stays in the cache. */
    private static final long TEXT_BYTES = 1 << 20;

    private final Filter filter;
    private final int keys;
    private final long[] masks;
    private final long[] lastTimes = new long[Slices.BUCKETS];
    private final long[] hashes = new long[Vector.CAPACITY];
    private final long[] nulls = new long[Vector.CAPACITY];
    private final int[] rooms = new int[Vector.CAPACITY];
    private long[] text = new long[0];

    EventPacker(Shape shape, long budget) {
        this(shape, budget, (hash, time) -> true);
    }

    EventPacker(Shape shape, long budget, Filter filter) {
        super(Vector.of(shape, shape.types(0, shape.state(0)), shape.stateWords(0), budget), budget);
        this.filter = filter;
        keys = shape.keys();
        masks = IntStream.range(0, shape.position()).mapToLong(shape::mask).toArray();
    }

    @Override
    protected void makeRoom(int rows) {
        for (Vector column : columns) {
            if (column.texts.bytes() > Math.min(budget / columns.length, TEXT_BYTES)) {
                column.texts.clear();
            }
        }
    }

    @Override
    protected void add(int rows) {
        Arrays.fill(hashes, 0, rows, 0);
        Arrays.fill(nulls, 0, rows, 0);
        Arrays.fill(rooms, 0, rows, (1 + masks.length) * VarInts.LONGEST);
        for (int column = 0; column < masks.length; column++) {
            survey(column, rows);
        }
        for (int row = 0; row < rows; row++) {
            if (filter.keeps(hashes[row], columns[keys].words[row])) {
                add(row, Slices.bucketOf((int) (hashes[row] >>> Integer.SIZE)));
            }
        }
    }

    /** Adds what one column tells to each row's NULLs, hash and room. */
    private void survey(int column, int rows) {
        Vector values = columns[column];
        for (int row = 0; values.hasNulls && row < rows; row++) {
            nulls[row] |= values.nulls[row] ? 1L << column : 0;
        }
        for (int row = 0; values.numbered && row < rows; row++) {
            rooms[row] += isNull(row, column)
                    ? 0
                    : Entries.words(values.texts.size((int) values.words[row])) * VarInts.LONGEST;
        }
        for (int row = 0; column < keys && row < rows; row++) {
            long word = isNull(row, column)
                    ? 0
                    : values.numbered ? values.texts.hash((int) values.words[row]) : values.words[row] & masks[column];
            long mixed = (hashes[row] + word) * 0x9E3779B97F4A7C15L;
            hashes[row] = (mixed ^ mixed >>> Integer.SIZE) * 0xBF58476D1CE4E5B9L;
        }
    }

    private boolean isNull(int row, int column) {
        return (nulls[row] >>> column & 1) != 0;
    }

    private void add(int row, int bucket) {
        if (slices.hasRoom(bucket, rooms[row]) || slices.makeRoom(bucket, rooms[row])) {
            slices.extend(bucket, write(row, bucket, slices.bytes(), slices.end(bucket)));
        } else {
            // The slice is empty, so the row is the first of whichever block it gets.
            byte[] alone = new byte[rooms[row]];
            slices.add(bucket, alone, write(row, bucket, alone, 0));
        }
    }

    private int write(int row, int bucket, byte[] block, int from) {
        int at = VarInts.write(block, from, nulls[row]);
        for (int column = 0; column < masks.length; column++) {
            long word = columns[column].words[row];
            if (column == keys) {
                long distance = word - (slices.isEmpty(bucket) ? 0 : lastTimes[bucket]);
                lastTimes[bucket] = word;
                at = VarInts.write(block, at, distance << 1 ^ distance >> (Long.SIZE - 1));
            } else if (!isNull(row, column)) {
                at = masks[column] != 0
                        ? VarInts.write(block, at, word & masks[column])
                        : writeText(columns[column].texts, (int) word, block, at);
            }
        }
        return at;
    }

    private int writeText(Texts texts, int number, byte[] block, int from) {
        int size = texts.size(number);
        text = text.length < Entries.words(size) ? new long[2 * Entries.words(size)] : text;
        int at = VarInts.write(block, from, size);
        for (int i = 0, words = texts.copy(number, text, 0); i < words; i++) {
            at = VarInts.write(block, at, text[i]);
        }
        return at;
    }

    @Override
    protected void finish() {}
}
