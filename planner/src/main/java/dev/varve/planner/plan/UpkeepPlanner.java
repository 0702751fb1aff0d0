package dev.varve.planner.plan;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.Checkpoint;
import java.time.Instant;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Plans the commands that work on a table without a job. */
public final class UpkeepPlanner {
    /** One of a table's files. */
    public record File(String id, long rows, long bytes) {}

    /**
     * The files of one partition.
     *
     * @param interleaved whether their ranges of the first cluster column overlap
     */
    public record Partition(Map<String, String> values, List<File> files, boolean interleaved) {}

    private UpkeepPlanner() {}

    /** Drops expired partitions, merges small files, sorts clusters again and, if asked, deletes unused files. */
    public static TablePlan maintain(
            TableLayout layout, List<Partition> partitions, long rowsPerFile, Instant now, boolean vacuum) {
        Optional<String> bound = Stream.concat(
                        layout.expiredBefore().map(LocalDateTime::parse).stream(),
                        new Partitions(layout).expiryAt(now).stream())
                .max(Comparator.naturalOrder())
                .map(LocalDateTime::toString);
        TableLayout after = layout.with(bound, layout.declared());
        Partitions ids = new Partitions(after);
        Set<String> expiredIds = new TreeSet<>();
        List<File> expired = new ArrayList<>();
        List<File> untidy = new ArrayList<>();
        for (Partition partition : partitions) {
            if (ids.hasExpired(partition.values())) {
                expiredIds.add(ids.id(partition.values()));
                expired.addAll(partition.files());
            } else {
                untidy.addAll(untidy(partition, !layout.cluster().isEmpty(), rowsPerFile));
            }
        }
        List<TableAction> actions = new ArrayList<>();
        List<String> reasons = new ArrayList<>();
        if (!expired.isEmpty()) {
            actions.add(new TableAction.Expire(List.copyOf(expiredIds), idsOf(expired), after));
            reasons.add(Words.count(expiredIds.size(), "partition") + " expired (" + Words.some(expiredIds) + "), with "
                    + Words.count(rows(expired), "row"));
        }
        if (!untidy.isEmpty()) {
            actions.add(new TableAction.Compact(idsOf(untidy)));
            reasons.add(Words.count(untidy.size(), "file") + " of " + bytes(untidy)
                    + (layout.cluster().isEmpty() ? " compacted" : " compacted and clustered"));
        }
        if (vacuum) {
            actions.add(new TableAction.Vacuum());
        }
        Action action = reasons.isEmpty() ? Action.UNCHANGED : Action.REFRESHED;
        String reason =
                reasons.isEmpty() ? "nothing has expired, and its files are in order" : String.join("; ", reasons);
        return TablePlan.of(action, reason).then(actions);
    }

    /** Those of a partition's files that are worth writing again. What is written from them is not, so this settles. */
    private static List<File> untidy(Partition partition, boolean clustered, long rowsPerFile) {
        List<File> files = partition.files();
        long needed = rows(files) / rowsPerFile;
        boolean fragmented = files.size() > (needed == 0 ? 1 : 2 * needed + 3);
        if (clustered) {
            return fragmented || partition.interleaved() ? files : List.of();
        }
        return files.stream()
                .filter(file -> fragmented && file.rows() < rowsPerFile)
                .toList();
    }

    public static TablePlan relayout(TableFacts table, TableLayout wanted) {
        TableLayout now = table.layout();
        if (wanted.equals(now.with(now.expiredBefore(), false))) {
            return TablePlan.of(Action.UNCHANGED, "it is " + now + " already");
        }
        return TablePlan.of(Action.REFRESHED, "from " + now + " to " + wanted)
                .then(TablePlanner.relayout(table, wanted));
    }

    /**
     * Refuses to overwrite an earlier copy that has rows which this one would lack.
     *
     * @param held the partitions that the table has rows in
     * @param foreignWrites what someone else did to the table, if it is a copy
     */
    public static TablePlan copy(
            InputFacts source, TableFacts table, Collection<Map<String, String>> held, Optional<String> foreignWrites) {
        table.guard(Checkpoint.COPY);
        foreignWrites.ifPresent(table::refuseLoss);
        if (held.stream().anyMatch(new Partitions(source.layout())::hasExpired)) {
            table.refuseLoss(table.name() + " has rows that have since expired from " + source.name());
        }
        Days unfinished = source.checkpoint().map(Checkpoint::unfinished).orElse(Days.NONE);
        // A copy is often made to keep rows, so it does not expire with its source.
        return TablePlan.of(
                Action.BUILT,
                "a copy of " + source.name(),
                new TableAction.CopyRows(
                        source.name(),
                        source.layout().lasting(),
                        Checkpoint.of(Checkpoint.COPY, "", "", unfinished, Optional.empty())));
    }

    /** {@code clear} are the protected columns that the past version has in the clear. */
    public static TablePlan restore(TableFacts table, long version, long latest, List<String> clear) {
        if (!clear.isEmpty() && !table.allowsLoss()) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    "version " + version + " has " + Words.some(clear) + " in the clear, which " + table.name()
                            + " now protects",
                    "restore a later version; or, to take the protection away, give --allow-loss " + table.name());
        }
        String reason = "as it was at version " + version + "; version " + latest + " stays in its history";
        return version == latest
                ? TablePlan.of(Action.UNCHANGED, reason)
                : TablePlan.of(Action.REFRESHED, reason, new TableAction.Restore(version));
    }

    public static TablePlan dropPartition(List<File> files) {
        return files.isEmpty()
                ? TablePlan.of(Action.UNCHANGED, "the partition has no rows")
                : TablePlan.of(
                        Action.REFRESHED,
                        "the partition is dropped, with " + size(files),
                        new TableAction.DropPartition());
    }

    public static TablePlan dropTable(String table, List<File> files, boolean allowsLoss) {
        if (!allowsLoss) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    "dropping " + table + " deletes its " + size(files) + " and all its history",
                    "if that is meant, give --allow-loss " + table);
        }
        return TablePlan.of(Action.REFRESHED, "the table is dropped, with " + size(files), new TableAction.Drop());
    }

    private static Set<String> idsOf(List<File> files) {
        return files.stream().map(File::id).collect(Collectors.toSet());
    }

    private static long rows(List<File> files) {
        return files.stream().mapToLong(File::rows).sum();
    }

    private static String bytes(List<File> files) {
        return Words.bytes(files.stream().mapToLong(File::bytes).sum());
    }

    private static String size(List<File> files) {
        return Words.count(rows(files), "row") + " of " + bytes(files);
    }
}
