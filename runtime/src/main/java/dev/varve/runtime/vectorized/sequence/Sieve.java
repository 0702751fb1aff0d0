package dev.varve.runtime.vectorized.sequence;

import dev.varve.connectors.spark.PlainObjects;
import dev.varve.connectors.spark.Rows;
import dev.varve.runtime.vectorized.Packing;
import dev.varve.runtime.vectorized.TaskMemory;
import java.io.Serializable;
import java.util.BitSet;
import java.util.function.Supplier;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * Drops most rows of a sequence that no sought row of their group follows in time, before they are shuffled. It never drops one that some does.
 * Groups hash to the words of a bit set, and spans of time wrap around a word's bits. Each sought row marks the spans that it looks back
 * over. The set has a fixed size, so more sought rows only let more others through.
 */
public record Sieve(SequenceKernel kernel, long withinMicros) implements Serializable {
    /** The set has 4 MB. */
    private static final int WORD_BITS = 19;

    /** A row looks back over at least so many spans, and under twice as many. */
    private static final int SPANS = 8;

    /** Takes the sought rows, and gives each task's marks as one block. */
    public Packing marking() {
        return types -> {
            BitSet marks = new BitSet();
            int shift = shift();
            EventPacker.Filter mark = (hash, time) -> {
                for (long span = (time - withinMicros) >> shift; span <= time >> shift; span++) {
                    marks.set(bit(hash, span));
                }
                return false;
            };
            return new EventPacker(kernel.shape(), TaskMemory.budget(kernel.statedBudget()), mark) {
                @Override
                protected void finish() {
                    if (!marks.isEmpty()) {
                        byte[] bytes = marks.toByteArray();
                        slices.add(0, bytes, bytes.length);
                    }
                }
            };
        };
    }

    /** Packs the other rows. It runs the job that gives the blocks of {@link #marking}. */
    public Packing sifting(Dataset<Row> marked) {
        // As bytes, which any serializer of Spark's can carry.
        byte[] all = Rows.of(marked)
                .map(block -> block.getBinary(1))
                .treeAggregate(new byte[0], Sieve::united, Sieve::united);
        Supplier<BitSet> sent = PlainObjects.broadcast(marked.sparkSession(), BitSet.valueOf(all));
        return types -> {
            BitSet marks = sent.get();

            int shift = shift();
            return new EventPacker(
                    kernel.shape(),
                    TaskMemory.budget(kernel.statedBudget()),
                    (hash, time) -> marks.get(bit(hash, time >> shift)));
        };
    }

    /** A span is 2 to this power of microseconds long. */
    private int shift() {
        return Long.SIZE - 1 - Long.numberOfLeadingZeros(Math.max(1, withinMicros / SPANS));
    }

    private static int bit(long hash, long span) {
        return (int) ((hash >>> (Long.SIZE - WORD_BITS)) * Long.SIZE + (span & (Long.SIZE - 1)));
    }

    private static byte[] united(byte[] one, byte[] other) {
        BitSet both = BitSet.valueOf(one);
        both.or(BitSet.valueOf(other));
        return both.toByteArray();
    }
}
