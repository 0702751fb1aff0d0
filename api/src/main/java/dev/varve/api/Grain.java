package dev.varve.api;

/** The length of a period. A period is named by its first day, or for hours by its first instant. */
public enum Grain {
    /** An hour. */
    HOUR,
    /** A day in the job's zone. */
    DAY,
    /** Seven days from the job's week start. */
    WEEK,
    /** A calendar month. */
    MONTH,
    /** Three months from January, April, July or October. */
    QUARTER,
    /** A calendar year. */
    YEAR
}
