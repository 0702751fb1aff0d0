package dev.varve.planner.delivery;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * What a table in a database holds, slice by slice. A slice is a set of rows that both Spark and the database can pick
 * out, such as a day. The ledger is stored, and has no value of any row.
 *
 * @param slicing how rows are put in slices
 * @param shape all besides a file's bytes that decides its sums
 * @param marks the ledger holds only while the database's table bears one of these
 * @param files by the id of each file of the published table, the sums of its slices
 * @param unsure the slices that an unfinished delivery may or may not have replaced
 */
public record SliceLedger(
        String slicing, String shape, Set<String> marks, Map<String, Map<Integer, Sum>> files, Set<Integer> unsure) {
    public static final SliceLedger NONE = new SliceLedger("", "", Set.of(), Map.of(), Set.of());

    /** A number of rows, and the sum of their hashes. */
    public record Sum(long rows, long hashes) {
        Sum plus(Sum other) {
            return new Sum(rows + other.rows, hashes + other.hashes);
        }
    }

    /** The sums that still hold for files of this shape, which need not be read again. */
    public Map<String, Map<Integer, Sum>> reusable(String current) {
        return shape.equals(current) ? files : Map.of();
    }

    /** The slices to replace so that a table which bears {@code mark} holds {@code wanted}. Empty if only replacing all will do. */
    public Optional<Set<Integer>> changesTo(SliceLedger wanted, Optional<String> mark) {
        if (mark.filter(marks::contains).isEmpty() || !slicing.equals(wanted.slicing)) {
            return Optional.empty();
        }
        Map<Integer, Sum> before = totals();
        Map<Integer, Sum> after = wanted.totals();
        Set<Integer> changed = new TreeSet<>(unsure);
        Stream.concat(before.keySet().stream(), after.keySet().stream())
                .filter(slice -> !Objects.equals(before.get(slice), after.get(slice)))
                .forEach(changed::add);
        return Optional.of(changed);
    }

    /** What is true from before some slices are replaced until after, however the delivery ends. */
    public SliceLedger whileReplacing(Set<Integer> slices, String... possibleMarks) {
        return new SliceLedger(slicing, shape, Set.of(possibleMarks), files, slices);
    }

    public boolean hasAny(String file, Set<Integer> slices) {
        return files.getOrDefault(file, Map.of()).keySet().stream().anyMatch(slices::contains);
    }

    public long rows() {
        return totals().values().stream().mapToLong(Sum::rows).sum();
    }

    public long rows(Set<Integer> slices) {
        Map<Integer, Sum> totals = totals();
        return slices.stream()
                .mapToLong(slice -> totals.getOrDefault(slice, new Sum(0, 0)).rows())
                .sum();
    }

    private Map<Integer, Sum> totals() {
        return totalsOf(files);
    }

    static Map<Integer, Sum> totalsOf(Map<String, Map<Integer, Sum>> files) {
        Map<Integer, Sum> totals = new HashMap<>();
        files.values().forEach(slices -> slices.forEach((slice, sum) -> totals.merge(slice, sum, Sum::plus)));
        return totals;
    }
}
