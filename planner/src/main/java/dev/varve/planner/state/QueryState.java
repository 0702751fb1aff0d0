package dev.varve.planner.state;

import dev.varve.api.spi.Days;
import java.util.Map;
import java.util.Optional;

/**
 * The state file of a query with a reach or an as-of day.
 *
 * @param indexes the days of the files of each input with a reach, by the input's name
 * @param dated if it uses the as-of day, the days on which its inputs have rows
 */
public record QueryState(Map<String, DayIndex> indexes, Optional<Days> dated) {
    public QueryState(Map<String, DayIndex> indexes) {
        this(indexes, Optional.empty());
    }
}
