package dev.varve.planner.migration;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.decision.TableFacts;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How a migrated or loaded table stands to the requests for erasure.
 *
 * <p>A run erases in two halves. Shards are read without the requested rows, so that none comes in. Then, unless the table
 * is known to have none, it is searched. Until that search is committed the table's state says that it is due, so a killed
 * run leaves it to the next.
 *
 * @param requests if the step erases, a fingerprint of its rules and requests; empty text where only their rows can tell
 */
public record ErasureFacts(Optional<String> requests, Erased done) {
    public static final ErasureFacts NONE = new ErasureFacts(Optional.empty(), Erased.NOTHING);

    /** Whether the table must be searched for requested rows. */
    public boolean isDue() {
        return requests.filter(now -> now.isEmpty() || !now.equals(done.requests()))
                .isPresent();
    }

    /** The slots whose shards may have rows that were erased, and that no request names any more. */
    List<ListedShard.Slot> returning(TableFacts table, Answers<? extends IngestObserver> answers) {
        if (done.shards().isEmpty()) {
            return List.of();
        }
        if (requests.isEmpty() && !table.allowsLoss()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    "rows were erased from " + table.name() + ", and this step has no erase to keep them out",
                    "add erase to the step; or, to let them come back, give --allow-loss " + table.name());
        }
        return requests.isEmpty() || (isDue() && answers.to("withdrawn requests", IngestObserver::requestsWithdrawn))
                ? done.slots()
                : List.of();
    }

    /** What stands before the first of some work's shards is written. */
    public Erased before(IngestWork work) {
        StepFacts step = work.facts().step();
        if (!work.status().continues()) {
            return new Erased(requests.orElse(""), List.of());
        }
        if (requests.isEmpty()) {
            Set<ListedShard.Slot> due =
                    work.due().stream().map(ListedShard::slot).collect(Collectors.toSet());
            return new Erased(
                    "",
                    done.shards().stream()
                            .filter(count -> due.contains(count.slot()))
                            .toList());
        }
        // Another writer may have added such rows, and another definition may give the rows that stay other keys.
        boolean stillClean = !isDue()
                && step.table().untouched()
                && !work.rewritesTable()
                && !step.request().rebuild();
        return new Erased(stillClean ? done.requests() : "", done.shards());
    }
}
