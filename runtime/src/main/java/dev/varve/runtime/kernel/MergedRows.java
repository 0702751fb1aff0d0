package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;

/** A table's entries as rows, perhaps group by group and by position within each. The row is reused. */
final class MergedRows {
    private final EntryRow row;
    private final boolean grouped;
    private final WordTable groups = new WordTable(1, Long.MAX_VALUE);

    MergedRows(Shape shape, StateWords states, boolean grouped) {
        this.row = new EntryRow(shape, states);
        this.grouped = grouped;
    }

    /** Groups come in the order of their first entries. */
    Iterator<InternalRow> of(WordTable entries) {
        long[] words = entries.words();
        long[] order = grouped ? byGroup(entries) : asAdded(entries);
        return new Iterator<>() {
            private int next;

            @Override
            public boolean hasNext() {
                return next < order.length;
            }

            @Override
            public InternalRow next() {
                return row.of(words, (int) order[next++]);
            }
        };
    }

    private static long[] asAdded(WordTable entries) {
        long[] order = new long[entries.size()];
        for (int entry = entries.first(), i = 0; entry < entries.end(); entry = entries.next(entry), i++) {
            order[i] = entry;
        }
        return order;
    }

    /** Each entry's position in the high half and its offset in the low. */
    private long[] byGroup(WordTable entries) {
        long[] words = entries.words();
        int[] groupOf = new int[entries.size()];
        int[] ends = new int[entries.size() + 1];
        groups.clear();
        for (int entry = entries.first(), i = 0; entry < entries.end(); entry = entries.next(entry), i++) {
            int value = groups.valueOf(words, Entries.keys(entry), Entries.members(words, entry));
            if (groups.words()[value] == 0) {
                groups.words()[value] = groups.size();
            }
            groupOf[i] = (int) groups.words()[value] - 1;
            ends[groupOf[i] + 1]++;
        }
        for (int group = 0; group < groups.size(); group++) {
            ends[group + 1] += ends[group];
        }
        long[] order = new long[entries.size()];
        for (int entry = entries.first(), i = 0; entry < entries.end(); entry = entries.next(entry), i++) {
            order[ends[groupOf[i]]++] = (long) Entries.position(words, entry) << 32 | entry;
        }
        for (int group = 0, from = 0; group < groups.size(); from = ends[group++]) {
            if (!ascends(order, from, ends[group])) {
                Arrays.sort(order, from, ends[group]);
            }
        }
        return order;
    }

    private static boolean ascends(long[] order, int from, int to) {
        for (int i = from + 1; i < to; i++) {
            if (order[i - 1] > order[i]) {
                return false;
            }
        }
        return true;
    }
}
