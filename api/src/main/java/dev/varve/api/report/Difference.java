package dev.varve.api.report;

import java.util.List;
import java.util.Optional;

/**
 * How a table's rows and columns differ from what they were. Rows are compared in the columns that both sides have.
 *
 * @param columnsAdded each with its type; a nested field is named by its path
 * @param key the columns that rows were matched by. Without one they were matched as wholes, and none counts as changed
 * @param sample a header and a few of the rows, as text, each after a word for how it differs. It has no protected value
 */
public record Difference(
        List<String> columnsAdded,
        List<String> columnsRemoved,
        List<String> columnsRetyped,
        Optional<List<String>> key,
        long added,
        long removed,
        long changed,
        List<List<String>> sample) {
    public static final Difference NONE =
            new Difference(List.of(), List.of(), List.of(), Optional.empty(), 0, 0, 0, List.of());

    /** Whether both sides have the same rows and columns. */
    public boolean isEmpty() {
        return added + removed + changed == 0
                && columnsAdded.isEmpty()
                && columnsRemoved.isEmpty()
                && columnsRetyped.isEmpty();
    }
}
