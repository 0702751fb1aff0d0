package dev.varve.planner.time;

import dev.varve.api.Ages;
import dev.varve.api.spi.Limits;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * Which cell of a cohort a return of some age counts in. A cell is named by its first age.
 *
 * @param brackets the first ages of ranges, of which the last ends at {@code maxAge}; with none, each age is a cell
 */
public record AgeRanges(List<Integer> brackets, int maxAge, Ages ages) implements Serializable {
    /** The greatest age of a cohort that is followed for ever. */
    public static final int ENDLESS = Integer.MAX_VALUE;

    public boolean isRolling() {
        return ages == Ages.ROLLING;
    }

    /** The first age of an age's cell. An age before the first bracket is its own. */
    public int cellOf(int age) {
        int found = brackets.isEmpty() ? -1 : Collections.binarySearch(brackets, age);
        return found >= -1 ? age : brackets.get(-found - 2);
    }

    /** The last age of the cell that begins with this one. */
    public int lastOf(int age) {
        int found = brackets.indexOf(age);
        return found < 0 ? age : found + 1 < brackets.size() ? brackets.get(found + 1) - 1 : maxAge;
    }

    /** How many periods after its own a cell's returns may lie, if that has a bound. A rolling age straddles two, or three where clocks change. */
    public Optional<Integer> reach() {
        int longest = brackets.stream().mapToInt(age -> lastOf(age) - age).max().orElse(0);
        return Optional.of(longest)
                .filter(periods -> periods <= Limits.PERIODS)
                .map(periods -> periods + (isRolling() ? 2 : 0));
    }
}
