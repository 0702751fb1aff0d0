package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.unsafe.Platform;

/**
 * Merges partial states in memory, and passes them on as packed blocks.
 *
 * <p>An entry's key is a header, with the position and the length of the keys' bytes, then those bytes, then the
 * members' bytes. Its value is a mask of the states that are not NULL, then the states. A block is such entries, word
 * by word, as variable-length numbers. Blocks are stored, so this is a format.
 */
final class StateTable {
    /** So many that one bucket of billions of entities fits in memory, and one of millions in a cache. */
    static final int BUCKETS = 1 << 12;

    private static final int LONGEST_NUMBER = 10;

    private final Shape shape;
    private final Merge[] merges;
    private final boolean[] real;
    private final boolean[] narrow;
    private final UnsafeProjection toBytes;
    private final long[] masks;
    private final WordTable table;
    private long[] key = new long[16];
    private int readAt;

    StateTable(Shape shape) {
        this.shape = shape;
        merges = shape.merges().toArray(Merge[]::new);
        real = new boolean[merges.length];
        narrow = new boolean[merges.length];
        for (int i = 0; i < merges.length; i++) {
            real[i] = shape.type(shape.state(i)) instanceof DoubleType;
            narrow[i] = Merge.isNarrow(shape.type(shape.state(i)));
        }
        toBytes = UnsafeProjection.create(shape.schema());
        masks = shape.types(0, shape.position()).stream()
                .mapToLong(StateTable::mask)
                .toArray();
        table = new WordTable(1 + merges.length);
    }

    WordTable entries() {
        return table;
    }

    static int position(long header) {
        return (int) (header >> 32);
    }

    static int keyWords(long header) {
        return (int) header;
    }

    void add(InternalRow input) {
        UnsafeRow row = input instanceof UnsafeRow bytes ? bytes : toBytes.apply(input);
        int length = append(row, 0, shape.keys(), 1);
        key[0] = (long) row.getInt(shape.position()) << 32 | (length - 1);
        length = append(row, shape.keys(), shape.position(), length);
        int value = table.valueOf(key, 0, length);
        for (int i = 0, column = shape.state(0); i < merges.length; i++, column++) {
            if (!row.isNullAt(column)) {
                merge(
                        value,
                        i,
                        real[i]
                                ? Double.doubleToRawLongBits(row.getDouble(column))
                                : narrow[i] ? row.getInt(column) : row.getLong(column));
            }
        }
    }

    /** Lays out some columns as a row of their own, as a projection would, but straight into the key. */
    private int append(UnsafeRow row, int from, int to, int at) {
        if (from == to) {
            return at;
        }
        Object base = row.getBaseObject();
        int end = at + 1 + to - from;
        reserve(end);
        long nulls = 0;
        for (int column = from, slot = at + 1; column < to; column++, slot++) {
            if (row.isNullAt(column)) {
                nulls |= 1L << (column - from);
                key[slot] = 0;
            } else if (masks[column] != 0) {
                key[slot] = row.getLong(column) & masks[column];
            } else {
                long offsetAndSize = row.getLong(column);
                long source = row.getBaseOffset() + (offsetAndSize >> 32);
                int size = (int) offsetAndSize;
                key[slot] = ((long) (end - at) * Long.BYTES) << 32 | size;
                reserve(end + size / Long.BYTES + 1);
                for (int done = 0; done < size; done += Long.BYTES) {
                    long word = Platform.getLong(base, source + done);
                    key[end++] = size - done >= Long.BYTES ? word : word & lowBytes(size - done);
                }
            }
        }
        key[at] = nulls;
        return end;
    }

    /** The bits of its word that a value of this type uses, or none if it lies after the row's words. */
    private static long mask(DataType type) {
        return !UnsafeRow.isFixedLength(type)
                ? 0
                : type.defaultSize() >= Long.BYTES ? -1L : lowBytes(type.defaultSize());
    }

    private static long lowBytes(int count) {
        return (1L << (count * Byte.SIZE)) - 1;
    }

    private void reserve(int words) {
        if (words > key.length) {
            key = Arrays.copyOf(key, words * 2);
        }
    }

    private void merge(int value, int state, long added) {
        long[] words = table.words();
        int at = value + 1 + state;
        if ((words[value] >>> state & 1) == 0) {
            words[value] |= 1L << state;
            words[at] = added;
        } else if (merges[state] == Merge.OR) {
            words[at] |= added;
        } else if (merges[state] != Merge.SUM) {
            words[at] = merges[state] == Merge.MIN ? Math.min(words[at], added) : Math.max(words[at], added);
        } else if (real[state]) {
            words[at] = Double.doubleToRawLongBits(Double.longBitsToDouble(words[at]) + Double.longBitsToDouble(added));
        } else {
            words[at] = Math.addExact(words[at], added);
        }
    }

    void add(byte[] block) {
        for (readAt = 0; readAt < block.length; ) {
            int length = (int) read(block);
            reserve(length);
            key[0] = read(block) << 32 | read(block);
            for (int i = 1; i < length; i++) {
                key[i] = read(block);
            }
            int value = table.valueOf(key, 0, length);
            for (long present = read(block); present != 0; present &= present - 1) {
                merge(value, Long.numberOfTrailingZeros(present), read(block));
            }
        }
    }

    /** Empties the table into rows of a bucket and a block. A group's entries all go to one bucket. */
    List<InternalRow> drain() {
        byte[][] blocks = new byte[BUCKETS][];
        int[] lengths = new int[BUCKETS];
        long[] words = table.words();
        for (int entry = table.first(); entry < table.end(); entry = table.next(entry)) {
            int bucket = WordTable.hash(words, entry + 2, entry + 2 + keyWords(words[entry + 1])) >>> 20;
            int room = lengths[bucket] + (table.next(entry) - entry + 1) * LONGEST_NUMBER;
            if (blocks[bucket] == null || blocks[bucket].length < room) {
                blocks[bucket] = blocks[bucket] == null ? new byte[room * 4] : Arrays.copyOf(blocks[bucket], room * 2);
            }
            lengths[bucket] = pack(entry, blocks[bucket], lengths[bucket]);
        }
        table.clear();
        return IntStream.range(0, BUCKETS)
                .filter(bucket -> lengths[bucket] > 0)
                .<InternalRow>mapToObj(bucket ->
                        new GenericInternalRow(new Object[] {bucket, Arrays.copyOf(blocks[bucket], lengths[bucket])}))
                .toList();
    }

    private int pack(int entry, byte[] block, int from) {
        long[] words = table.words();
        int value = table.value(entry);
        int at = write(block, from, words[entry]);
        at = write(block, at, words[entry + 1] >>> 32);
        at = write(block, at, keyWords(words[entry + 1]));
        for (int i = entry + 2; i <= value; i++) {
            at = write(block, at, words[i]);
        }
        for (long present = words[value]; present != 0; present &= present - 1) {
            at = write(block, at, words[value + 1 + Long.numberOfTrailingZeros(present)]);
        }
        return at;
    }

    private static int write(byte[] block, int from, long number) {
        int at = from;
        long rest = number;
        for (; (rest & ~0x7FL) != 0; rest >>>= 7) {
            block[at++] = (byte) (rest | 0x80);
        }
        block[at] = (byte) rest;
        return at + 1;
    }

    private long read(byte[] block) {
        long number = 0;
        int at = readAt;
        for (int shift = 0; ; shift += 7) {
            byte next = block[at++];
            number |= (next & 0x7FL) << shift;
            if (next >= 0) {
                readAt = at;
                return number;
            }
        }
    }
}
