package dev.varve.runtime.kernel;

import com.google.common.collect.Iterables;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Iterator;
import java.util.Queue;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;

/**
 * Packs {@link Entries} into blocks, one for each bucket of groups, and reads them again. Blocks are stored, so this is
 * a format: an entry's words up to its mask, with the header as two numbers, then the states' words that are not NULL,
 * with an object as a length and the bytes of a row of one column. A number below 248 is one byte; any other is a byte
 * of 247 plus its length, then its bytes, the lowest first. Eight spare bytes end a block.
 */
final class Blocks {
    /** So many that one bucket of billions of entities fits in memory, and one of millions in a cache. */
    static final int BUCKETS = 1 << 12;

    private static final int LONGEST_NUMBER = 1 + Long.BYTES;

    private static final int GREATEST_SHORT = 247;
    private static final VarHandle WORD = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

    private Blocks() {}

    /** Gathers entries in a slice of one array for each bucket. A group's entries all go to one bucket. */
    static final class Writer {
        /** No power of two, under which all slices would meet in the same lines of a cache. */
        private static final int FIRST_SLICE = 65;

        private static final int GROWTH = 4;
        private static final int GREATEST_SLICE = 4160;
        private final StateWords states;
        private final boolean hasObjects;
        private final long budgetBytes;
        private final int[] lengths = new int[BUCKETS];
        private int slice = FIRST_SLICE;
        private byte[] slices = new byte[BUCKETS * FIRST_SLICE];
        private byte[] packed = new byte[0];
        private final Queue<InternalRow> full = new ArrayDeque<>();

        Writer(StateWords states, long budgetBytes) {
            this.states = states;
            this.hasObjects = states.hasObjects();
            this.budgetBytes = budgetBytes;
        }

        /** It uses up the entry's objects. */
        void add(long[] words, int entry) {
            int bucket = WordTable.hash(words, Entries.keys(entry), Entries.members(words, entry)) >>> 20;
            int start = bucket * slice;
            if (!hasObjects && lengths[bucket] + room(words, entry) <= slice) {
                lengths[bucket] = packWords(words, entry, slices, start + lengths[bucket]) - start;
            } else {
                copyIn(
                        bucket,
                        hasObjects
                                ? packObjects(words, entry)
                                : packWords(words, entry, reserve(room(words, entry)), 0));
            }
        }

        /** Moves the entry that was packed last to its bucket's slice, or else to a block of its own. */
        private void copyIn(int bucket, int length) {
            if (lengths[bucket] + length > slice) {
                makeRoom(bucket);
            }
            if (lengths[bucket] + length > slice) {
                emit(bucket, packed, 0, length);
            } else {
                System.arraycopy(packed, 0, slices, bucket * slice + lengths[bucket], length);
                lengths[bucket] += length;
            }
        }

        /** Enough bytes for an entry but for its objects. */
        private int room(long[] words, int entry) {
            return (Entries.value(words, entry) - entry + states.width() + 2) * LONGEST_NUMBER;
        }

        /** Packs an entry up to its mask, and returns where that ends. */
        private static int packIdentity(long[] words, int entry, byte[] block, int from) {
            int at = write(block, from, words[entry]);
            at = write(block, at, words[entry + 1] >>> 32);
            at = write(block, at, Entries.members(words, entry) - Entries.keys(entry));
            for (int i = Entries.keys(entry), value = Entries.value(words, entry); i <= value; i++) {
                at = write(block, at, words[i]);
            }
            return at;
        }

        private static int packWords(long[] words, int entry, byte[] block, int from) {
            int value = Entries.value(words, entry);
            int at = packIdentity(words, entry, block, from);
            for (long present = words[value]; present != 0; present &= present - 1) {
                at = write(block, at, words[value + 1 + Long.numberOfTrailingZeros(present)]);
            }
            return at;
        }

        private int packObjects(long[] words, int entry) {
            int value = Entries.value(words, entry);
            int room = room(words, entry);
            byte[] block = reserve(room);
            int at = packIdentity(words, entry, block, 0);
            for (long present = words[value]; present != 0; present &= present - 1) {
                int offset = 1 + Long.numberOfTrailingZeros(present);
                int object = states.objectAt(offset);
                if (object < 0) {
                    at = write(block, at, words[value + offset]);
                } else {
                    byte[] row = states.objects.pack(object, words[value + offset]);
                    block = reserve(at + row.length + room);
                    at = write(block, at, row.length);
                    System.arraycopy(row, 0, block, at, row.length);
                    at += row.length;
                }
            }
            return at;
        }

        private byte[] reserve(int length) {
            if (packed.length < length) {
                packed = Arrays.copyOf(packed, 2 * length);
            }
            return packed;
        }

        private void makeRoom(int bucket) {
            if (slice == GREATEST_SLICE || (long) slices.length * GROWTH > budgetBytes) {
                close(bucket);
                return;
            }
            byte[] wider = new byte[slices.length * GROWTH];
            for (int i = 0; i < BUCKETS; i++) {
                System.arraycopy(slices, i * slice, wider, i * slice * GROWTH, lengths[i]);
            }
            slices = wider;
            slice *= GROWTH;
        }

        private void close(int bucket) {
            if (lengths[bucket] > 0) {
                emit(bucket, slices, bucket * slice, lengths[bucket]);
                lengths[bucket] = 0;
            }
        }

        private void emit(int bucket, byte[] from, int start, int length) {
            byte[] block = new byte[length + Long.BYTES];
            System.arraycopy(from, start, block, 0, length);
            full.add(new GenericInternalRow(new Object[] {bucket, block}));
        }

        boolean hasFullBlocks() {
            return !full.isEmpty();
        }

        /** Gives up the full blocks, or all, as rows of a bucket and a block. */
        Iterator<InternalRow> take(boolean all) {
            for (int bucket = 0; all && bucket < BUCKETS; bucket++) {
                close(bucket);
            }
            return Iterables.consumingIterable(full).iterator();
        }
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
        private final StateWords states;
        private final boolean hasObjects;
        private int at;

        Reader(byte[] block, StateWords states) {
            this.hasObjects = states.hasObjects();
            this.block = block;
            this.states = states;
        }

        boolean hasNext() {
            return at < block.length - Long.BYTES;
        }

        void addNext(Batch batch) {
            int entry = batch.end;
            int value = entry + 1 + (int) read();
            long[] words = batch.reserve(value + states.width());
            words[entry] = value - entry - 1L;
            words[entry + 1] = Entries.header((int) read(), (int) read());
            for (int i = Entries.keys(entry); i <= value; i++) {
                words[i] = read();
            }
            for (long present = words[value]; present != 0; present &= present - 1) {
                int offset = 1 + Long.numberOfTrailingZeros(present);
                int object = hasObjects ? states.objectAt(offset) : -1;
                words[value + offset] = object < 0 ? read() : readObject(object);
            }
            batch.close(value + states.width());
        }

        private long readObject(int state) {
            int length = (int) read();
            at += length;
            return states.objects.unpack(state, Arrays.copyOfRange(block, at - length, at));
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
