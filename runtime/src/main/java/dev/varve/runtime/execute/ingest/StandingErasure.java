package dev.varve.runtime.execute.ingest;

import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.runtime.execute.write.Committer;
import dev.varve.runtime.observe.ingest.ErasureInspector;
import dev.varve.runtime.observe.ingest.PastErasure;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.undo.RollbackOperation;
import dev.varve.runtime.report.Outcome;
import java.util.Optional;

/** Keeps erased rows out of a table that is restored, by the rules that its latest version obeys. */
public final class StandingErasure {
    private StandingErasure() {}

    /**
     * Throws, before anything is committed, if the rules could not be applied to the past version. A run that is killed
     * between the two commits leaves the erasure to the job's next run.
     */
    public static void restore(
            Committer committer, Sources sources, Target target, TableVersion past, Outcome outcome) {
        Optional<PastErasure> standing = PastErasure.of(sources, target, past);
        standing.ifPresent(PastErasure::guard);
        committer.restore(past);
        // The past version may also lack rows whose request has since been withdrawn, which only the job can find out.
        standing.ifPresent(erasure -> new Eraser(
                        committer,
                        new ErasureInspector(target, erasure.inspector.protector(), erasure.inspector.requests()))
                .erase("", erasure.known, outcome));
    }

    /** Goes back in one commit, so that no reader and no killed run ever has the erased rows. */
    public static void rollBack(
            Committer committer, RollbackOperation.Past past, TableAction.RollBack action, Outcome outcome) {
        RollbackPlanner.Undo undo = new RollbackPlanner.Undo(action.run(), action.version());
        if (past.erasure().isEmpty()) {
            committer.rollBack(past.table(), past.table().files(), Optional.empty(), undo);
        } else {
            new Eraser(committer, past.erasure().get().inspector)
                    .rollBack(past.erasure().get(), past.requested(), undo, outcome);
        }
    }
}
