package dev.varve.planner.state;

import dev.varve.api.spi.Days;
import dev.varve.planner.time.Lookback;

/**
 * What an attribution knows of its touches.
 *
 * @param index their table's files, and what is remembered of the expired ones
 */
public record TouchState(DayIndex index, Lookback lookback) {
    /** The days of the conversions that touches which have since expired could serve. */
    public Days expired() {
        return lookback.conversionsAfter(index.expired());
    }

    public TouchState withoutExpired() {
        return new TouchState(index.where(file -> !file.hasExpired()), lookback);
    }
}
