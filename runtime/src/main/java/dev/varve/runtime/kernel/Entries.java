package dev.varve.runtime.kernel;

/**
 * How the kernel lays out one row of partial states, as words: the length of what identifies it; a header, with the
 * position and the length of the keys' bytes; those bytes; the members' bytes; a mask of the states that are not NULL;
 * and the states. An entry is known by its offset in an array.
 */
final class Entries {
    private Entries() {}

    static long header(int position, int keyWords) {
        return (long) position << 32 | keyWords;
    }

    static int position(long[] words, int entry) {
        return (int) (words[entry + 1] >> 32);
    }

    static int keys(int entry) {
        return entry + 2;
    }

    static int members(long[] words, int entry) {
        return keys(entry) + (int) words[entry + 1];
    }

    /** The offset of the mask, which the states follow. */
    static int value(long[] words, int entry) {
        return entry + 1 + (int) words[entry];
    }
}
