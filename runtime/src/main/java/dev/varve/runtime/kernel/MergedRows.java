package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.JoinedRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;

/** The entries of a {@link StateTable} as rows: group by group, and by position within each. The row is reused. */
final class MergedRows implements Iterator<InternalRow> {
    private final Shape shape;
    private final WordTable entries;
    /** Each entry's position in the high half and its offset in the low. */
    private final long[] order;

    private final UnsafeRow keys;
    private final UnsafeRow members;
    private final UnsafeRow states;
    private final InternalRow row;
    private int next;

    /** {@code groups} is scratch space. */
    MergedRows(Shape shape, WordTable entries, WordTable groups) {
        this.shape = shape;
        this.entries = entries;
        this.order = sorted(entries, groups);
        keys = new UnsafeRow(shape.keys());
        members = new UnsafeRow(shape.members());
        int columns = 1 + shape.merges().size();
        states = UnsafeRow.createFromByteArray(
                UnsafeRow.calculateBitSetWidthInBytes(columns) + columns * Long.BYTES, columns);
        row = new JoinedRow(shape.members() == 0 ? keys : new JoinedRow(keys, members), states);
    }

    private static long[] sorted(WordTable entries, WordTable groups) {
        long[] words = entries.words();
        int[] groupOf = new int[entries.size()];
        int[] ends = new int[entries.size() + 1];
        groups.clear();
        for (int entry = entries.first(), i = 0; entry < entries.end(); entry = entries.next(entry), i++) {
            int value = groups.valueOf(words, entry + 2, entry + 2 + StateTable.keyWords(words[entry + 1]));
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
            order[ends[groupOf[i]]++] = (long) StateTable.position(words[entry + 1]) << 32 | entry;
        }
        for (int group = 0; group < groups.size(); group++) {
            Arrays.sort(order, group == 0 ? 0 : ends[group - 1], ends[group]);
        }
        return order;
    }

    @Override
    public boolean hasNext() {
        return next < order.length;
    }

    @Override
    public InternalRow next() {
        long[] words = entries.words();
        int entry = (int) order[next++];
        int value = entries.value(entry);
        int membersAt = entry + 2 + StateTable.keyWords(words[entry + 1]);
        point(keys, words, entry + 2, membersAt);
        point(members, words, membersAt, value);
        states.setInt(0, StateTable.position(words[entry + 1]));
        for (int i = 0; i < states.numFields() - 1; i++) {
            if ((words[value] >>> i & 1) == 0) {
                states.setNullAt(i + 1);
            } else if (Merge.isNarrow(shape.type(shape.state(i)))) {
                states.setInt(i + 1, (int) words[value + 1 + i]);
            } else {
                states.setLong(i + 1, words[value + 1 + i]);
            }
        }
        return row;
    }

    private static void point(UnsafeRow row, long[] words, int from, int to) {
        row.pointTo(words, Platform.LONG_ARRAY_OFFSET + (long) from * Long.BYTES, (to - from) * Long.BYTES);
    }
}
