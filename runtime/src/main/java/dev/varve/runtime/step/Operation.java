package dev.varve.runtime.step;

import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.table.Target;

/** Work on one table. */
public interface Operation {
    Target target();

    /** Does the work; in a dry run, only says what it would do. Unless it {@link #onlyReads}, the caller holds the table's lock. */
    void run(Outcome outcome);

    /** Whether it leaves its target's own folder alone. */
    default boolean onlyReads() {
        return false;
    }
}
