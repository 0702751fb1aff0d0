package dev.varve.api;

/** When an entity counts as retained in a period. */
public enum Counting {
    /** It returned in that very period. */
    EXACT,
    /** It returned in that period or any later one, past the greatest age too. */
    UNBOUNDED
}
