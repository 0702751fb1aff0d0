package dev.varve.runtime.vectorized.slot;

import dev.varve.runtime.vectorized.state.StateWords;
import dev.varve.runtime.vectorized.vector.Vector;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Folds batches of {@link Vector}s, a loop for each column: in {@link DenseSlots} while the keys' ranges are narrow,
 * and in {@link HashedSlots} otherwise.
 */
public final class VectorTable {
    /** So many slots are fetched together, and then used while they are in the first cache. */
    private static final int FETCHED = 256;
    /** A grid is allocated only once the rows so far have paid for it. */
    private static final int GRID_BYTES_PER_ROW = 128;

    private final StateWords states;
    private final StateColumn[] columns;
    private final long budget;
    private final KeyRanges ranges;
    private final HashedSlots hashed;
    private final Vector[] drained;
    private final int[] places = new int[Vector.CAPACITY];
    private StateSlots slots;
    private long rowsSoFar;

    /** Its batches will have their texts numbered as {@code keys} have, the last of which is the position. */
    public VectorTable(Vector[] keys, StateWords states, long budget) {
        this.states = states;
        this.budget = budget;
        columns = IntStream.range(0, states.count())
                .mapToObj(state -> new StateColumn(states, state))
                .toArray(StateColumn[]::new);
        long[] masks = Stream.of(keys).mapToLong(Vector::mask).toArray();
        ranges = new KeyRanges(masks);
        hashed = new HashedSlots(masks, states);
        drained = Stream.of(keys).map(Vector::another).toArray(Vector[]::new);
        slots = hashed;
    }

    public int size() {
        return slots.size();
    }

    boolean isDense() {
        return slots instanceof DenseSlots;
    }

    /** What it would take with so many more entries, any of which may lie outside a grid. */
    public long bytesWith(int more) {
        return Math.max(hashed.bytesFor(size() + more), slots instanceof DenseSlots dense ? dense.bytes() : 0);
    }

    /** Takes a batch, with a column for each state from the {@code first} on, as far as there are columns. */
    public void add(Vector[] keys, int first, Vector[] values, int rows) {
        chooseSlots(keys, rows);
        slots.locate(keys, rows, places);
        for (int from = 0; from < rows; from += FETCHED) {
            int to = Math.min(rows, from + FETCHED);
            slots.claim(places, from, to);
            for (int i = 0; i < values.length; i++) {
                columns[first + i].merge(values[i], from, to, slots.words(), places);
            }
        }
    }

    private void chooseSlots(Vector[] keys, int rows) {
        rowsSoFar += rows;
        for (int key = 0; size() == 0 && key < keys.length; key++) {
            // Other keys will span what they did before, but a partition's values do not come again.
            if (keys[key].constant) {
                ranges.forget(key);
            }
        }
        ranges.widen(keys, rows);
        if (slots instanceof DenseSlots dense && ranges.areWithin(dense.grid)) {
            return;
        }
        long affordable = Math.min(budget / 2, rowsSoFar * GRID_BYTES_PER_ROW);
        Optional<List<Axis>> grid = ranges.grid().filter(axes -> DenseSlots.fit(axes, states, affordable));
        if (grid.isPresent()) {
            moveTo(new DenseSlots(grid.get(), states, slots));
            hashed.release();
        } else if (isDense()) {
            moveTo(hashed);
        }
    }

    private void moveTo(StateSlots other) {
        slots.drain(drained, (keys, rows, words, from) -> {
            other.locate(keys, rows, places);
            other.claim(places, 0, rows);
            for (int i = 0; i < rows; i++) {
                states.merge(words, from[i], other.words(), places[i]);
            }
        });
        slots = other;
    }

    public void drain(StateSlots.Drain to) {
        slots.drain(drained, to);
    }
}
