package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.Replaced;
import dev.varve.planner.state.DayIndex;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Tells from a table's files which of its days no longer have the rows that they had. */
final class FileChanges {
    private FileChanges() {}

    /**
     * The days of the files that came or went, unless the log shows that their rows were only moved, have expired, or were written again as they were.
     *
     * @param datedBy whether a column is the one that the indexes tell days by
     * @param zoned whether that is an instant
     */
    static Days days(
            DayIndex before,
            DayIndex live,
            DayIndex expired,
            Optional<ChangeLog> log,
            Predicate<String> datedBy,
            boolean zoned) {
        Set<String> compacted = log.map(ChangeLog::onlyCompacted).orElse(Set.of());
        Map<Map<String, String>, Days> remembered = expired.files().stream()
                .collect(Collectors.toMap(DayIndex.Indexed::partition, DayIndex.Indexed::days, Days::union));
        Days came =
                live.minus(before).where(file -> !compacted.contains(file.id())).days();
        Days went = Days.unionOf(before.minus(live).files().stream()
                .filter(file -> !compacted.contains(file.id()))
                .map(file -> file.days().minus(remembered.getOrDefault(file.partition(), Days.NONE))));
        // A result's files are rewritten whole, so its own word is more exact. Instants may have been cut into days in
        // another zone.
        int slack = zoned ? 2 : 0;
        return came.union(went)
                .intersect(log.flatMap(commits -> commits.changesRows()
                                ? commits.replaced()
                                        .filter(replaced -> datedBy.test(replaced.column()))
                                        .map(Replaced::days)
                                : Optional.of(Days.NONE))
                        .map(days -> days.stretch(day -> day - slack, day -> day + slack))
                        .orElse(Days.ALL));
    }
}
