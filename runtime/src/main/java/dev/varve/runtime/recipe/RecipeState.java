package dev.varve.runtime.recipe;

import dev.varve.api.spi.Days;
import dev.varve.planner.refresh.Segments;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.run.Target;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A result's state file.
 *
 * @param values a pivot's discovered values
 * @param segments the stored partial states, oldest first
 * @param segmentBytes the size of each segment's files, by folder, so that a damaged one is noticed
 * @param segmentFormat how the partial states are laid out
 */
record RecipeState(
        DayIndex index,
        List<Past.Found> values,
        List<Segments.Segment> segments,
        Map<String, Long> segmentBytes,
        String segmentFormat) {
    static final RecipeState EMPTY = new RecipeState(DayIndex.EMPTY, List.of(), List.of(), Map.of(), "");

    /** Nothing, if the table is no result, or the file is lost or damaged. */
    static Optional<RecipeState> of(Target target) {
        return target.checkpoint().filter(made -> made.result().isPresent()).flatMap(made -> target.state()
                .read(made.state(), RecipeState.class));
    }

    /** This memory after the source changed on some days, and now has these files. */
    RecipeState after(Days changed, DayIndex now) {
        return new RecipeState(
                now,
                values,
                segments.stream()
                        .filter(segment -> !segment.days().overlaps(changed))
                        .toList(),
                segmentBytes,
                segmentFormat);
    }

    RecipeState withValues(List<Past.Found> found) {
        return new RecipeState(index, found, segments, segmentBytes, segmentFormat);
    }

    List<String> folders() {
        return segments.stream().map(Segments.Segment::folder).toList();
    }
}
