package dev.varve.planner.migration;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BinaryOperator;

/**
 * What has been erased from a table. It is stored, and holds nothing of the keys themselves, not even a hash.
 *
 * @param requests a fingerprint of the rules and of the requests' files, none of whose keys the table has; or empty text if
 *     it may have some
 * @param shards those that have rows which the table lacks for that reason
 */
public record Erased(String requests, List<Count> shards) {
    public static final Erased NOTHING = new Erased("", List.of());

    /** So many rows of a slot. */
    public record Count(ListedShard.Slot slot, long rows) {}

    public List<ListedShard.Slot> slots() {
        return shards.stream().map(Count::slot).toList();
    }

    /** After these slots were written anew, each without so many rows. */
    public Erased written(Map<ListedShard.Slot, Long> leftOut) {
        return merged(requests, leftOut, (before, now) -> now);
    }

    /** After the whole table was searched for some requests, and so many more rows of each slot were taken out. */
    public Erased searched(String applied, Map<ListedShard.Slot, Long> found) {
        return merged(applied, found, Long::sum);
    }

    private Erased merged(String applied, Map<ListedShard.Slot, Long> counts, BinaryOperator<Long> merge) {
        Map<ListedShard.Slot, Long> all = new TreeMap<>();
        shards.forEach(count -> all.put(count.slot(), count.rows()));
        counts.forEach((slot, rows) -> all.merge(slot, rows, merge));
        return new Erased(
                applied,
                all.entrySet().stream()
                        .filter(count -> count.getValue() > 0)
                        .map(count -> new Count(count.getKey(), count.getValue()))
                        .toList());
    }
}
