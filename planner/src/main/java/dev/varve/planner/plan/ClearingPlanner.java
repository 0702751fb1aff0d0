package dev.varve.planner.plan;

import dev.varve.planner.decision.TableFacts;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeSet;

/**
 * Decides which of a computed table's superseded files and states a run deletes. It goes by the log alone, from the version that the
 * last clearing kept, so it lists no partition and never meets a file that a writer has yet to commit.
 */
public final class ClearingPlanner {
    /** A query that began on a version must be able to finish, whatever the table's retention is. */
    private static final Duration LEAST_RETENTION = Duration.ofHours(1);

    /** A clearing reads all commits within the retention, so it waits until this part of that has gone by since the last. */
    private static final int CLEARINGS_PER_RETENTION = 7;

    /**
     * What one commit did.
     *
     * @param state the state file that its checkpoint names, or empty text; none if it left the checkpoint alone
     */
    public record Logged(Set<String> added, Set<String> removed, Optional<String> state) {}

    /** One table's log and readers. Each answer costs a read, and is asked for only if it matters. */
    public interface Observer {
        long latest();

        /** The oldest version whose commit is in the log. */
        long earliest();

        /** The oldest version that the last clearing left whole. */
        OptionalLong kept();

        /** None, if the table states one that cannot be read. */
        Optional<Duration> retention();

        /** None, if the log no longer has the commit. */
        Optional<Instant> timeOf(long version);

        Optional<Logged> commit(long version);

        /** The versions that other tables were last computed from. */
        Set<Long> pinned();

        /** Whether some table is made from a past version that its job names. */
        boolean isPastRead();
    }

    private ClearingPlanner() {}

    /** Adds a clearing, if one is due, to a plan that commits a computed table. It comes last, so that it holds nothing up. */
    public static TablePlan cleared(TablePlan plan, TableFacts table, Instant now, Observer log) {
        boolean commits = plan.actions().stream()
                .anyMatch(
                        action -> action instanceof TableAction.ReplaceDays || action instanceof TableAction.MergeKeys);
        if (!commits || table.result().isEmpty()) {
            return plan;
        }
        return plan.then(log.retention().flatMap(retention -> due(now, retention, log)).stream()
                .toList());
    }

    private static Optional<TableAction.ClearFiles> due(Instant now, Duration stated, Observer log) {
        Duration retention = Collections.max(List.of(stated, LEAST_RETENTION));
        Instant cutoff = now.minus(retention);
        long kept = log.kept().orElse(-1);
        long first = kept >= 0 && log.timeOf(kept).isPresent() ? kept : log.earliest();
        if (!isBefore(log, first + 1, cutoff.minus(retention.dividedBy(CLEARINGS_PER_RETENTION))) || log.isPastRead()) {
            return Optional.empty();
        }

        // A reader whose version the log has lost is rebuilt in any case, so one that is never run holds nothing up for
        // long.
        long limit = log.pinned().stream().filter(pin -> pin >= first).reduce(log.latest(), Math::min);
        long oldest = first;
        while (oldest < limit && isBefore(log, oldest + 1, cutoff)) {
            oldest++;
        }
        return oldest == first ? Optional.empty() : superseded(log, first, oldest, first == kept);
    }

    private static boolean isBefore(Observer log, long version, Instant time) {
        return log.timeOf(version).filter(time::isAfter).isPresent();
    }

    /** What the commits up to {@code oldest} took away, and no later one brought back, as a restore does. */
    private static Optional<TableAction.ClearFiles> superseded(
            Observer log, long first, long oldest, boolean firstIsCleared) {
        Set<String> dead = new TreeSet<>();
        String state = "";
        for (long version = first; version <= log.latest(); version++) {
            Optional<Logged> found = log.commit(version);
            if (found.isEmpty()) {
                return Optional.empty();
            }
            Logged commit = found.get();
            if (version <= oldest && !(version == first && firstIsCleared)) {
                dead.addAll(commit.removed());
                dead.add(state);
            }
            state = commit.state().orElse(state);
            commit.added().forEach(dead::remove);
            dead.remove(state);
        }
        dead.remove("");
        return Optional.of(new TableAction.ClearFiles(dead, oldest));
    }
}
