package dev.varve.planner.layout;

import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.Varve;
import dev.varve.api.report.Advice;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Words;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Recommends a layout from a table's size and the spread of its columns' values. */
public final class Advisor {
    /** Below this a whole table is read about as fast as a part of it. */
    public static final long SMALL_TABLE = 16L << 20;
    /** A partition under this costs more to list and open than it saves. */
    static final long SMALL_PARTITION = 1L << 20;

    private static final double HOT_SHARE = 0.25;
    private static final int FEW_VALUES = 16;

    /** A DATE or timestamp column, and how many days, months and years have rows. */
    public record Dated(String column, long rows, long days, long months, long years) {
        long periods(Grain per) {
            return per == Grain.DAY ? days : per == Grain.MONTH ? months : years;
        }
    }

    /** A string or integer column, with an estimate of its different values and the share of rows that the commonest has. */
    public record Keyed(String column, long values, double topShare) {}

    /** What was measured. Columns stand in order of preference. */
    public record Facts(
            TableLayout layout,
            long bytes,
            long rows,
            List<Long> partitionBytes,
            List<Dated> dates,
            List<Keyed> keys) {}

    private record Recommendation(Optional<Layout> layout, List<String> reasons, List<String> warnings)
            implements Advice {}

    private final Facts facts;
    private final List<String> reasons = new ArrayList<>();
    private final List<String> warnings = new ArrayList<>();

    private Advisor(Facts facts) {
        this.facts = facts;
    }

    public static Advice advise(Facts facts) {
        return new Advisor(facts).advise();
    }

    private Advice advise() {
        warnOfPartitions();
        facts.keys().stream()
                .filter(key -> key.topShare() >= HOT_SHARE && key.values() >= FEW_VALUES)
                .forEach(key -> warnings.add(key.column() + " has a hot key: one value is in " + percent(key.topShare())
                        + " of the rows, so a filter on it skips little"));
        Partitioning partitioning = partitioning();
        List<String> cluster = cluster(partitioning);
        TableLayout now = facts.layout();
        boolean partitioned = partitioning.equals(now.partitioning())
                && (partitioning.isByTime()
                        || now.partitioning().kind() != Partitioning.Kind.NONE
                        || now.partitionColumns().isEmpty());
        if (partitioned && cluster.equals(now.cluster())) {
            reasons.add("it is " + now + " already");
            return new Recommendation(Optional.empty(), reasons, warnings);
        }
        Layout layout = partitioned
                ? Varve.layout()
                : partitioning.isByTime()
                        ? Varve.layout().partition(partitioning.column(), partitioning.per())
                        : Varve.layout().unpartitioned();
        return new Recommendation(
                Optional.of(cluster.isEmpty() ? layout : layout.cluster(cluster.toArray(String[]::new))),
                reasons,
                warnings);
    }

    private void warnOfPartitions() {
        List<Long> sizes = facts.partitionBytes().stream().sorted().toList();
        if (sizes.size() < 2) {
            return;
        }
        long median = sizes.get(sizes.size() / 2);
        long largest = sizes.get(sizes.size() - 1);
        if (median < SMALL_PARTITION) {
            warnings.add("its " + Words.count(sizes.size(), "partition") + " are tiny: half have " + Words.bytes(median)
                    + " or less");
        }
        if (largest > 10 * median && largest >= HOT_SHARE * facts.bytes()) {
            warnings.add("one partition is hot: it has " + percent((double) largest / facts.bytes()) + " of the bytes");
        }
    }

    private Partitioning partitioning() {
        TableLayout now = facts.layout();
        if (now.partitioning().kind() == Partitioning.Kind.INGESTION
                || now.expire().isPresent()
                || now.requireFilter()) {
            reasons.add(
                    "its partitions stay, as its ingestion time, its expiry or its required filter depends on them");
            return now.partitioning();
        }
        if (facts.bytes() < SMALL_TABLE) {
            reasons.add("at " + Words.bytes(facts.bytes()) + " it is too small to gain from partitions");
            return Partitioning.NONE;
        }
        for (Dated date : facts.dates()) {
            for (Grain per : List.of(Grain.DAY, Grain.MONTH, Grain.YEAR)) {
                long periods = date.periods(per);
                if (date.rows() * 2 > facts.rows()
                        && periods > 1
                        && periods <= Limits.PARTITIONS / 2
                        && facts.bytes() / periods >= SMALL_PARTITION) {
                    reasons.add(date.column() + " spans " + Words.count(periods, Words.of(per)) + " of about "
                            + Words.bytes(facts.bytes() / periods)
                            + " each, so a filter on it reads only those that it names");
                    return Partitioning.byTime(date.column(), per);
                }
            }
        }
        reasons.add("no date or timestamp divides it into partitions of " + Words.bytes(SMALL_PARTITION) + " or more");
        return Partitioning.NONE;
    }

    private List<String> cluster(Partitioning partitioning) {
        if (facts.bytes() < SMALL_TABLE || !facts.layout().cluster().isEmpty()) {
            return facts.layout().cluster();
        }
        Optional<Keyed> key = facts.keys().stream()
                .filter(column -> column.values() >= FEW_VALUES
                        && column.topShare() < HOT_SHARE
                        && !column.column().equals(partitioning.column()))
                .max(Comparator.comparingLong(Keyed::values));
        key.ifPresent(
                column -> reasons.add(
                        column.column() + " has about " + Words.count(column.values(), "value")
                                + " and no hot one, so clustering lets a filter on it skip most rows; if queries filter on another column, cluster by that"));
        return key.map(Keyed::column).stream().toList();
    }

    private static String percent(double share) {
        return Math.round(share * 100) + "%";
    }
}
