package dev.varve.api.report;

/** How a run ended. */
public enum Status {
    /** Nothing failed. */
    SUCCEEDED,
    /** The job was refused, or a table failed. */
    FAILED,
    /** It is still going, or its process was killed. */
    UNFINISHED
}
