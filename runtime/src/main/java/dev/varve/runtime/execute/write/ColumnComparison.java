package dev.varve.runtime.execute.write;

import com.google.common.collect.Sets;
import dev.varve.api.Format;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.decision.ChangedColumns;
import dev.varve.runtime.observe.table.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Finds in which columns a change differs from the rows that it replaces, partition by partition. It goes by the rows alone, so it
 * needs to know nothing of how they were made. One pass finds the columns that seem to be the same, and a second proves that together they
 * make the same rows.
 */
final class ColumnComparison {
    /** Each set of changed columns is a scan of its own. The partitions of rarer ones count as wholly changed. */
    private static final int MOST_SETS = 16;

    private record Partition(String name, List<DataFile> before, List<DataFile> after) {}

    private final Target target;
    private final List<Partition> partitions = new ArrayList<>();

    /** The stored columns that have the same name and type on both sides. */
    private final StructType shared;

    private final Set<String> others = new TreeSet<>();

    private ColumnComparison(Target target, TableVersion table, StagedChange change) {
        this.target = target;
        Set<String> same =
                Sets.intersection(typed(table.schema()), typed(change.write().schema()));
        this.shared = Structs.where(
                change.write().schema(),
                field ->
                        same.contains(typed(field)) && !table.partitionColumns().contains(field.name()));
        Stream.of(table.schema(), change.write().schema())
                .flatMap(schema -> Stream.of(schema.fields()))
                .filter(field -> !same.contains(typed(field)))
                .forEach(field -> others.add(SafeNames.fold(field.name())));
        Map<String, List<DataFile>> added = byPartition(change.added());
        byPartition(change.removed()).forEach((name, before) -> {
            List<DataFile> after = added.getOrDefault(name, List.of());
            if (!after.isEmpty()
                    && DataFile.rows(before) == DataFile.rows(after)
                    && before.stream().allMatch(file -> file.deletions() == null)) {
                partitions.add(new Partition(name, before, after));
            }
        });
    }

    /** Nothing is said of a partition whose rows have changed in more than some columns, nor of files that cannot be read. */
    static List<ChangedColumns> of(Target target, StagedChange change) {
        TableVersion table = target.table().orElseThrow();
        ColumnComparison comparison = new ColumnComparison(target, table, change);
        if (comparison.partitions.isEmpty()
                || comparison.shared.isEmpty()
                || !table.partitionColumns().equals(change.write().partitionColumns())) {
            return List.of();
        }
        target.reached("comparing columns");
        try {
            return comparison.proven(comparison.guessed());
        } catch (Exception unreadable) {
            // The run may be what mends a damaged file.
            return List.of();
        }
    }

    private static Set<String> typed(StructType schema) {
        return Stream.of(schema.fields()).map(ColumnComparison::typed).collect(Collectors.toSet());
    }

    private static String typed(StructField field) {
        return field.name() + " " + field.dataType().catalogString();
    }

    private static Map<String, List<DataFile>> byPartition(List<DataFile> files) {
        return files.stream()
                .collect(Collectors.groupingBy(
                        file -> new TreeMap<>(file.partition()).toString(), TreeMap::new, Collectors.toList()));
    }

    /** By the shared columns that differ, the places of the partitions in which they do. */
    private Map<List<String>, List<Integer>> guessed() {
        List<Integer> all = IntStream.range(0, partitions.size()).boxed().toList();
        Map<Integer, long[]> sums = Digest.byColumn(read(shared, all));
        long[] none = new long[shared.size()];
        return all.stream().collect(Collectors.groupingBy(place -> IntStream.range(0, shared.size())
                .filter(column ->
                        sums.getOrDefault(2 * place, none)[column] != sums.getOrDefault(2 * place + 1, none)[column])
                .mapToObj(column -> shared.fieldNames()[column])
                .toList()));
    }

    private List<ChangedColumns> proven(Map<List<String>, List<Integer>> guessed) {
        List<Map.Entry<List<String>, List<Integer>>> sets = guessed.entrySet().stream()
                .sorted(Comparator.comparingInt(set -> -set.getValue().size()))
                .limit(MOST_SETS)
                .toList();
        Map<Integer, Digest> digests = Digest.byTag(sets.stream()
                .map(set -> read(Structs.where(shared, field -> !set.getKey().contains(field.name())), set.getValue()))
                .toList());
        List<ChangedColumns> changes = new ArrayList<>();
        for (Map.Entry<List<String>, List<Integer>> set : sets) {
            List<String> same = set.getValue().stream()
                    .filter(place -> digests.getOrDefault(2 * place, Digest.EMPTY)
                            .equals(digests.getOrDefault(2 * place + 1, Digest.EMPTY)))
                    .map(place -> partitions.get(place).name())
                    .toList();
            if (!same.isEmpty()) {
                changes.add(new ChangedColumns(
                        Stream.concat(others.stream(), set.getKey().stream().map(SafeNames::fold))
                                .toList(),
                        same));
            }
        }
        return changes;
    }

    /** A row's tag is twice its partition's place, and one more if it is new. */
    private Dataset<Row> read(StructType columns, List<Integer> places) {
        List<ListedFiles.Tagged> files = new ArrayList<>();
        for (int place : places) {
            partitions
                    .get(place)
                    .before()
                    .forEach(file -> files.add(new ListedFiles.Tagged(file.in(target.location()), 2 * place)));
            partitions
                    .get(place)
                    .after()
                    .forEach(file -> files.add(new ListedFiles.Tagged(file.in(target.location()), 2 * place + 1)));
        }
        return ListedFiles.read(target.session().spark(), Format.PARQUET, columns, files);
    }
}
