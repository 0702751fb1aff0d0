package dev.varve.api.report;

import java.util.Optional;

/**
 * The Delta versions between which a run took a table.
 *
 * @param before empty if the run made the table
 */
public record VersionRange(Optional<Long> before, long after) {
    @Override
    public String toString() {
        return before.map(String::valueOf).orElse("new") + " -> " + after;
    }
}
