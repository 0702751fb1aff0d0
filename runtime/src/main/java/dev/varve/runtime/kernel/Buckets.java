package dev.varve.runtime.kernel;

import com.google.common.collect.Iterators;
import com.google.common.collect.PeekingIterator;
import java.util.Iterator;
import java.util.function.Consumer;
import org.apache.spark.sql.catalyst.InternalRow;

/** Reads blocks that come in order of bucket. */
final class Buckets {
    private final PeekingIterator<InternalRow> blocks;
    private final StateWords states;
    private Blocks.Reader block;
    private int bucket = -1;

    Buckets(Iterator<InternalRow> blocks, StateWords states) {
        this.blocks = Iterators.peekingIterator(blocks);
        this.states = states;
        this.block = new Blocks.Reader(new byte[0], states);
    }

    boolean hasNext() {
        return block.hasNext() || blocks.hasNext();
    }

    /** Adds the rest of a bucket, or else the next, to an empty table. Returns false if the table was full first. */
    boolean fill(Consumer<Blocks.Reader> table) {
        if (!block.hasNext()) {
            bucket = blocks.peek().getInt(0);
        }
        for (table.accept(block); !block.hasNext(); table.accept(block)) {
            if (!blocks.hasNext() || blocks.peek().getInt(0) != bucket) {
                return true;
            }
            block = new Blocks.Reader(blocks.next().getBinary(1), states);
        }
        return false;
    }
}
