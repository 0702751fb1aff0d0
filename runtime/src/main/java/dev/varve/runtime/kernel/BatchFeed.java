package dev.varve.runtime.kernel;

import dev.varve.connectors.spark.BatchScan;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Filters the batches of a scan, and computes the shape's columns for the rows that pass. */
final class BatchFeed implements Feed {
    private record Condition(Expression test, Vector truth, BatchProjection projection) {}

    private final Iterator<ColumnarBatch> batches;
    private final List<Condition> conditions;
    private final BatchProjection outputs;
    private final int[] rows = new int[Vector.CAPACITY];
    private ColumnarBatch batch = new ColumnarBatch(new ColumnVector[0], 0);
    private int done;

    BatchFeed(Iterator<ColumnarBatch> batches, BatchScan.Steps steps, Vector[] columns, Supplier<Vector> truths) {
        this.batches = batches;
        conditions = steps.conditions().stream()
                .map(test -> {
                    Vector truth = truths.get();
                    return new Condition(test, truth, new BatchProjection(List.of(test), steps.constants(), truth));
                })
                .toList();
        outputs = new BatchProjection(steps.outputs(), steps.constants(), columns);
    }

    @Override
    public boolean hasNext() {
        return done < batch.numRows() || batches.hasNext();
    }

    @Override
    public int next(int most) {
        if (done == batch.numRows()) {
            ColumnarBatch next = batches.next();
            // Spark's reader changes the size of its batch when it is asked whether it has another.
            batch = new ColumnarBatch(
                    IntStream.range(0, next.numCols()).mapToObj(next::column).toArray(ColumnVector[]::new),
                    next.numRows());
            done = 0;
        }
        int size = Math.min(most, batch.numRows() - done);
        for (int i = 0; i < size; i++) {
            rows[i] = done + i;
        }
        done += size;
        for (Condition condition : conditions) {
            size = size == 0 || certainlyHolds(condition.test) ? size : filter(condition, size);
        }
        if (size > 0) {
            outputs.evaluate(batch, rows, size);
        }
        return size;
    }

    private boolean certainlyHolds(Expression test) {
        return test instanceof Or either
                ? certainlyHolds(either.left())
                : test instanceof IsNotNull present
                        && present.child() instanceof BoundReference column
                        && !BatchProjection.hasNulls(batch.column(column.ordinal()));
    }

    private int filter(Condition condition, int size) {
        condition.projection.evaluate(batch, rows, size);
        int kept = 0;
        for (int i = 0; i < size; i++) {
            rows[kept] = rows[i];
            kept += (int) condition.truth.words[i] & 1;
        }
        return kept;
    }
}
