package dev.varve.runtime.kernel;

import java.util.Arrays;

/** Entries that wait to be merged into a table. The array is reused. */
final class Batch {
    /** Enough for memory to answer many lookups at once, and few enough for the answers to stay in the first cache. */
    static final int CAPACITY = 128;

    long[] words = new long[CAPACITY * 16];
    final int[] entries = new int[CAPACITY];
    /** Where a table has each entry's value. */
    final int[] found = new int[CAPACITY];

    int size;
    int end;

    /** The array, with room up to an offset. */
    long[] reserve(int until) {
        if (until > words.length) {
            words = Arrays.copyOf(words, until * 2);
        }
        return words;
    }

    /** Takes the words from {@link #end} up to an offset for one more entry. */
    void close(int until) {
        entries[size++] = end;
        end = until;
    }

    boolean isFull() {
        return size == CAPACITY;
    }

    void clear() {
        size = 0;
        end = 0;
    }
}
