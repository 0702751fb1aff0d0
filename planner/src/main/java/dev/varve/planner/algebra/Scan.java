package dev.varve.planner.algebra;

import dev.varve.planner.time.Calendar;
import java.util.Optional;

/**
 * Reads a source and dates its rows. With a calendar, rows without a time or after the as-of day are left out.
 *
 * @param order what tells the earlier of two rows, where that is not the time
 */
public record Scan(String source, Optional<Sql> time, Optional<Calendar> calendar, Optional<Sql> order)
        implements Node {
    public Scan {
        if (calendar.isPresent() && time.isEmpty()) {
            throw new IllegalArgumentException("Periods need a time");
        }
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.scan(this);
    }
}
