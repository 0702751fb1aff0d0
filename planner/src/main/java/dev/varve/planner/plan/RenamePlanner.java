package dev.varve.planner.plan;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import java.util.List;

/**
 * Decides how a table gets from one folder to another, from wherever a killed run left off. The old folder is the table until it
 * is moved or has departed, and the new one is whole by then.
 */
public final class RenamePlanner {
    /** What the old folder has. */
    public enum Old {
        NOTHING,
        TABLE,
        /** What is left of a table that was copied. */
        DEPARTED
    }

    /** What the new folder has. */
    public enum New {
        NOTHING,
        /** Some of a copy. */
        PART,
        /** All of the table, in a rename that has yet to finish. */
        WHOLE,
        /** A table that once had the old name. */
        RENAMED,
        OTHER
    }

    public enum Step {
        /** Renames the folder in one step. It arrives marked as whole. */
        MOVE,
        /** Marks the new folder as a part, copies every file, and marks it as whole. */
        COPY,
        /** Marks the old folder as departed, after which no run writes it. */
        DEPART,
        /** Deletes the old folder, its mark last. */
        DELETE,
        /** Records the new name, and takes the mark off the new folder. */
        FINISH
    }

    private RenamePlanner() {}

    /** {@code atomic} says whether the storage can rename the folder in one step. */
    public static TablePlan decide(String from, String to, Old old, New now, boolean atomic) {
        List<Step> steps = steps(from, to, old, now, atomic);
        return steps.isEmpty()
                ? TablePlan.of(Action.UNCHANGED, "there is nothing to rename")
                : TablePlan.of(Action.REFRESHED, "renamed to " + to, new TableAction.Rename(from, steps));
    }

    private static List<Step> steps(String from, String to, Old old, New now, boolean atomic) {
        if (now == New.RENAMED || (old == Old.NOTHING && (now == New.NOTHING || now == New.OTHER))) {
            return List.of();
        }
        if (old == Old.TABLE && now == New.OTHER) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    from + " cannot be renamed, since " + to + " exists too",
                    "drop the one that you do not need, or take formerly out");
        }
        if (old == Old.TABLE) {
            // A copy that was whole is made again, since the table may have been written meanwhile.
            return atomic ? List.of(Step.MOVE, Step.FINISH) : List.of(Step.COPY, Step.DEPART, Step.DELETE, Step.FINISH);
        }
        if (now != New.WHOLE) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    "a rename of " + from + " was begun, and neither that nor " + to + " has the whole table",
                    "finish it under the name that it was begun with, or put the missing folder back");
        }
        return old == Old.DEPARTED ? List.of(Step.DELETE, Step.FINISH) : List.of(Step.FINISH);
    }
}
