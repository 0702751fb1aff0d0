package dev.varve.runtime.kernel;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Iterator;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;

/**
 * Packs {@link Entries} into blocks, one for each bucket of groups, and reads them again. Blocks are stored, so this is a
 * format: an entry's words up to its mask, with the header as two numbers, then the states that are not NULL. A number
 * below 248 is one byte; any other is a byte of 247 plus its length, then its bytes, the lowest first. Eight spare bytes
 * end a block.
 */
final class Blocks {
    /** So many that one bucket of billions of entities fits in memory, and one of millions in a cache. */
    static final int BUCKETS = 1 << 12;

    private static final int LONGEST_NUMBER = 1 + Long.BYTES;
    private static final int GREATEST_SHORT = 247;
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Blocks() {}

    /** A table's entries as rows of a bucket and a block. A group's entries all go to one bucket. */
    static Iterator<InternalRow> pack(WordTable table) {
        byte[][] blocks = new byte[BUCKETS][];
        int[] lengths = new int[BUCKETS];
        long[] words = table.words();
        int likely = table.end() / BUCKETS * 3;
        for (int entry = table.first(), next; entry < table.end(); entry = next) {
            next = table.next(entry);
            int bucket = WordTable.hash(words, Entries.keys(entry), Entries.members(words, entry)) >>> 20;
            int room = lengths[bucket] + (next - entry + 2) * LONGEST_NUMBER;
            byte[] block = blocks[bucket];
            if (block == null || block.length < room) {
                block = block == null ? new byte[room + likely] : Arrays.copyOf(block, room + room / 2);
                blocks[bucket] = block;
            }
            lengths[bucket] = pack(words, entry, block, lengths[bucket]);
        }
        return IntStream.range(0, BUCKETS)
                .filter(bucket -> lengths[bucket] > 0)
                .<InternalRow>mapToObj(bucket -> new GenericInternalRow(
                        new Object[] {bucket, Arrays.copyOf(blocks[bucket], lengths[bucket] + Long.BYTES)}))
                .iterator();
    }

    private static int pack(long[] words, int entry, byte[] block, int from) {
        int value = Entries.value(words, entry);
        int at = write(block, from, words[entry]);
        at = write(block, at, words[entry + 1] >>> 32);
        at = write(block, at, Entries.members(words, entry) - Entries.keys(entry));
        for (int i = Entries.keys(entry); i <= value; i++) {
            at = write(block, at, words[i]);
        }
        for (long present = words[value]; present != 0; present &= present - 1) {
            at = write(block, at, words[value + 1 + Long.numberOfTrailingZeros(present)]);
        }
        return at;
    }

    private static int write(byte[] block, int at, long number) {
        if (number >= 0 && number <= GREATEST_SHORT) {
            block[at] = (byte) number;
            return at + 1;
        }
        int length = Long.BYTES - (Long.numberOfLeadingZeros(number) >> 3);
        block[at] = (byte) (GREATEST_SHORT + length);
        WORD.set(block, at + 1, number);
        return at + 1 + length;
    }

    /** Goes through one block. */
    static final class Reader {
        private final byte[] block;
        private final int states;
        private int at;

        Reader(byte[] block, int states) {
            this.block = block;
            this.states = states;
        }

        boolean hasNext() {
            return at < block.length - Long.BYTES;
        }

        void addNext(Batch batch) {
            int entry = batch.end;
            int value = entry + 1 + (int) read();
            long[] words = batch.reserve(value + 1 + states);
            words[entry] = value - entry - 1L;
            words[entry + 1] = Entries.header((int) read(), (int) read());
            for (int i = Entries.keys(entry); i <= value; i++) {
                words[i] = read();
            }
            for (long present = words[value]; present != 0; present &= present - 1) {
                words[value + 1 + Long.numberOfTrailingZeros(present)] = read();
            }
            batch.close(value + 1 + states);
        }

        private long read() {
            int first = block[at++] & 0xFF;
            if (first <= GREATEST_SHORT) {
                return first;
            }
            int length = first - GREATEST_SHORT;
            long number = (long) WORD.get(block, at) & -1L >>> (Long.SIZE - length * Byte.SIZE);
            at += length;
            return number;
        }
    }
}
