package dev.varve.planner.decision;

import dev.varve.api.spi.Days;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * A table that a step reads.
 *
 * @param pin none unless it is a whole Delta table
 * @param coming in a plan, what the job is yet to do to it
 * @param unfinished the days on which it expects more rows
 * @param followsShards whether shards say how far it has come
 * @param beneath if it is a view that is read whole, the pins of its tables by their names; if it is a temporary view with a revision,
 *     that under its own name
 */
public record InputFacts(
        String name,
        Optional<Pin> pin,
        Optional<Checkpoint> checkpoint,
        TableLayout layout,
        Optional<ExpectedChange> coming,
        Days unfinished,
        boolean followsShards,
        Map<String, Pin> beneath) {

    /** A table, whose checkpoint says which days are unfinished. */
    public InputFacts(
            String name,
            Optional<Pin> pin,
            Optional<Checkpoint> checkpoint,
            TableLayout layout,
            Optional<ExpectedChange> coming) {
        this(
                name,
                pin,
                checkpoint,
                layout,
                coming,
                unfinished(checkpoint, coming),
                checkpoint.filter(Checkpoint::followsShards).isPresent(),
                Map.of());
    }

    private static Days unfinished(Optional<Checkpoint> checkpoint, Optional<ExpectedChange> coming) {
        if (coming.isEmpty()) {
            return checkpoint.map(Checkpoint::unfinished).orElse(Days.NONE);
        }
        Days missing = checkpoint.map(Checkpoint::missing).orElse(Days.NONE);
        return missing.minus(coming.get().days()).union(Days.from(coming.get().unfinishedFrom()));
    }

    /** This input, whose rows also wait for what comes on these days. */
    public InputFacts awaiting(Days days) {
        return new InputFacts(name, pin, checkpoint, layout, coming, unfinished.union(days), followsShards, beneath);
    }

    /** This input as a view that is read whole, and comes down to these. */
    public InputFacts over(List<InputFacts> tables) {
        Days awaited = Days.unionOf(tables.stream().map(InputFacts::unfinished));
        return new InputFacts(
                name,
                pin,
                checkpoint,
                layout,
                coming,
                unfinished.union(awaited),
                followsShards || tables.stream().anyMatch(InputFacts::vouchesForEmptyDays),
                pins(tables));
    }

    /** This input as a temporary view, with what stands for its version if anything does. */
    public InputFacts revised(Map<String, Pin> revision) {
        return revision.isEmpty()
                ? this
                : new InputFacts(name, pin, checkpoint, layout, coming, unfinished, followsShards, revision);
    }

    /** Whether the days after its last row are known to be empty, as under {@code gaps: empty}. */
    public boolean vouchesForEmptyDays() {
        return followsShards && unfinished.isEmpty();
    }

    /** Whether it is a view of tables that is read whole. */
    public boolean isView() {
        return !beneath.isEmpty() && !beneath.containsKey(name);
    }

    /** The as-of day that it hands on, if it is a result. */
    public Optional<Integer> asOf() {
        return coming.map(ExpectedChange::asOf).orElseGet(() -> checkpoint.flatMap(Checkpoint::asOf));
    }

    /** The days that a backfill has left out of date, if it is a result. */
    public Days pending() {
        return checkpoint
                .flatMap(Checkpoint::result)
                .map(Checkpoint.Result::pending)
                .orElse(Days.NONE);
    }

    /** By name, the pins of those that have one, and of the tables beneath the others. */
    public static Map<String, Pin> pins(List<InputFacts> inputs) {
        Map<String, Pin> pins = new TreeMap<>();
        for (InputFacts input : inputs) {
            input.pin.ifPresent(pin -> pins.put(input.name, pin));
            pins.putAll(input.beneath);
        }
        return pins;
    }
}
