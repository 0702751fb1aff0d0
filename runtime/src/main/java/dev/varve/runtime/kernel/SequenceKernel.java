package dev.varve.runtime.kernel;

import dev.varve.connectors.spark.BatchScan;
import java.util.Iterator;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.UnsafeExternalRowSorter;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.jdk.javaapi.CollectionConverters;

/**
 * Brings each group's rows together in order of time: packed into blocks, shuffled once, and sorted in primitive arrays.
 *
 * @param shape has no states. Its first member is the time, which is never NULL
 * @param ties how many members after the time order the rows of one instant, with NULL last
 * @param backwards whether each group's rows come in the opposite order
 * @param statedBudget as a {@link FoldKernel} has it
 */
public record SequenceKernel(Shape shape, int ties, boolean backwards, long statedBudget) implements Packing {
    @Override
    public Iterator<InternalRow> pack(Iterator<InternalRow> rows, StructType types) {
        return pack(columns -> Feed.ofRows(rows, types, columns));
    }

    @Override
    public Iterator<InternalRow> pack(Iterator<ColumnarBatch> batches, BatchScan.Steps steps) {
        return pack(columns -> Feed.ofBatches(batches, steps, columns));
    }

    private Iterator<InternalRow> pack(Function<Vector[], Feed> open) {
        long budget = TaskMemory.budget(statedBudget);
        StateWords none = shape.stateWords(0);
        Vector[] columns = Vector.of(shape, shape.types(0, shape.state(0)), none, budget);
        Blocks.Writer blocks = new Blocks.Writer(none, budget / 4);
        VectorRows rows = new VectorRows(shape, none, blocks);
        long[] noStates = new long[none.width()];
        int[] places = new int[Vector.CAPACITY];
        Feed feed = open.apply(columns);
        return Rounds.of(feed::hasNext, () -> {
            do {
                rows.take(columns, feed.next(Feed.rowsWithin(budget)), noStates, places);
                for (Vector column : columns) {
                    // Texts are numbered only to pass through vectors, and a small table stays in the cache.
                    if (column.texts.bytes() > Math.min(budget / columns.length, 1 << 20)) {
                        column.texts.clear();
                    }
                }
            } while (feed.hasNext() && !blocks.hasFullBlocks());
            return blocks.take(!feed.hasNext());
        });
    }

    /** After the shuffle: blocks in order of bucket, to rows of the shape. A bucket that is too large for memory spills, so a group may be of any size. */
    public Iterator<InternalRow> sort(Iterator<InternalRow> blocks) {
        Timelines timelines = new Timelines(shape, ties, backwards, TaskMemory.budget(statedBudget));
        Buckets buckets = new Buckets(blocks, shape.stateWords(0));
        return Rounds.of(buckets::hasNext, () -> {
            timelines.clear();
            if (buckets.fill(timelines::add)) {
                return timelines.sorted();
            }
            UnsafeExternalRowSorter sorter = Sorters.spilling(
                    shape, Sorters.order(shape, IntStream.rangeClosed(0, shape.keys() + ties), backwards));
            do {
                timelines.spill(sorter);
            } while (!buckets.fill(timelines::add));
            timelines.spill(sorter);
            return CollectionConverters.asJava(sorter.sort());
        });
    }
}
