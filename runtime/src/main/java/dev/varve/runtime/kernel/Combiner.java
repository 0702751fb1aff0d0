package dev.varve.runtime.kernel;

import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** The kernel's work before the shuffle: it folds batches into tables, and passes on blocks whenever memory calls for it. */
abstract class Combiner {
    final StateWords states;
    final Blocks.Writer blocks;
    /** The keys, members and position of the current batch. */
    final Vector[] keys;
    /** Its states. */
    final Vector[] values;

    private final Vector[] columns;
    private final long budget;

    /** {@code types} are those of the columns that come. */
    Combiner(Shape shape, List<DataType> types, long budget) {
        this.budget = budget;
        states = shape.stateWords(0);
        blocks = new Blocks.Writer(states, budget / 4);
        columns = Vector.of(shape, types, states, budget);
        keys = Arrays.copyOfRange(columns, 0, shape.state(0));
        values = Arrays.copyOfRange(columns, shape.state(0), columns.length);
    }

    /** Takes the current batch, which has at least one row. */
    abstract void add(int rows);

    /** What the tables would take, with room for so many more rows. */
    abstract long bytesWith(int more);

    /** Empties the tables into blocks. */
    abstract void drain(boolean moreRowsCome);

    final Iterator<InternalRow> fold(Function<Vector[], Feed> open) {
        Feed feed = open.apply(columns);
        int most = Feed.rowsWithin(budget);
        return Rounds.of(feed::hasNext, () -> {
            do {
                int rows = feed.next(most);
                if (rows > 0) {
                    add(rows);
                }
                if (!feed.hasNext() || bytesWith(most) + textBytes() + states.objects.bytes() > budget) {
                    drain(feed.hasNext());
                    Stream.of(keys).forEach(key -> key.texts.clear());
                }
            } while (feed.hasNext() && !blocks.hasFullBlocks());
            return blocks.take(!feed.hasNext());
        });
    }

    private long textBytes() {
        return Stream.of(keys).mapToLong(key -> key.texts.bytes()).sum();
    }
}
