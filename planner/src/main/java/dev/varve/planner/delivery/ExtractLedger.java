package dev.varve.planner.delivery;

import dev.varve.api.spi.Days;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What the files of a dated extract hold, by the day on which each one's period begins. It is stored, and has no value of any row.
 * The order of a delivery is: store {@link #whileWriting}, write the days that are {@link #due}, store {@link #written}. A kill at any
 * point then loses nothing.
 *
 * @param shape all besides a table's files that decides what is written
 * @param sums by the id of each of the table's files, the sums of its rows on each day
 * @param stamps the names, sizes and times of each day's files. A day without one is not known to hold its rows
 */
public record ExtractLedger(
        String shape, Map<String, Map<Integer, SliceLedger.Sum>> sums, Map<Integer, String> stamps) {
    public static final ExtractLedger NONE = new ExtractLedger("", Map.of(), Map.of());

    /** This ledger if it is of that shape, and else one that vouches for nothing. */
    public ExtractLedger of(String current) {
        return shape.equals(current) ? this : new ExtractLedger(current, Map.of(), Map.of());
    }

    /** The days that have rows. */
    public Days days() {
        return Days.unionOf(SliceLedger.totalsOf(sums).keySet().stream().map(Days::of));
    }

    /** The days to write or remove, where {@code now} has the table's sums and the stamps of the files that are there. */
    public Days due(ExtractLedger now) {
        Map<Integer, SliceLedger.Sum> before = SliceLedger.totalsOf(sums);
        Map<Integer, SliceLedger.Sum> wanted = SliceLedger.totalsOf(now.sums);
        return Days.unionOf(Stream.concat(wanted.keySet().stream(), now.stamps.keySet().stream())
                .filter(day -> !stamps.containsKey(day)
                        || !stamps.get(day).equals(now.stamps.get(day))
                        || !Objects.equals(before.get(day), wanted.get(day)))
                .map(Days::of));
    }

    /** The ids of the table's files that have rows on some days. */
    public Set<String> filesOn(Days days) {
        return sums.entrySet().stream()
                .filter(file -> file.getValue().keySet().stream().anyMatch(days::contains))
                .map(Map.Entry::getKey)
                .collect(Collectors.toSet());
    }

    /** What holds from before some days are written until after, however that ends. */
    public ExtractLedger whileWriting(Days due) {
        Map<Integer, String> sure = new TreeMap<>(stamps);
        sure.keySet().removeIf(due::contains);
        return new ExtractLedger(shape, sums, sure);
    }

    /** Once some days have been written. Only they take the stamps that were {@code found}, so a change to another is still noticed. */
    public ExtractLedger written(Days days, Map<Integer, String> found) {
        Map<Integer, String> sure = new TreeMap<>(found);
        sure.keySet().removeIf(day -> !days.contains(day));
        sure.putAll(stamps);
        return new ExtractLedger(shape, sums, sure);
    }
}
