package dev.varve.runtime.kernel;

import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import java.io.Serializable;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Groups and merges partial states with primitive hash tables, shuffling packed blocks in place of rows. */
public record FoldKernel(Shape shape) implements Serializable {
    public static final String BUCKET = "bucket";
    public static final StructType BLOCKS =
            new StructType().add(BUCKET, DataTypes.IntegerType).add("block", DataTypes.BinaryType);

    /** A task passes on what it has at 60 MB, just short of where its array would double. */
    private static final int BUDGET_WORDS = 7_800_000;

    /** Before the shuffle: rows of the shape to blocks. */
    public Iterator<InternalRow> combine(Iterator<InternalRow> rows) {
        StateTable table = new StateTable(shape);
        return batches(rows, () -> {
            while (table.entries().end() < BUDGET_WORDS && rows.hasNext()) {
                table.add(rows.next());
            }
            return table.drain().iterator();
        });
    }

    /** After the shuffle: blocks in order of bucket, to merged rows of the shape. */
    public Iterator<InternalRow> merge(Iterator<InternalRow> blocks) {
        WordTable groups = new WordTable(1);
        return byBucket(blocks, table -> new MergedRows(shape, table.entries(), groups));
    }

    /** After the shuffle: blocks in order of bucket, to one merged block for each. */
    public Iterator<InternalRow> compact(Iterator<InternalRow> blocks) {
        return byBucket(blocks, table -> table.drain().iterator());
    }

    private Iterator<InternalRow> byBucket(
            Iterator<InternalRow> input, Function<StateTable, Iterator<InternalRow>> output) {
        StateTable table = new StateTable(shape);
        PeekingIterator<InternalRow> blocks = Iterators.peekingIterator(input);
        return batches(blocks, () -> {
            table.entries().clear();
            int bucket = blocks.peek().getInt(0);
            while (blocks.hasNext() && blocks.peek().getInt(0) == bucket) {
                table.add(blocks.next().getBinary(1));
            }
            return output.apply(table);
        });
    }

    /** Asks for a batch only when the one before is used up, so batches can share memory. */
    private static Iterator<InternalRow> batches(Iterator<?> input, Supplier<Iterator<InternalRow>> batch) {
        return new Iterator<>() {
            private Iterator<InternalRow> current = Collections.emptyIterator();

            @Override
            public boolean hasNext() {
                while (!current.hasNext() && input.hasNext()) {
                    current = batch.get();
                }
                return current.hasNext();
            }

            @Override
            public InternalRow next() {
                if (!hasNext()) {
                    throw new NoSuchElementException();
                }
                return current.next();
            }
        };
    }
}
