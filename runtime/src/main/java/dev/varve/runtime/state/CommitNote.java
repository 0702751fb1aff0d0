package dev.varve.runtime.state;

import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.Changes;
import java.util.Optional;

/**
 * The user metadata of each of Varve's commits.
 *
 * @param replaced for a result, the days whose periods were replaced. Its files are rewritten whole, so a table built on
 *     it could not tell these from the files.
 */
public record CommitNote(String varveRun, Optional<Days> replaced) {
    public static Optional<Days> replacedBy(Changes.Change commit) {
        return Json.read(commit.note(), CommitNote.class).flatMap(CommitNote::replaced);
    }
}
