package dev.varve.api.spi;

/** The aggregate functions of measures and traits. */
public enum Aggregation {
    COUNT,
    SUM,
    AVG,
    MIN,
    MAX,
    COUNT_DISTINCT,
    APPROX_DISTINCT,
    FIRST,
    LAST,
    EVERY,
    SOME,
    MEDIAN,
    PERCENTILE,
    APPROX_PERCENTILE,
    STDDEV;

    /** Whether the function is 0 over no rows. */
    public boolean startsAtZero() {
        return this == COUNT || this == SUM || countsDistinct();
    }

    public boolean countsDistinct() {
        return this == COUNT_DISTINCT || this == APPROX_DISTINCT;
    }
}
