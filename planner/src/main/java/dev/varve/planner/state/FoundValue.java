package dev.varve.planner.state;

import dev.varve.api.spi.Days;
import dev.varve.planner.lowering.PivotColumns;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** A discovered pivot value as text, where no text is NULL, and the days of the periods that have it. */
public record FoundValue(Optional<String> value, Days days) {
    /** What was known, with some days as they are now. New values come last. */
    public static List<FoundValue> update(List<FoundValue> known, Days recomputed, List<FoundValue> found) {
        Map<Optional<String>, Days> days = new LinkedHashMap<>();
        known.forEach(value -> days.put(value.value, value.days.minus(recomputed)));
        found.forEach(value -> days.merge(value.value, value.days.intersect(recomputed), Days::union));
        return days.entrySet().stream()
                .filter(entry -> !entry.getValue().isEmpty())
                .map(entry -> new FoundValue(entry.getKey(), entry.getValue()))
                .toList();
    }

    /** The values that a pivot's columns were ever named for, on whichever days. */
    public static List<FoundValue> named(List<PivotColumns.Given> names) {
        return names.stream()
                .map(given -> new FoundValue(given.value(), Days.ALL))
                .distinct()
                .toList();
    }

    public static List<Optional<String>> texts(List<FoundValue> values) {
        return values.stream().map(FoundValue::value).toList();
    }
}
