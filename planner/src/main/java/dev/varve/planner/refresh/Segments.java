package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import java.util.ArrayList;
import java.util.List;

/**
 * How a run gets the partial states of all history. Stored segments cover days that do not overlap. A change drops
 * the segment that covers it, since a merged state cannot take a row back.
 *
 * @param kept stored segments that are read and stay
 * @param absorbed stored segments that are merged into the new one
 * @param sealed source days that are read and stored in the new segment
 * @param recent source days that are read and not stored
 */
public record Segments(List<Segment> kept, List<Segment> absorbed, Days sealed, Days recent) {
    /** Exporters rewrite their last few days, GA4 for three. Storing those would drop a segment every night. */
    static final int UNSETTLED_DAYS = 4;

    /** The states of some days, in a folder. */
    public record Segment(Days days, String folder) {}

    /**
     * Reuses what is stored, and stores what has settled.
     *
     * @param stored the segments that no change has touched, oldest first
     * @param needed the source days whose states are needed
     * @param dated the days on which the source has rows
     * @param latest the last day that counts as past
     */
    public static Segments plan(List<Segment> stored, Days needed, Days dated, int latest) {
        List<Segment> kept = new ArrayList<>(
                stored.stream().filter(segment -> needed.covers(segment.days())).toList());
        Days missing = needed.minus(Days.unionOf(kept.stream().map(Segment::days)));
        Days sealed = missing.upTo(latest - UNSETTLED_DAYS);
        if (!sealed.overlaps(dated)) {
            return new Segments(kept, List.of(), Days.NONE, missing);
        }
        // Like carries in a counter: each day is rewritten a logarithmic number of times, and segments stay few.
        List<Segment> absorbed = new ArrayList<>();
        long size = count(sealed.intersect(dated));
        while (!kept.isEmpty() && count(kept.get(kept.size() - 1).days().intersect(dated)) <= size) {
            Segment newest = kept.remove(kept.size() - 1);
            size += count(newest.days().intersect(dated));
            absorbed.add(newest);
        }
        return new Segments(kept, absorbed, sealed, missing.minus(sealed));
    }

    /** The days of the new segment. */
    public Days written() {
        return sealed.union(Days.unionOf(absorbed.stream().map(Segment::days)));
    }

    /** The source days that are read. */
    public Days read() {
        return sealed.union(recent);
    }

    private static long count(Days days) {
        return days.spans().stream().mapToLong(Days.Span::length).sum();
    }
}
