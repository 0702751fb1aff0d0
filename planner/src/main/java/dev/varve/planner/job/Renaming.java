package dev.varve.planner.job;

import java.util.List;
import java.util.Optional;

/**
 * One change of a table's name. The table stores these, so their names are part of the stored format.
 *
 * @param from its name in the warehouse, or else its absolute path
 * @param spellings the old name as a job has it: with its variables filled in, and then without if that differs
 * @param undoes the run that it is the rollback of
 */
public record Renaming(String from, String to, List<String> spellings, String run, Optional<String> undoes) {
    /** The rename that takes this one back. */
    public Renaming back(String rollback) {
        return new Renaming(to, from, List.of(to), rollback, Optional.of(run));
    }
}
