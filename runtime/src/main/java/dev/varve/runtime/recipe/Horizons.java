package dev.varve.runtime.recipe;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.Checkpoint;
import java.util.Comparator;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Decides a result's as-of day. */
final class Horizons {
    /** For a result without periods, which covers every row. Days up to {@code today} count as past. */
    static Horizon unbounded(Days dated, int today) {
        return Horizon.of(dated.minus(Days.of(Days.UNDATED)), Optional.empty(), today, Days.MAX);
    }

    private Horizons() {}

    /**
     * The horizon of a run.
     *
     * @param inherited the as-of day of the source, if that is a result
     * @param own the as-of day that the table has now, if any
     */
    static Horizon of(
            Workspace workspace,
            Days days,
            Optional<Integer> inherited,
            int unfinishedFrom,
            Optional<Integer> own,
            Consumer<String> warnings) {
        Days dated = days.minus(Days.of(Days.UNDATED));
        Optional<Integer> asked = workspace.options().find(Keys.AS_OF);
        if (asked.isPresent()
                && own.filter(day -> day > asked.orElseThrow()).isPresent()
                && !workspace.options().get(Keys.REBUILD)) {
            warnings.accept("it stays as of " + Days.date(own.get()) + ", which is later than " + Days.date(asked.get())
                    + "; to go back, add --rebuild");
            return Horizon.of(dated, inherited.or(() -> own), workspace.today(), unfinishedFrom);
        }
        if (inherited.isEmpty()
                && asked.filter(day -> dated.isEmpty() || day > dated.last()).isPresent()) {
            warnings.accept("as of " + Days.date(asked.get()) + " is past the source's latest day"
                    + (dated.isEmpty() ? "" : ", " + Days.date(dated.last())));
        }
        return Horizon.of(
                dated,
                Stream.concat(inherited.stream(), asked.stream()).min(Comparator.naturalOrder()),
                workspace.today(),
                unfinishedFrom);
    }

    /** {@code made} is the source's checkpoint. */
    static Horizon of(
            Workspace workspace,
            Optional<Checkpoint> made,
            Days days,
            Optional<Integer> own,
            Consumer<String> warnings) {
        return of(
                workspace,
                days,
                made.flatMap(Checkpoint::asOf),
                made.map(Checkpoint::unfinishedFrom).orElse(Days.MAX),
                own,
                warnings);
    }

    static Horizon of(Workspace workspace, Target target, BoundRecipe recipe, Days days, Consumer<String> warnings) {
        return recipe.plan.calendar().isEmpty()
                ? unbounded(days, workspace.today())
                : of(
                        workspace,
                        recipe.source.checkpoint(),
                        days,
                        target.checkpoint().flatMap(Checkpoint::horizon).map(Horizon::asOf),
                        warnings);
    }

    /** The first day of a result's first open period. */
    static int unfinishedFrom(Plan plan, Horizon horizon) {
        return plan.calendar()
                .map(calendar -> calendar.firstDayOf(horizon.firstOpenPeriod(calendar)))
                .orElse(Days.MAX);
    }
}
