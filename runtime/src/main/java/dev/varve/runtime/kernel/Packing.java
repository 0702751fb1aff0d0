package dev.varve.runtime.kernel;

import dev.varve.connectors.spark.BatchScan;
import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** The kernel's work before a shuffle, from either kind of input. */
public interface Packing extends Serializable {
    /** Rows with the shape's columns, of these types, to blocks. */
    Iterator<InternalRow> pack(Iterator<InternalRow> rows, StructType types);

    /** The same for the batches of a scan. */
    Iterator<InternalRow> pack(Iterator<ColumnarBatch> batches, BatchScan.Steps steps);

    /** The same work, making use of what is known of the one scan that it will read. */
    default Packing fittedTo(BatchScan scan) {
        return this;
    }
}
