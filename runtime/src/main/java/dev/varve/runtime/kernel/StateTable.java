package dev.varve.runtime.kernel;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DoubleType;

/** Merges partial states in memory, a batch at a time. */
final class StateTable {
    private final Merge[] merges;
    private final boolean[] real;
    private final RowPacker packer;
    private final WordTable table;
    private final long budgetBytes;
    private final Batch batch = new Batch();
    private final int[] hashes = new int[Batch.CAPACITY];

    StateTable(Shape shape, long budgetBytes) {
        this.budgetBytes = budgetBytes;
        merges = shape.merges().toArray(Merge[]::new);
        real = new boolean[merges.length];
        for (int i = 0; i < merges.length; i++) {
            real[i] = shape.type(shape.state(i)) instanceof DoubleType;
        }
        packer = new RowPacker(shape);
        table = new WordTable(1 + merges.length, budgetBytes);
    }

    /** All that has been added. */
    WordTable entries() {
        settle();
        return table;
    }

    /** Whether it has reached its budget. It still takes what it is given. */
    boolean isFull() {
        return table.bytes() + (long) batch.end * Long.BYTES >= budgetBytes;
    }

    void add(InternalRow row) {
        packer.add(row, batch);
        if (batch.isFull()) {
            settle();
        }
    }

    /** Takes a block's entries, until the table is full. */
    void add(Blocks.Reader block) {
        while (block.hasNext() && !isFull()) {
            block.addNext(batch);
            if (batch.isFull()) {
                settle();
            }
        }
    }

    private void settle() {
        long[] added = batch.words;
        for (int i = 0; i < batch.size; i++) {
            int entry = batch.entries[i];
            hashes[i] = WordTable.hash(added, entry + 1, Entries.value(added, entry));
        }
        table.prefetch(hashes, batch.size);
        for (int i = 0; i < batch.size; i++) {
            int entry = batch.entries[i];
            int from = Entries.value(added, entry);
            merge(added, from, table.valueOf(added, entry + 1, from, hashes[i]));
        }
        batch.clear();
    }

    private void merge(long[] added, int from, int to) {
        long[] words = table.words();
        long had = words[to];
        words[to] = had | added[from];
        for (long present = added[from]; present != 0; present &= present - 1) {
            int state = Long.numberOfTrailingZeros(present);
            long other = added[from + 1 + state];
            int at = to + 1 + state;
            words[at] = (had >>> state & 1) == 0 ? other : merged(state, words[at], other);
        }
    }

    private long merged(int state, long one, long other) {
        Merge merge = merges[state];
        if (merge == Merge.OR) {
            return one | other;
        }
        if (merge != Merge.SUM) {
            return merge == Merge.MIN ? Math.min(one, other) : Math.max(one, other);
        }
        return real[state]
                ? Double.doubleToRawLongBits(Double.longBitsToDouble(one) + Double.longBitsToDouble(other))
                : Math.addExact(one, other);
    }
}
