package dev.varve.api;

/** How a protected column is encrypted. */
public enum Concealment {
    /** Equal values get equal text, in every column and table, so recipes group and join by it without the key. */
    PSEUDONYM,
    /** Every value gets text of its own, which is bound to its column. */
    ENCRYPT,
    /** As {@link #ENCRYPT}, with a keyed hash of each word. */
    SEARCHABLE
}
