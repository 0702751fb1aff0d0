package dev.varve.runtime.observe.store;

import dev.varve.api.spi.Commit;
import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.ChangedColumns;
import dev.varve.planner.decision.Replaced;
import dev.varve.planner.plan.RollbackPlanner;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * The user metadata of each of Varve's commits.
 *
 * @param replaced for a result, the days whose rows changed. Its files are rewritten whole, so a table built on
 *     it could not tell these from the files.
 * @param dateColumn what tells those days, if it is not the period
 * @param expiry whether the commit only drops rows for their age
 * @param sameRows whether it only moves rows between the files of their partitions, so that readers may pass over it
 * @param undo what it undoes, if it is a rollback's
 * @param columns where it changes only some columns, so that readers of the others may pass over it
 */
public record CommitNote(
        String varveRun,
        Optional<Days> replaced,
        Optional<String> dateColumn,
        boolean expiry,
        boolean sameRows,
        Optional<RollbackPlanner.Undo> undo,
        Optional<List<ChangedColumns>> columns) {
    /** A commit as its note tells it to a reader of some columns, which are named in lower case. */
    static List<Commit> noted(Commit commit, Predicate<String> reads) {
        if (of(commit).filter(CommitNote::sameRows).isPresent()) {
            return List.of(new Commit(commit.operation(), commit.note(), false, commit.added(), commit.removed()));
        }
        return ChangedColumns.seenBy(
                reads, commit, of(commit).flatMap(CommitNote::columns).orElse(List.of()));
    }

    /** Whether a commit has changed only some columns of any rows. */
    public static boolean changesColumns(Commit commit) {
        return of(commit).flatMap(CommitNote::columns).isPresent();
    }

    public CommitNote with(List<ChangedColumns> changes) {
        return new CommitNote(
                varveRun,
                replaced,
                dateColumn,
                expiry,
                sameRows,
                undo,
                changes.isEmpty() ? Optional.empty() : Optional.of(changes));
    }

    Optional<Replaced> replacedDays() {
        return replaced.map(days -> new Replaced(dateColumn.orElse(Plan.PERIOD), days));
    }

    static Optional<CommitNote> of(Commit commit) {
        return Json.read(commit.note(), CommitNote.class);
    }
}
