package dev.varve.planner.lowering;

import dev.varve.api.Recipe;
import dev.varve.api.spi.Keys;
import dev.varve.planner.algebra.Sql;
import java.time.DayOfWeek;
import java.time.ZoneId;
import java.util.Optional;

/**
 * What lowering must know of a recipe's time.
 *
 * @param time the recipe's own, else the source's default, if either exists
 * @param eventTime the source's
 * @param zone where its days begin: the job's zone for a TIMESTAMP, and UTC for a time that is never shifted
 */
public record Timing(Optional<Sql> time, Optional<Sql> eventTime, ZoneId zone, DayOfWeek weekStart) {
    public Timing(Optional<Sql> time, ZoneId zone, DayOfWeek weekStart) {
        this(time, Optional.empty(), zone, weekStart);
    }

    /** What orders a recipe's rows in place of its time, if it asks for an order. */
    Optional<Sql> orderOf(Recipe<?> recipe) {
        return eventTime.filter(order -> (RowOrder.matters(recipe)
                        || recipe.settings().get(Keys.LOOKUP).stream()
                                .anyMatch(lookup -> lookup.settings().states(Keys.VALID_FROM)))
                && !recipe.settings().states(Keys.TIME)
                && !time.map(Sql::text).equals(Optional.of(order.text())));
    }
}
