package dev.varve.api;

/** What a funnel counts. */
public enum FunnelCounting {
    /** Each entity once in a period and group, by the earliest of its attempts that got furthest. */
    ENTITIES,
    /** Every attempt. */
    ATTEMPTS
}
