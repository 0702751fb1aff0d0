package dev.varve.runtime.kernel;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BaseOrdering;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.execution.UnsafeExternalRowSorter;

/** One bucket's {@link Entries} in memory, which it puts in order by group and time. */
final class Timelines {
    /** Besides its words, an entry takes a place in three arrays, and perhaps in the table of groups. */
    private static final int BYTES_TO_SORT = 64;

    private final boolean backwards;
    private final boolean hasTies;
    private final long budget;
    private final EntryRow row;
    private final BaseOrdering exactOrder;
    private final WordTable groups = new WordTable(1, Long.MAX_VALUE);
    private final Batch batch = new Batch();
    private int[] entries = new int[Batch.CAPACITY];
    private int size;

    Timelines(Shape shape, int ties, boolean backwards, long budget) {
        this.backwards = backwards;
        this.hasTies = ties > 0;
        this.budget = budget;
        row = new EntryRow(shape, shape.stateWords(0));
        exactOrder = Sorters.order(shape, IntStream.rangeClosed(shape.keys(), shape.keys() + ties), false);
    }

    /** Takes a block's entries until it is full, and at least one. */
    void add(Blocks.Reader block) {
        while (block.hasNext() && (size == 0 || (long) batch.end * Long.BYTES + (long) size * BYTES_TO_SORT < budget)) {
            entries = size == entries.length ? Arrays.copyOf(entries, 2 * size) : entries;
            entries[size++] = batch.end;
            block.addNext(batch);
            batch.size = 0;
        }
    }

    void clear() {
        batch.clear();
        size = 0;
    }

    void spill(UnsafeExternalRowSorter sorter) throws IOException {
        for (int i = 0; i < size; i++) {
            sorter.insertRow((UnsafeRow) row.of(batch.words, entries[i]));
        }
        clear();
    }

    /** The row is reused. */
    Iterator<InternalRow> sorted() {
        int[] order = new int[size];
        int[] ends = byGroup(order);
        long[] keys = new long[size];
        for (int group = 0, from = 0; group < groups.size(); from = ends[group++]) {
            if (ends[group] - from > 1) {
                byTime(order, from, ends[group], keys);
            }
        }
        return new Iterator<>() {
            private int done;

            @Override
            public boolean hasNext() {
                return done < order.length;
            }

            @Override
            public InternalRow next() {
                done++;
                return row.of(batch.words, order[backwards ? order.length - done : done - 1]);
            }
        };
    }

    /** A counting sort. Returns where each group ends. */
    private int[] byGroup(int[] order) {
        long[] words = batch.words;
        int[] groupOf = new int[size];
        groups.clear();
        for (int i = 0; i < size; i++) {
            int value = groups.valueOf(words, Entries.keys(entries[i]), Entries.members(words, entries[i]));
            if (groups.words()[value] == 0) {
                groups.words()[value] = groups.size();
            }
            groupOf[i] = (int) groups.words()[value] - 1;
        }
        int[] ends = new int[groups.size() + 1];
        for (int group : groupOf) {
            ends[group + 1]++;
        }
        for (int group = 0; group < groups.size(); group++) {
            ends[group + 1] += ends[group];
        }
        for (int i = 0; i < size; i++) {
            order[ends[groupOf[i]]++] = entries[i];
        }
        return ends;
    }

    /** Sorts words that each hold as much of a time as fits above the entry's place. Only rows that those cannot tell apart are compared whole. */
    private void byTime(int[] order, int from, int to, long[] keys) {
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int i = from; i < to; i++) {
            keys[i] = batch.words[Entries.members(batch.words, order[i]) + 1];
            least = Math.min(least, keys[i]);
            greatest = Math.max(greatest, keys[i]);
        }
        int placeBits = Integer.SIZE - Integer.numberOfLeadingZeros(to - from);
        int dropped = Math.max(0, placeBits + 1 - Long.numberOfLeadingZeros(greatest - least));
        for (int i = from; i < to; i++) {
            keys[i] = ((keys[i] - least) >>> dropped << placeBits) | (i - from);
            entries[i] = order[i];
        }
        Arrays.sort(keys, from, to);
        for (int i = from; i < to; i++) {
            order[i] = entries[from + (int) (keys[i] & ((1L << placeBits) - 1))];
        }
        for (int first = from, i = from + 1; (hasTies || dropped > 0) && i <= to; i++) {
            if (i == to || keys[i] >>> placeBits != keys[first] >>> placeBits) {
                if (i - first > 1) {
                    exactly(order, first, i);
                }
                first = i;
            }
        }
    }

    private void exactly(int[] order, int from, int to) {
        List<Map.Entry<InternalRow, Integer>> rows = new ArrayList<>();
        for (int i = from; i < to; i++) {
            rows.add(Map.entry(row.of(batch.words, order[i]).copy(), order[i]));
        }
        rows.sort(Map.Entry.comparingByKey(exactOrder));
        for (int i = from; i < to; i++) {
            order[i] = rows.get(i - from).getValue();
        }
    }
}
