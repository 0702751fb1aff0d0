package dev.varve.runtime.kernel;

import java.util.Arrays;

/** Folds batches of {@link Vector}s, a loop for each column. A slot holds its keys and its states, so a row costs one fetch from memory. Its first word is the position, with a bit that says that the slot is taken and, if they fit, the keys' bits for NULL. */
final class VectorTable {
    private static final long TAKEN = Long.MIN_VALUE;
    private static final long HALF = 0xFFFFFFFFL;
    private static final int FIRST_SLOTS = 16;
    /** A table with no more words than this stays in the processor's cache. */
    private static final int CACHED_WORDS = 1 << 15;
    /** So many slots are fetched together, and then used while they are in the first cache. */
    private static final int FETCHED = 256;

    private final Shape shape;
    private final StateWords states;
    private final Texts texts;
    /** For each key, its word in a slot, its shift in that word, and the bits that it uses. */
    private final int[] wordOf;

    private final int[] shiftOf;
    private final long[] maskOf;
    private final boolean[] numbered;
    private final int nullWord;
    private final int nullShift;
    private final int keyWords;
    private final int stride;
    private final long[][] keys;
    private final long[] hashes = new long[Vector.CAPACITY];
    private final int[] places = new int[Vector.CAPACITY];
    private long[] words;
    private long[] entry = new long[0];
    private int slots = FIRST_SLOTS;
    private int size;

    VectorTable(Shape shape, StateWords states, Texts texts) {
        this.shape = shape;
        this.states = states;
        this.texts = texts;
        int count = shape.position();
        wordOf = new int[count];
        shiftOf = new int[count];
        maskOf = new long[count];
        numbered = new boolean[count];
        int next = 1;
        for (int key = 0, halfFull = 0; key < count; key++) {
            numbered[key] = shape.mask(key) == 0;
            maskOf[key] = numbered[key] ? HALF : shape.mask(key);
            boolean half = maskOf[key] != -1L;
            shiftOf[key] = half && halfFull > 0 ? Integer.SIZE : 0;
            wordOf[key] = shiftOf[key] > 0 ? halfFull : next++;
            halfFull = !half ? halfFull : shiftOf[key] > 0 ? 0 : wordOf[key];
        }
        nullWord = count < Integer.SIZE ? 0 : next++;
        nullShift = nullWord == 0 ? Integer.SIZE : 0;
        keyWords = Math.max(2, next);
        stride = keyWords + states.width();
        keys = new long[keyWords][Vector.CAPACITY];
        words = new long[slots * stride + 1];
    }

    /** Whether it is worth going through all its slots. */
    boolean holds(int entries) {
        return size >= Math.max(entries, slots / 16);
    }

    /** What it would take, with room for so many more entries. */
    long bytesWith(int more) {
        return slotsFor(size + more) * stride * Long.BYTES;
    }

    private long slotsFor(long entries) {
        long needed = slots;
        while (entries > needed / 2) {
            needed *= 2;
        }
        return needed;
    }

    /** Takes a batch of the shape's columns. */
    void add(Vector[] columns, int rows) {
        if (slotsFor(size + rows) > slots) {
            grow((int) slotsFor(size + rows));
        }
        layOutKeys(columns, rows);
        for (int from = 0; from < rows; from += FETCHED) {
            int to = Math.min(rows, from + FETCHED);
            if (words.length > CACHED_WORDS) {
                prefetch(from, to);
            }
            find(from, to);
            for (int state = 0; state < states.kinds.length; state++) {
                states.merge(state, columns[shape.state(state)], from, to, words, places);
            }
        }
    }

    private void layOutKeys(Vector[] columns, int rows) {
        for (int word = 1; word < keyWords; word++) {
            Arrays.fill(keys[word], 0, rows, 0);
        }
        Arrays.fill(keys[0], 0, rows, TAKEN);
        place(columns[shape.position()].words, HALF, 0, keys[0], rows);
        for (int key = 0; key < wordOf.length; key++) {
            place(columns[key].words, maskOf[key], shiftOf[key], keys[wordOf[key]], rows);
            for (int i = 0; columns[key].hasNulls && i < rows; i++) {
                keys[nullWord][i] |= columns[key].nulls[i] ? 1L << (nullShift + key) : 0;
            }
        }
        Arrays.fill(hashes, 0, rows, 0);
        for (long[] word : keys) {
            hash(word, rows);
        }
        for (int i = 0; i < rows; i++) {
            places[i] = slot(hashes[i], slots) * stride;
        }
    }

    private static void place(long[] values, long mask, int shift, long[] to, int rows) {
        for (int i = 0; i < rows; i++) {
            to[i] |= (values[i] & mask) << shift;
        }
    }

    private void hash(long[] word, int rows) {
        for (int i = 0; i < rows; i++) {
            hashes[i] = mix(hashes[i], word[i]);
        }
    }

    private static long mix(long hash, long word) {
        long mixed = (hash ^ word) * 0x9E3779B97F4A7C15L;
        return mixed ^ (mixed >>> 32);
    }

    /** A hash's highest bits choose the slot, so that a table that grows is written in order. */
    private static int slot(long hash, int slots) {
        return (int) ((hash * 0xBF58476D1CE4E5B9L) >>> (Long.SIZE - Integer.numberOfTrailingZeros(slots)));
    }

    /** These reads do not depend on each other, so memory serves them together, where lookups would wait for it one by one. */
    private void prefetch(int from, int to) {
        long seen = 0;
        for (int i = from; i < to; i++) {
            int at = places[i];
            seen += words[at] + words[at + stride];
        }
        // No slot has this word. Without a use, the reads would be compiled away.
        words[words.length - 1] = seen;
    }

    /** Turns the places at which to look into those of states. */
    private void find(int from, int to) {
        long[] table = words;
        long[] firsts = keys[0];
        long[] seconds = keys[1];
        int end = slots * stride;
        for (int i = from; i < to; i++) {
            int at = places[i];
            while (table[at] != firsts[i] || table[at + 1] != seconds[i] || !restMatches(at, i)) {
                if (table[at] == 0) {
                    for (int word = 0; word < keyWords; word++) {
                        table[at + word] = keys[word][i];
                    }
                    size++;
                    break;
                }
                at = at + stride == end ? 0 : at + stride;
            }
            places[i] = at + keyWords;
        }
    }

    private boolean restMatches(int at, int row) {
        for (int word = 2; word < keyWords; word++) {
            if (words[at + word] != keys[word][row]) {
                return false;
            }
        }
        return true;
    }

    private void grow(int wanted) {
        long[] grown = new long[Math.multiplyExact(wanted, stride) + 1];
        for (int at = 0; at < slots * stride; at += stride) {
            if (words[at] != 0) {
                long hash = 0;
                for (int word = 0; word < keyWords; word++) {
                    hash = mix(hash, words[at + word]);
                }
                int slot = slot(hash, wanted);
                while (grown[slot * stride] != 0) {
                    slot = (slot + 1) & (wanted - 1);
                }
                System.arraycopy(words, at, grown, slot * stride, stride);
            }
        }
        words = grown;
        slots = wanted;
    }

    /** Empties it into blocks. */
    void drain(Blocks.Writer blocks) {
        for (int at = 0; size > 0; at += stride) {
            if (words[at] != 0) {
                blocks.add(entryOf(at), 0);
                size--;
            }
        }
        Arrays.fill(words, 0);
    }

    private long[] entryOf(int slot) {
        int members = append(slot, 0, shape.keys(), Entries.keys(0));
        int value = append(slot, shape.keys(), wordOf.length, members);
        reserve(value + states.width());
        entry[0] = value - 1L;
        entry[1] = Entries.header((int) words[slot], members - Entries.keys(0));
        for (int i = 0; i < states.width(); i++) {
            entry[value + i] = words[slot + keyWords + i];
        }
        return entry;
    }

    /** Lays out some keys as a row of their own, as {@link RowPacker} does, and returns where that ends. */
    private int append(int slot, int from, int to, int at) {
        if (from == to) {
            return at;
        }
        int end = at + 1 + to - from;
        reserve(end);
        long nulls = words[slot + nullWord] >>> (nullShift + from) & -1L >>> (Long.SIZE - (to - from));
        entry[at] = nulls;
        for (int key = from; key < to; key++) {
            long value = words[slot + wordOf[key]] >>> shiftOf[key] & maskOf[key];
            if (numbered[key] && (nulls >>> (key - from) & 1) == 0) {
                int length = texts.size((int) value);
                reserve(end + length / Long.BYTES + 1);
                entry[at + 1 + key - from] = Entries.tail(end - at, length);
                end = texts.copy((int) value, entry, end);
            } else {
                entry[at + 1 + key - from] = value;
            }
        }
        return end;
    }

    private void reserve(int length) {
        if (entry.length < length) {
            entry = Arrays.copyOf(entry, 2 * length);
        }
    }
}
