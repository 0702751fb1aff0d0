package dev.varve.api;

/** What a migration does when shards are missing between its first and its last. */
public enum Gaps {
    /** Warns, and migrates the rest. */
    REPORT,
    /** Fails before it writes anything. */
    FAIL
}
