package dev.varve.runtime.kernel;

/** Numbers the keys that are longer than a word, so that a table compares numbers in their place. */
final class Texts {
    private final WordTable table;
    private final Batch batch = new Batch();
    private final long[][] targets = new long[Batch.CAPACITY][];
    private final int[] places = new int[Batch.CAPACITY];

    Texts(long budgetBytes) {
        table = new WordTable(0, budgetBytes);
    }

    /** Has the number of some bytes put in a place, at the latest by {@link #settle}. */
    void number(Object base, long offset, int size, long[] target, int place) {
        int at = batch.end;
        long[] words = batch.reserve(at + size / Long.BYTES + 3);
        int end = Entries.copy(base, offset, size, words, at + 1);
        words[at] = (long) end - at;
        words[end] = size;
        targets[batch.size] = target;
        places[batch.size] = place;
        batch.close(end + 1);
        if (batch.isFull()) {
            settle();
        }
    }

    void settle() {
        table.find(batch);
        for (int i = 0; i < batch.size; i++) {
            targets[i][places[i]] = batch.found[i];
        }
        batch.clear();
    }

    /** The size of a number's bytes. A number is the offset after its key, which ends with that size. */
    int size(int number) {
        return (int) table.words()[number - 1];
    }

    /** Copies a number's bytes, and returns where they end. */
    int copy(int number, long[] to, int at) {
        int length = (size(number) + Long.BYTES - 1) / Long.BYTES;
        long[] words = table.words();
        for (int i = 0; i < length; i++) {
            to[at + i] = words[number - 1 - length + i];
        }
        return at + length;
    }

    long bytes() {
        return table.bytes();
    }

    void clear() {
        table.clear();
    }
}
