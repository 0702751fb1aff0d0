package dev.varve.planner.decision;

import dev.varve.api.spi.Days;
import java.util.List;
import java.util.Optional;

/** The days outside which a commit left a table's rows as they were, and the column that tells a row's day. */
public record Replaced(String column, Days days) {
    /** Of several commits together, if each says so by the same column. */
    public static Optional<Replaced> ofAll(List<Optional<Replaced>> commits) {
        List<Replaced> known = commits.stream().flatMap(Optional::stream).toList();
        return known.stream()
                .findFirst()
                .filter(first -> known.size() == commits.size()
                        && known.stream().allMatch(one -> one.column.equals(first.column)))
                .map(first ->
                        new Replaced(first.column, Days.unionOf(known.stream().map(Replaced::days))));
    }
}
