package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.Request;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.state.Checkpoint;
import java.util.List;
import java.util.Optional;

/**
 * The day that {@code :as_of} means in a query.
 *
 * @param dated the days on which the query's inputs have rows
 */
public record AsOfDay(int day, Days dated, List<String> warnings) {
    /** The day asked for, but none before the table's own without a rebuild; else the inputs' latest, up to today. */
    public static AsOfDay of(Request request, TableFacts table, List<InputFacts> inputs, Days dated) {
        Optional<Integer> own = table.checkpoint().flatMap(Checkpoint::asOf);
        if (request.asOf().isEmpty()) {
            Days past = dated.withoutUndated()
                    .upTo(request.today())
                    .union(Days.unionOf(inputs.stream()
                            .flatMap(input -> input.asOf().stream())
                            .map(Days::of)));
            return new AsOfDay(past.isEmpty() ? request.today() : past.last(), dated, List.of());
        }
        int asked = request.asOf().get();
        if (own.isPresent() && own.get() > asked && !request.rebuild()) {
            return new AsOfDay(own.get(), dated, List.of(Horizons.stays(own.get(), asked)));
        }
        return new AsOfDay(asked, dated, List.of());
    }

    /** Why a table must be computed again for this day, if it must. */
    Optional<String> movedFrom(TableFacts table) {
        return table.checkpoint().flatMap(Checkpoint::asOf).equals(Optional.of(day))
                ? Optional.empty()
                : Optional.of("its as-of day moved to " + Days.date(day));
    }
}
