package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.Segment;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds out, with Spark, what {@link RecipePlanner} asks about a recipe. It writes nothing. */
public interface RecipeObserver extends LogObserver {
    /**
     * A recipe with its SQL resolved against its inputs.
     *
     * @param types a fingerprint of its time, and of the types of the columns that it reads
     * @param typesOfAllLookedUp the same with the unused columns of its lookups too, as the first release stored it
     * @param repeatable whether the same inputs give the same rows
     * @param zoned whether its time is an instant, whose day depends on a zone
     */
    record Binding(Plan plan, String types, String typesOfAllLookedUp, boolean repeatable, boolean zoned) {
        /** Whether rows are dated by just this column. */
        boolean isDatedBy(String column) {
            return plan.scan()
                    .time()
                    .filter(sql -> sql.toString().equals(column))
                    .isPresent();
        }
    }

    Binding binding();

    /** The days of the files that the source has now. Those of {@code known} files need not be read again. */
    DayIndex fileDays(DayIndex known);

    /** The folders of the stored segments that are whole, and laid out as this run would read them. */
    Set<String> intactSegments();

    /**
     * The source days that hold a key for which a lookup's table gives something else than it did. Nothing if that
     * cannot be told: the table's old files are gone, or keys have changed and there is no index.
     */
    Optional<Days> daysOfChangedKeys(String table, Pin since, Optional<List<Segment>> keyIndex);

    /** The values that a pivot has on the days that the work computes, in ascending order. */
    List<FoundValue> pivotValues(RecipeWork work);

    /** Whether the source's rows on the computed days give some group another first period than the table does. */
    boolean groupStartsMoved(RecipeWork work);

    /** Whether the source's files on some days are so large that storing their states costs less than reading them every night. */
    boolean isLarge(DayIndex index, Days days);
}
