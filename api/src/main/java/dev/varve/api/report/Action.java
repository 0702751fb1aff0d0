package dev.varve.api.report;

/** What a run did to a table, or what a plan would do. */
public enum Action {
    /** All of it was made, for the first time or again. */
    BUILT,
    /** The part that changes had touched was replaced. */
    REFRESHED,
    /** Its rows were up to date. */
    UNCHANGED,
    /** Work on it failed, and left no part of a result or a shard behind. */
    FAILED,
    /** It was not tried. */
    SKIPPED,
    /** A verification found nothing that it could compare. */
    UNCHECKED
}
