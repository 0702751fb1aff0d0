package dev.varve.planner.migration;

import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * What a watch last saw of some exports, and since when each has looked so. No listing says whether a writer has finished, so an
 * export counts as written once it has kept its stamp for a while.
 */
public record Sightings(Map<String, Instant> since) {
    public static final Sightings NONE = new Sightings(Map.of());

    /**
     * These sightings after another listing, without those that it no longer has.
     *
     * @param exports by name and stamp, the time of each one's newest file
     * @param first whether the watch has just begun. Only then do the files' own times count, since a copy in progress may keep old ones
     */
    public Sightings after(Map<String, Instant> exports, Instant now, boolean first) {
        Map<String, Instant> next = new HashMap<>();
        exports.forEach((export, written) ->
                next.put(export, since.getOrDefault(export, first && written.isBefore(now) ? written : now)));
        return new Sightings(next);
    }

    /** Those that have changed within the last stretch of {@code quiet}. */
    public Set<String> unsettled(Instant now, Duration quiet) {
        return since.entrySet().stream()
                .filter(export -> export.getValue().plus(quiet).isAfter(now))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }
}
