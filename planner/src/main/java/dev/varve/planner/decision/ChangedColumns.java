package dev.varve.planner.decision;

import dev.varve.api.spi.Commit;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Says of some partitions that a commit left their rows as they were, but for some columns: without those, the files that it removed
 * and the files that it added have the same rows. A commit's note holds these, so their names are part of the stored format.
 *
 * @param columns in lower case: those that came, went, got another type, or have other values
 * @param partitions as a {@link Commit} spells them
 */
public record ChangedColumns(List<String> columns, List<String> partitions) {
    /**
     * A commit as a reader of only some columns sees it. Where none of those changed it is a compaction, and so becomes a commit of its
     * own.
     */
    public static List<Commit> seenBy(Predicate<String> reads, Commit commit, List<ChangedColumns> changes) {
        Set<String> same = changes.stream()
                .filter(change -> change.columns.stream().noneMatch(reads))
                .flatMap(change -> change.partitions.stream())
                .collect(Collectors.toSet());
        if (same.isEmpty()) {
            return List.of(commit);
        }
        return Stream.of(
                        part(commit, same::contains, false), part(commit, partition -> !same.contains(partition), true))
                .filter(part -> !part.added().isEmpty() || !part.removed().isEmpty())
                .toList();
    }

    private static Commit part(Commit commit, Predicate<String> partitions, boolean changesRows) {
        return new Commit(
                commit.operation(),
                commit.note(),
                changesRows,
                in(partitions, commit.added()),
                in(partitions, commit.removed()));
    }

    private static Map<String, String> in(Predicate<String> partitions, Map<String, String> files) {
        return files.entrySet().stream()
                .filter(file -> partitions.test(file.getValue()))
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }
}
