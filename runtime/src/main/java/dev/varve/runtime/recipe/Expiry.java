package dev.varve.runtime.recipe;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.refresh.Segments;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.state.Checkpoint;
import java.time.LocalDateTime;
import java.util.Optional;

/** What the expiry of its source means for a result. It is no change: what was computed from those rows stays. */
final class Expiry {
    private Expiry() {}

    /** What a result knew of its source, with the files that have since expired counted as lost and not as changed. */
    static DayIndex apply(Target target, BoundRecipe recipe, Optional<DayIndex> known) {
        Optional<Checkpoint.Result> result = target.checkpoint().flatMap(Checkpoint::result);
        Optional<Checkpoint.Pin> now = recipe.source.table().map(Checkpoint.Pin::of);
        Optional<Checkpoint.Pin> then = result.flatMap(Checkpoint.Result::source)
                .filter(pin -> now.map(Checkpoint.Pin::id).equals(Optional.of(pin.id())));
        if (then.isEmpty()) {
            return known.orElse(DayIndex.EMPTY).withoutExpired();
        }
        DayIndex index =
                known.orElseGet(() -> DayIndex.ofExpired(result.orElseThrow().expired()));
        if (!now.orElseThrow().hasExpiredSince(then.get())) {
            return index;
        }
        if (known.isPresent()) {
            return index.expiring(new Partitions(recipe.source.layout())::hasExpired);
        }
        // Without its state, only the bound is known. A day more covers another zone.
        int bound = Days.number(
                LocalDateTime.parse(now.get().expiredBefore().orElseThrow()).toLocalDate());
        return DayIndex.ofExpired(index.expired()
                .union(Days.between(
                        result.orElseThrow().horizon().map(Horizon::firstDay).orElse(Days.MIN + 1), bound)));
    }

    /** The result's days that cannot be computed again, neither from the source nor from stored states. */
    static Days frozen(BoundRecipe recipe, RecipeState memory) {
        Days expired = memory.index().expired();
        if (expired.isEmpty()
                || (recipe.storesPartials()
                        && Days.unionOf(memory.segments().stream().map(Segments.Segment::days))
                                .covers(expired))) {
            return Days.NONE;
        }
        return recipe.plan.affects(expired).union(Days.between(Days.MIN + 1, expired.first()));
    }

    /** Refuses to set an expiry under a result that needs all history, or to make such a result over one. */
    static void guard(Workspace workspace, Target target, BoundRecipe recipe) {
        Source source = recipe.source;
        boolean isNew = target.table().isEmpty()
                || source.table().map(Layouts::of).flatMap(TableLayout::expire).isEmpty();
        if (source.layout().expire().isPresent()
                && recipe.plan.needsAllHistory()
                && isNew
                && workspace.makes(source.name())
                && !workspace.allowsLoss(source.name())
                && !target.allowsLoss()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    source.name() + " is to expire, and " + target.name() + " needs all its history",
                    "leave out expire; or, to accept that " + target.name()
                            + " could then never be rebuilt, give --allow-loss " + source.name());
        }
    }
}
