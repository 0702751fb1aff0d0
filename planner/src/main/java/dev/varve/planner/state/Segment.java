package dev.varve.planner.state;

import dev.varve.api.spi.Days;

/** The partial states of some source days, in a folder that never changes. */
public record Segment(Days days, String folder) {
    /** How the names of such folders begin. */
    public static final String PREFIX = "partials-";
}
