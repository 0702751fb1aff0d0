package dev.varve.runtime.kernel;

import java.util.Iterator;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** The kernel's work before the shuffle: it folds batches, and passes on blocks whenever memory or a change of period calls for it. */
final class Combiner {

    private static final int WORTH_DRAINING = 1 << 15;

    private final Shape shape;
    private final long budget;
    private final StateWords states;
    private final Texts texts;
    private final VectorTable table;
    private final Blocks.Writer blocks;
    private final Vector[] columns;
    private long partition;

    /** {@code types} are those of the shape's columns as they come, which for a sketch may be a hash. */
    Combiner(Shape shape, List<DataType> types, long budget) {
        this.shape = shape;
        this.budget = budget;
        states = shape.stateWords(0);
        texts = new Texts(budget);
        table = new VectorTable(shape, states, texts);
        blocks = new Blocks.Writer(states, budget / 4);
        columns = IntStream.range(0, types.size())
                .mapToObj(i -> new Vector(types.get(i), texts, states, i - shape.state(0)))
                .toArray(Vector[]::new);
    }

    Iterator<InternalRow> fold(Function<Vector[], Feed> open) {
        Feed feed = open.apply(columns);
        int most = Feed.rowsWithin(budget);
        return Rounds.of(feed::hasNext, () -> {
            do {
                add(feed.next(most));

                if (!feed.hasNext() || table.bytesWith(most) + texts.bytes() + states.objects.bytes() > budget) {
                    table.drain(blocks);
                    texts.clear();
                }
            } while (feed.hasNext() && !blocks.hasFullBlocks());
            return blocks.take(!feed.hasNext());
        });
    }

    /** Files come in order of time. Once a key that a partition decides has changed, no row will meet the entries so far. */
    private void add(int rows) {
        if (rows == 0) {
            return;
        }
        long now = 0;
        for (int i = 0; i <= shape.position(); i++) {
            now = 31 * now + (columns[i].constant ? columns[i].words[0] : 0);
        }
        if (now != partition && table.holds(WORTH_DRAINING)) {
            table.drain(blocks);
        }
        partition = now;
        table.add(columns, rows);
    }
}
