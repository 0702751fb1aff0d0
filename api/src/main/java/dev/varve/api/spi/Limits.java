package dev.varve.api.spi;

import java.time.Duration;

/** The most that Varve takes. Each lies above what real work brings, so input past one is taken for a mistake. */
public final class Limits {
    public static final int JOB_FILE_BYTES = 2 << 20;
    public static final int JOB_FILE_DEPTH = 64;
    public static final int JOB_FILE_ALIASES = 1000;
    /** Keys and values, with each alias counted as all that it stands for. */
    public static final int JOB_FILE_VALUES = 200_000;

    public static final int RECORD_CHARACTERS = 100_000_000;
    /** BigQuery's limit on columns. An object with more keys than this uses them as data. */
    public static final int JSON_FIELDS = 10_000;

    public static final int JSON_DEPTH = 40;

    /** The default of {@code maxValues}. */
    public static final int PIVOT_VALUES = 1000;
    /** In a result that has a row for each: 11 years of hours, or 273 of days. */
    public static final int PERIODS = 100_000;
    /** In such a result, however long its periods. */
    public static final int YEARS = 1000;

    /** Of one table, and the tables of one dated name. */
    public static final int PARTITIONS = 10_000;

    public static final int CLUSTER_COLUMNS = 4;

    public static final int FUNNEL_STEPS = 32;
    public static final Duration FUNNEL_SPAN = Duration.ofDays(36_600);

    /** No day is shorter, so a session never skips one. */
    public static final Duration SESSION_GAP = Duration.ofHours(12);

    private Limits() {}
}
