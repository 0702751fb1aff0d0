package dev.varve.api.report;

/** How a run ended. */
public enum Status {
    /** Nothing failed. */
    SUCCEEDED,
    /** The job was refused, or a table failed. */
    FAILED,
    /** It is still going, its process was killed, or its watch was stopped. */
    UNFINISHED
}
