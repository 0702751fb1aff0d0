package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.Segment;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Finds out, with Spark, what tells the changes of a result's source. It writes nothing. */
public interface SourceObserver extends LogObserver {
    RecipeObserver.Binding binding();

    /** The days of the files that the source has now. Those of {@code known} files need not be read again. */
    DayIndex fileDays(DayIndex known);

    /** The same of an attribution's touches. */
    default DayIndex touchDays(DayIndex known) {
        return DayIndex.EMPTY;
    }

    /** The folders of the stored segments that are whole, and laid out as this run would read them. */
    Set<String> intactSegments();

    /**
     * The source days that hold a key for which a lookup's table gives something else than it did. Nothing if that
     * cannot be told: the table's old files are gone, or keys have changed and there is no index.
     */
    default Optional<Days> daysOfChangedKeys(String table, Pin since, Optional<List<Segment>> keyIndex) {
        return Optional.empty();
    }
}
