package dev.varve.api;

/** What follows when a check does not hold. */
public enum Severity {
    /** The table stays as it was, and the run fails. */
    ERROR,
    /** The run warns with the rows, and commits the table. */
    WARN
}
