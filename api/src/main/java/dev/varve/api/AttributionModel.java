package dev.varve.api;

/** How a conversion's credit is shared among its touches. */
public enum AttributionModel {
    /** All to the earliest. */
    FIRST,
    /** All to the latest. */
    LAST,
    /** All to the latest that is not direct, or to the latest if all are. */
    LAST_NON_DIRECT,
    /** The same to each. */
    LINEAR,
    /** 40% each to the earliest and the latest, and the rest evenly to those between. Two touches get half each. */
    POSITION,
    /** By weights that halve with each half-life of a touch's age. */
    DECAY
}
