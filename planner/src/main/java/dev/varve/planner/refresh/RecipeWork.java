package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Horizon;
import java.util.List;
import java.util.Optional;

/**
 * How a result is brought up to date.
 *
 * @param rebuild whether nothing of the table is kept or looked at
 * @param index the source's files as they are now, and what is remembered of the expired ones
 * @param touches the same of an attribution's touches
 * @param values a pivot's discovered values; none where all days are computed, which shows them
 */
public record RecipeWork(
        boolean rebuild,
        Refresh refresh,
        Horizon horizon,
        DayIndex index,
        Optional<TouchState> touches,
        Segments segments,
        Optional<KeyIndex> keyIndex,
        Optional<List<FoundValue>> values,
        Checkpoint next)
        implements ResultWork {
    @Override
    public Days replaced() {
        return refresh.replaced();
    }

    @Override
    public boolean keepsRows() {
        return !rebuild;
    }
}
