package dev.varve.planner.job;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Decides which scans that are due at the same time read their common files once. */
public final class SharedReads {
    /** Those that share a task also share its memory. */
    private static final int MOST_SCANS = 4;

    /**
     * What one table is about to read.
     *
     * @param version names a table and one of its versions
     * @param columns each with its type as it is read, which for a struct tells the fields
     * @param files each with its size
     */
    public record Scan(String reader, String version, Map<String, String> columns, Map<String, Long> files) {}

    /** The tables that read some files together. Each reads the rest of its files alone. */
    public record Group(List<String> readers, Set<String> files) {}

    private SharedReads() {}

    /** Scans share files that have at least {@code leastBytes}, and at least half of each one's bytes. */
    public static List<Group> of(Collection<Scan> scans, long leastBytes) {
        List<List<Scan>> groups = new ArrayList<>();
        for (Scan scan : scans) {
            groups.stream()
                    .filter(group -> admits(group, scan, leastBytes))
                    .findFirst()
                    .ifPresentOrElse(group -> group.add(scan), () -> groups.add(new ArrayList<>(List.of(scan))));
        }
        return groups.stream()
                .filter(group -> group.size() > 1)
                .map(group -> new Group(
                        group.stream().map(Scan::reader).toList(),
                        Set.copyOf(common(group, group.get(0)).keySet())))
                .toList();
    }

    private static boolean admits(List<Scan> group, Scan scan, long leastBytes) {
        long shared = bytes(common(group, scan));
        return group.size() < MOST_SCANS
                && shared >= Math.max(1, leastBytes)
                && 2 * shared >= bytes(scan.files)
                && group.stream().allMatch(member -> 2 * shared >= bytes(member.files) && readAlike(member, scan));
    }

    private static boolean readAlike(Scan one, Scan other) {
        return one.version.equals(other.version)
                && one.columns.entrySet().stream().allMatch(column -> other.columns
                        .getOrDefault(column.getKey(), column.getValue())
                        .equals(column.getValue()));
    }

    private static Map<String, Long> common(List<Scan> group, Scan scan) {
        Map<String, Long> files = new HashMap<>(scan.files);
        group.forEach(member -> files.keySet().retainAll(member.files.keySet()));
        return files;
    }

    private static long bytes(Map<String, Long> files) {
        return files.values().stream().mapToLong(Long::longValue).sum();
    }
}
