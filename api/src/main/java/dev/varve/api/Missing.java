package dev.varve.api;

/** What a period without rows counts as in a mean. */
public enum Missing {
    /** Zero. The default for counts and sums. */
    ZERO,
    /** Nothing: its weight is dropped too. The default for other functions. */
    SKIP,
    /** The value of the period that the mean is taken for. */
    CURRENT
}
