package dev.varve.runtime.compile;

import dev.varve.api.spi.Days;

/** Says that the data shows a change to reach further than the plan alone could tell. The caller compiles again. */
public final class WiderChange extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Days days;
    private final String reason;

    WiderChange(Days days, String reason) {
        super(reason, null, false, false);
        this.days = days;
        this.reason = reason;
    }

    /** The days of the result that must be replaced. */
    public Days days() {
        return days;
    }

    public String reason() {
        return reason;
    }
}
