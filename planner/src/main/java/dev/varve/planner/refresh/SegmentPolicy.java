package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.planner.time.Horizon;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Decides whether a recipe stores partial states, which of its stored segments still hold, and how new ones are laid out. */
final class SegmentPolicy {
    private final StepFacts facts;
    private final Optional<RecipeState> stored;
    private final RecipeObserver.Binding recipe;
    private final Answers<? extends RecipeObserver> answers;
    private final InputFacts source;
    private final Plan plan;

    SegmentPolicy(
            StepFacts facts,
            Optional<RecipeState> stored,
            RecipeObserver.Binding recipe,
            Answers<? extends RecipeObserver> answers) {
        this.facts = facts;
        this.stored = stored;
        this.recipe = recipe;
        this.answers = answers;
        this.source = facts.inputs().get(0);
        this.plan = recipe.plan();
    }

    /** The stored segments that still hold, each with just the days that have rows. */
    List<Segment> usable(SourceChanges changes, Horizon horizon) {
        if (changes.rebuild()
                || stored.filter(state -> !state.segments().isEmpty()).isEmpty()
                || !storesStates(changes.index(), horizon)) {
            return List.of();
        }
        Set<String> intact = answers.to("intact segments", RecipeObserver::intactSegments);
        Days dated = stored.get().index().days();
        Days expired = changes.index().expired();
        // A day that has not expired may have no rows yet, and get late ones.
        Days changeable = changes.index()
                .days()
                .union(expired.withoutUndated().stretch(day -> day, day -> day + 1))
                .minus(expired)
                .withoutUndated()
                .union(Days.of(Math.min(
                        horizon.openFrom(),
                        facts.table().horizon().orElse(horizon).openFrom())))
                .onward();
        Days useful = plan.needs(plan.affects(changeable).union(facts.table().pending()));
        return stored.get().segments().stream()
                .map(segment -> new Segment(
                        segment.days().intersect(dated),
                        segment.folder(),
                        segment.abridgement().filter(copy -> intact.contains(copy.folder()))))
                .filter(segment -> intact.contains(segment.folder())
                        && plan.covered(horizon).covers(segment.days())
                        && segment.days().overlaps(useful))
                .filter(segment -> outlasts(segment.days(), changes.changed(), expired))
                .toList();
    }

    /** The states of expired days cannot be made again, so they outlast a rebuild, and even a change if its loss is allowed. */
    private boolean outlasts(Days states, Days changed, Days expired) {
        if (states.overlaps(expired)) {
            return !states.overlaps(changed) || facts.table().allowsLoss();
        }
        return !states.overlaps(changed) && !facts.request().rebuild();
    }

    /** States are stored where a run would otherwise need all history, as a new link may, days that will have expired, or many large days. */
    private boolean storesStates(DayIndex index, Horizon horizon) {
        return plan.hasStates()
                && source.pin().isPresent()
                && plan.scan().time().isPresent()
                && (plan.needsAllHistory()
                        || recipe.statesByDevice()
                        || (plan.spansDays() && (expires(index) || sparesMuch(index, horizon))));
    }

    private boolean sparesMuch(DayIndex index, Horizon horizon) {
        Days spared = horizon.isEmpty()
                ? Days.NONE
                : Segments.sparedBy(plan, horizon.asOf()).intersect(index.days());
        return !spared.isEmpty() && isLarge(index, spared);
    }

    private boolean isLarge(DayIndex index, Days days) {
        return answers.to(List.of("size", days), observer -> observer.isLarge(index, days));
    }

    private boolean expires(DayIndex index) {
        return source.layout().expire().isPresent() || !index.expired().isEmpty();
    }

    /** What a refresh reads of the {@code usable} segments and of the source, and which segments it writes. */
    Segments forRefresh(List<Segment> usable, Refresh refresh, Days dated, DayIndex index, Horizon horizon) {
        return abridged(segments(usable, refresh, dated, index, horizon), refresh, index);
    }

    private Segments segments(List<Segment> usable, Refresh refresh, Days dated, DayIndex index, Horizon horizon) {
        Days needed = plan.needs(refresh.computed(), horizon).intersect(dated);
        String name = facts.request().runId();
        if (!storesStates(index, horizon)) {
            return Segments.reading(List.of(), needed);
        }
        if (expires(index)) {
            Days live = dated.intersect(plan.covered(horizon)).minus(index.expired());
            return Segments.expiring(usable, needed, live, horizon.asOf(), plan.needsAllHistory(), name);
        }
        if (recipe.statesByDevice() && facts.request().backfill().isEmpty()) {
            return Segments.settling(usable, dated.intersect(plan.covered(horizon)), horizon.asOf(), name)
                    .needing(needed);
        }
        return plan.needsAllHistory() || recipe.statesByDevice()
                ? Segments.settling(usable, needed, horizon.asOf(), name)
                : Segments.sliding(usable, needed, plan, horizon.asOf(), name);
    }

    /** States by device are left whole, since most nights bring a link that needs old returns. */
    private Segments abridged(Segments segments, Refresh refresh, DayIndex index) {
        Map<String, Long> sizes = stored.map(RecipeState::segmentBytes).orElse(Map.of());
        Predicate<Segment> isLarge = segment ->
                sizes.getOrDefault(segment.folder(), 0L) >= Abridging.LARGE_BYTES || isLarge(index, segment.days());
        return recipe.statesByDevice()
                ? segments
                : Abridging.of(
                        segments,
                        plan,
                        refresh.computed(),
                        isLarge,
                        facts.request().runId());
    }
}
