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
 */
public record InputFacts(
        String name,
        Optional<Pin> pin,
        Optional<Checkpoint> checkpoint,
        TableLayout layout,
        Optional<ExpectedChange> coming) {
    /** The as-of day that it hands on, if it is a result. */
    public Optional<Integer> asOf() {
        return coming.map(ExpectedChange::asOf).orElseGet(() -> checkpoint.flatMap(Checkpoint::asOf));
    }

    /** The first day on which its rows are provisional or open. */
    public int unfinishedFrom() {
        return coming.map(ExpectedChange::unfinishedFrom)
                .or(() -> checkpoint.map(Checkpoint::unfinishedFrom))
                .orElse(Days.MAX);
    }

    /** By name, the pins of those that have one. */
    public static Map<String, Pin> pins(List<InputFacts> inputs) {
        Map<String, Pin> pins = new TreeMap<>();
        inputs.forEach(input -> input.pin.ifPresent(pin -> pins.put(input.name, pin)));
        return pins;
    }
}
