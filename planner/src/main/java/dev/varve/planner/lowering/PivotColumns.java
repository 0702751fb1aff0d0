package dev.varve.planner.lowering;

import dev.varve.api.spi.PivotValue;
import dev.varve.api.spi.SafeNames;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.PivotNode;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Names a pivot's columns. Two values never share a column, and a name once given stays with its value. */
public final class PivotColumns {
    /** A column's name, and the measure and value that it belongs to. No value is NULL. */
    public record Given(String name, String measure, Optional<String> value) {}

    private PivotColumns() {}

    /**
     * The columns of {@code values}, then of others and total, each with every measure in turn.
     *
     * @param earlier the names given before, which no other value may take even if theirs is gone
     */
    public static List<Given> name(PivotNode spread, List<PivotValue> values, List<Given> earlier) {
        List<Metric> metrics = spread.input().metrics();
        List<PivotValue> slots = new ArrayList<>(values);
        Stream.concat(spread.others().stream(), spread.total().stream())
                .forEach(name -> slots.add(new PivotValue(Optional.of(name), Optional.empty())));
        SafeNames safe = new SafeNames(spread.reserved());
        String[] names = new String[slots.size() * metrics.size()];
        // Users' own names come first, then those given before, then new ones.
        for (int i = 0; i < names.length; i++) {
            Optional<String> own = slots.get(i / metrics.size()).name();
            if (own.isPresent()) {
                names[i] = safe.claim(label(metrics, i, own.get()));
            }
        }
        Map<List<Object>, String> kept = new HashMap<>();
        earlier.forEach(given -> kept.put(List.of(given.measure(), given.value()), safe.claim(given.name())));
        List<Given> columns = new ArrayList<>();
        for (int i = 0; i < names.length; i++) {
            Optional<String> value = slots.get(i / metrics.size()).text();
            String measure = metrics.get(i % metrics.size()).name();
            String name = names[i] != null ? names[i] : kept.get(List.of(measure, value));
            String text = value.map(present -> present.isEmpty() ? SafeNames.of(present) : present)
                    .orElse("NULL");
            columns.add(new Given(name != null ? name : safe.claim(label(metrics, i, text)), measure, value));
        }
        return columns;
    }

    /** The names that still apply to a pivot whose definition may have changed since they were given. */
    public static List<Given> surviving(PivotNode spread, List<Given> earlier) {
        List<Metric> metrics = spread.input().metrics();
        return earlier.stream()
                .filter(given ->
                        metrics.stream().anyMatch(metric -> metric.name().equals(given.measure())))
                .filter(given -> metrics.size() == 1 || given.name().startsWith(given.measure() + "_"))
                .toList();
    }

    private static String label(List<Metric> metrics, int column, String value) {
        return metrics.size() == 1
                ? value
                : metrics.get(column % metrics.size()).name() + "_" + value;
    }
}
