package dev.varve.runtime.kernel;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/**
 * Groups and merges partial states with primitive hash tables, shuffling packed blocks in place of rows.
 *
 * @param statedBudget the bytes that a task's table may take, or 0 for a fifth of the task's share of the heap
 */
public record FoldKernel(Shape shape, long statedBudget) implements Serializable {
    public static final String BUCKET = "bucket";
    public static final StructType BLOCKS =
            new StructType().add(BUCKET, DataTypes.IntegerType).add("block", DataTypes.BinaryType);

    private static final long GREATEST_BUDGET = 1L << 30;
    /** While it grows or is packed, a table takes up to twice its budget, and Spark leaves two fifths of the heap to others. */
    private static final int HEAP_SHARES = 5;

    /** Before the shuffle: rows of the shape to blocks. A task passes on what it has whenever its table is full. */
    public Iterator<InternalRow> combine(Iterator<InternalRow> rows) {
        StateTable table = table();
        return Rounds.of(rows::hasNext, () -> {
            table.entries().clear();
            do {
                table.add(rows.next());
            } while (!table.isFull() && rows.hasNext());
            return Blocks.pack(table.entries());
        });
    }

    /** After the shuffle: blocks in order of bucket, to merged rows of the shape, group by group if asked. */
    public Iterator<InternalRow> merge(Iterator<InternalRow> blocks, boolean grouped) {
        StateTable table = table();
        MergedRows output = new MergedRows(shape, grouped);
        Buckets buckets = new Buckets(blocks, shape.merges().size());
        return Rounds.of(buckets::hasNext, () -> {
            table.entries().clear();
            if (buckets.fill(table)) {
                return output.of(table.entries());
            }
            Overflow overflow = new Overflow(shape);
            do {
                overflow.take(table.entries());
            } while (!buckets.fill(table));
            overflow.take(table.entries());
            return overflow.merged(table, output);
        });
    }

    /** After the shuffle: blocks in order of bucket, to one merged block for each; or more, if memory is short. */
    public Iterator<InternalRow> compact(Iterator<InternalRow> blocks) {
        StateTable table = table();
        Buckets buckets = new Buckets(blocks, shape.merges().size());
        return Rounds.of(buckets::hasNext, () -> {
            table.entries().clear();
            buckets.fill(table);
            return Blocks.pack(table.entries());
        });
    }

    /**
     * Blocks to a few unmerged rows, among which is every combination of the members that the blocks have.
     *
     * @param withFirstKey whether the first key, which must be a number, is part of a combination
     */
    public Iterator<InternalRow> witnesses(Iterator<InternalRow> blocks, boolean withFirstKey) {
        long budget = budget();
        WordTable seen = new WordTable(0, budget);
        Batch one = new Batch();
        EntryRow row = new EntryRow(shape);
        return Rounds.of(blocks::hasNext, () -> {
            List<InternalRow> found = new ArrayList<>();
            Blocks.Reader block =
                    new Blocks.Reader(blocks.next().getBinary(1), shape.merges().size());
            for (; block.hasNext(); one.clear()) {
                block.addNext(one);
                long[] words = one.words;
                int before = Entries.members(words, 0) - 1;
                long displaced = words[before];
                words[before] = withFirstKey ? words[Entries.keys(0) + 1] : 0;
                int known = seen.size();
                seen.valueOf(words, before, Entries.value(words, 0));
                words[before] = displaced;
                if (seen.size() > known) {
                    found.add(row.of(words, 0).copy());
                }
            }
            if (seen.bytes() > budget) {
                seen.clear();
            }
            return found.iterator();
        });
    }

    private StateTable table() {
        return new StateTable(shape, budget());
    }

    private long budget() {
        Runtime runtime = Runtime.getRuntime();
        int tasks = SparkEnv.get().conf().getInt("spark.executor.cores", runtime.availableProcessors());
        return Math.min(GREATEST_BUDGET, statedBudget > 0 ? statedBudget : runtime.maxMemory() / tasks / HEAP_SHARES);
    }
}
