package dev.varve.connectors.delta;

import dev.varve.connectors.spark.Scala;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.actions.Action;
import org.apache.spark.sql.delta.actions.CommitInfo;
import org.apache.spark.sql.delta.actions.FileAction;
import scala.Option;
import scala.jdk.javaapi.CollectionConverters;
import scala.jdk.javaapi.OptionConverters;

/** What a table's commits did to its rows. Commits that only move rows between files, as compaction does, are left out. */
public record Changes(List<Change> commits) {
    /**
     * One commit that changed rows.
     *
     * @param note the user metadata that its writer gave, or empty text
     * @param partitions those that it touched; a removal that does not name its own counts as the empty one
     */
    public record Change(String operation, String note, Set<Map<String, String>> partitions) {}

    /** The commits after {@code version} up to the pinned one, or nothing if the log no longer has them all. */
    public static Optional<Changes> since(SparkSession spark, TableVersion table, long version) {
        List<Change> commits = new ArrayList<>();
        long expected = version + 1;
        if (version < table.version()) {
            var log = DeltaTables.log(spark, table.location())
                    .getChanges(expected, table.version(), Option.empty(), false);
            while (log.hasNext()) {
                var commit = log.next();
                if (!commit._1().equals(expected++)) {
                    return Optional.empty();
                }
                change(Scala.list(commit._2())).ifPresent(commits::add);
            }
        }
        return expected == table.version() + 1 ? Optional.of(new Changes(commits)) : Optional.empty();
    }

    private static Optional<Change> change(List<Action> actions) {
        Set<Map<String, String>> partitions = new HashSet<>();
        String operation = "";
        String note = "";
        for (Action action : actions) {
            if (action instanceof CommitInfo info) {
                operation = String.valueOf(info.operation());
                note = OptionConverters.toJava(info.userMetadata()).orElse("");
            } else if (action instanceof FileAction file && file.dataChange()) {
                partitions.add(
                        file.partitionValues() == null
                                ? Map.of()
                                : TableVersion.withoutNulls(CollectionConverters.asJava(file.partitionValues())));
            }
        }
        return partitions.isEmpty() ? Optional.empty() : Optional.of(new Change(operation, note, partitions));
    }

    public boolean touched(Map<String, String> partition) {
        return commits.stream()
                .anyMatch(commit -> commit.partitions().contains(partition)
                        || commit.partitions().contains(Map.<String, String>of()));
    }
}
