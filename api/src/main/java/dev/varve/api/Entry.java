package dev.varve.api;

/** Which cohorts of a retention an entity belongs to. */
public enum Entry {
    /** That of the first period in which it starts. */
    FIRST,
    /** That of every period in which it starts. */
    RECURRING,
    /** That of its first start, if it has no row of any kind before that. */
    FIRST_EVER
}
