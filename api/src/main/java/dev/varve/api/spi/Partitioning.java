package dev.varve.api.spi;

import dev.varve.api.Grain;

/**
 * What divides a table into partitions. Tables store this, so its names are part of a format.
 *
 * @param column the user's own column; empty where there is none
 * @param per the length of a partition by time or ingestion
 */
public record Partitioning(Kind kind, String column, Grain per, long start, long end, long interval) {

    public static final Partitioning NONE = new Partitioning(Kind.NONE, "", Grain.DAY, 0, 0, 0);

    /** What the partition of a row is taken from. */
    public enum Kind {
        NONE,
        TIME,
        RANGE,
        INGESTION
    }

    public static Partitioning byTime(String column, Grain per) {
        return new Partitioning(Kind.TIME, column, per, 0, 0, 0);
    }

    public static Partitioning byRange(String column, long start, long end, long interval) {
        return new Partitioning(Kind.RANGE, column, Grain.DAY, start, end, interval);
    }

    public static Partitioning byIngestion(Grain per) {
        return new Partitioning(Kind.INGESTION, "", per, 0, 0, 0);
    }

    public Partitioning on(String other) {
        return new Partitioning(kind, other, per, start, end, interval);
    }

    public boolean isByTime() {
        return kind == Kind.TIME || kind == Kind.INGESTION;
    }

    @Override
    public String toString() {
        return switch (kind) {
            case NONE -> "nothing";
            case TIME -> column + " per " + Words.of(per);
            case RANGE -> column + " from " + start + " to " + end + " in ranges of " + interval;
            case INGESTION -> "ingestion time per " + Words.of(per);
        };
    }
}
