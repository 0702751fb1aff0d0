package dev.varve.runtime.store;

import dev.varve.api.spi.Commit;
import dev.varve.api.spi.Days;
import java.util.Optional;

/**
 * The user metadata of each of Varve's commits.
 *
 * @param replaced for a result, the days whose periods were replaced. Its files are rewritten whole, so a table built on
 *     it could not tell these from the files.
 * @param expiry whether the commit only drops rows for their age
 */
public record CommitNote(String varveRun, Optional<Days> replaced, boolean expiry) {
    static Optional<CommitNote> of(Commit commit) {
        return Json.read(commit.note(), CommitNote.class);
    }
}
