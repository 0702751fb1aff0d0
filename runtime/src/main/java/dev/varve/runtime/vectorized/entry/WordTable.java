package dev.varve.runtime.vectorized.entry;

import java.util.Arrays;

/**
 * A hash table from a run of words to a fixed number of words, all in one array. Keys are compared whole, so no hash stands
 * in for one. An entry is known by its offset, and is its key's length, its key and its value.
 */
public final class WordTable {
    private static final int FIRST_SIZE = 1 << 8;
    /** A table with no more slots than this stays in the processor's cache. */
    private static final int CACHED_SLOTS = 1 << 14;
    /** A table has two to four slots for each entry. */
    private static final int SLOT_BYTES_PER_ENTRY = 3 * Long.BYTES;

    private final int valueWords;
    private final long likelyMostWords;
    private long[] words = new long[FIRST_SIZE];
    /** An entry's hash in the high half and its offset in the low. Offsets start at 1, so 0 is a free slot. */
    private long[] slots = new long[FIRST_SIZE];

    private int end = 1;
    private int size;

    /** Its array does not double past {@code likelyMostBytes}. */
    public WordTable(int valueWords, long likelyMostBytes) {
        this.valueWords = valueWords;
        this.likelyMostWords = likelyMostBytes / Long.BYTES;
    }

    /** Stored states are bucketed by this, so it must never change. */
    public static int hash(long[] words, int from, int to) {
        long hash = 0;
        for (int i = from; i < to; i++) {
            hash = mix(hash, words[i]);
        }
        return finish(hash);
    }

    /** Each word is mixed by itself, so the multiplications need not wait for each other. */
    static long mix(long hash, long word) {
        long mixed = word * 0x9E3779B97F4A7C15L;
        return Long.rotateLeft(hash, 23) + (mixed ^ mixed >>> 32);
    }

    static int finish(long hash) {
        return (int) (((hash ^ hash >>> 29) * 0xBF58476D1CE4E5B9L) >>> 32);
    }

    /** Finds or adds a batch's keys, each of which follows its length. */
    public void find(EntryBatch batch) {
        long[] keys = batch.words;
        int[] found = batch.found;
        if (batch.isEven()) {
            batch.hashEven(1, Entries.value(keys, 0));
        } else {
            for (int i = 0; i < batch.size; i++) {
                found[i] = hash(keys, batch.entries[i] + 1, Entries.value(keys, batch.entries[i]));
            }
        }
        prefetch(found, batch.size);
        for (int i = 0; i < batch.size; i++) {
            found[i] = valueOf(keys, batch.entries[i] + 1, Entries.value(keys, batch.entries[i]), found[i]);
        }
    }

    /** Brings the places of some keys into the cache. These reads do not depend on each other, so memory serves them together,
     * where lookups would wait for it one by one.
     */
    private void prefetch(int[] hashes, int count) {
        if (slots.length <= CACHED_SLOTS) {
            return;
        }
        int mask = slots.length - 1;
        long seen = 0;
        for (int i = 0; i < count; i++) {
            seen += slots[hashes[i] & mask];
        }
        int last = words.length - 1;
        for (int i = 0; i < count; i++) {
            int slot = hashes[i] & mask;
            while (slots[slot] != 0 && (int) (slots[slot] >>> 32) != hashes[i]) {
                slot = (slot + 1) & mask;
            }
            int entry = (int) slots[slot];
            seen += words[entry] + words[Math.min(last, entry + 7)];
        }
        // No entry has this word. Without a use, the reads would be compiled away.
        words[0] = seen;
    }

    /** The offset of the value under {@code key[from, to)}. A new value is all zeros. */
    public int valueOf(long[] key, int from, int to) {
        return valueOf(key, from, to, hash(key, from, to));
    }

    private int valueOf(long[] key, int from, int to, int hash) {
        int length = to - from;
        int mask = slots.length - 1;
        int slot = hash & mask;
        for (; slots[slot] != 0; slot = (slot + 1) & mask) {
            int entry = (int) slots[slot];
            if ((int) (slots[slot] >>> 32) == hash && words[entry] == length && matches(entry + 1, key, from, length)) {
                return entry + 1 + length;
            }
        }
        int value = end + 1 + length;
        if (value + valueWords > words.length) {
            long doubled = Math.min(words.length * 2L, Math.max(likelyMostWords, words.length * 5L / 4));
            words = Arrays.copyOf(words, Math.toIntExact(Math.max(doubled, value + valueWords)));
        }
        words[end] = length;
        System.arraycopy(key, from, words, end + 1, length);
        slots[slot] = (long) hash << 32 | end;
        end = value + valueWords;
        if (++size * 2 > slots.length) {
            grow();
        }
        return value;
    }

    /** Whether it has the key in so many first words. */
    public boolean contains(long[] key, int length) {
        int hash = hash(key, 0, length);
        int mask = slots.length - 1;
        for (int slot = hash & mask; slots[slot] != 0; slot = (slot + 1) & mask) {
            int entry = (int) slots[slot];
            if (words[entry] == length && matches(entry + 1, key, 0, length)) {
                return true;
            }
        }
        return false;
    }

    private boolean matches(int at, long[] key, int from, int length) {
        for (int i = 0; i < length; i++) {
            if (words[at + i] != key[from + i]) {
                return false;
            }
        }
        return true;
    }

    private void grow() {
        long[] grown = new long[slots.length * 2];
        int mask = grown.length - 1;
        for (long taken : slots) {
            if (taken != 0) {
                int slot = (int) (taken >>> 32) & mask;
                while (grown[slot] != 0) {
                    slot = (slot + 1) & mask;
                }
                grown[slot] = taken;
            }
        }
        slots = grown;
    }

    /** Valid until the next key is added. */
    public long[] words() {
        return words;
    }

    public int size() {
        return size;
    }

    /** About what its entries take. */
    public long bytes() {
        return (end - 1L) * Long.BYTES + (long) size * SLOT_BYTES_PER_ENTRY;
    }

    public int first() {
        return 1;
    }

    /** The entry added after this one, or {@link #end()}. */
    public int next(int entry) {
        return Entries.value(words, entry) + valueWords;
    }

    /** Also the number of words in use. */
    public int end() {
        return end;
    }

    public void clear() {
        if (slots.length > FIRST_SIZE && size < slots.length / 64) {
            // One large bucket must not make every later one pay for clearing its slots.
            slots = new long[FIRST_SIZE];
        }
        Arrays.fill(slots, 0);
        Arrays.fill(words, 0, end, 0);
        end = 1;
        size = 0;
    }
}
