package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Lookback;
import java.util.Optional;

/**
 * How an attribution stands to its touches. A day of touches counts as the days of the conversions that it can serve, so the
 * rest of a refresh goes by those alone.
 *
 * @param changed the days of the conversions whose touches are no longer what they were
 * @param reason empty text if none are
 */
record TouchChanges(TouchState state, Days changed, String reason) {
    static InputFacts inputOf(StepFacts facts) {
        return facts.inputs().get(facts.inputs().size() - 1);
    }

    /** Nothing, unless the recipe has touches. {@code trustsIndex} says that a stored file is still dated as it was. */
    static Optional<TouchChanges> of(
            StepFacts facts,
            Optional<RecipeState> stored,
            RecipeObserver.Binding attribution,
            boolean trustsIndex,
            Answers<? extends SourceObserver> answers) {
        if (attribution.touches().isEmpty()) {
            return Optional.empty();
        }
        RecipeObserver.Binding touches = attribution.ofTouches();
        Lookback lookback =
                attribution.plan().find(AttributionNode.class).orElseThrow().lookback();
        InputChanges changes = new InputChanges(facts, inputOf(facts), answers);
        Optional<DayIndex> known = stored.flatMap(RecipeState::touches).map(TouchState::index);
        Optional<String> unknown = changes.whyUnknown();
        DayIndex trusted = trustsIndex && unknown.isEmpty() ? known.orElse(DayIndex.EMPTY) : DayIndex.EMPTY;
        DayIndex live = answers.to("touch days", observer -> observer.touchDays(trusted));
        // A conversion may yet come for any day, so no expired touch is forgotten.
        Days seen = Days.ALL.upTo(facts.request().today());
        DayIndex expired = Expiry.remembered(
                changes,
                touches,
                known,
                live,
                seen,
                known.map(DayIndex::expired).orElse(Days.NONE));

        Days days = changes.coming();
        if (unknown.isPresent() || (known.isEmpty() && !changes.showsNoChange())) {
            days = Days.ALL;
        } else if (known.isPresent()) {
            days = days.union(changes.days(known.get(), live, expired, touches::isDatedBy, touches.zoned()));
        }
        days = days.withoutUndated();
        String verb = changes.input().coming().isPresent() ? " will have changed on about " : " changed on ";
        String reason = days.isEmpty() ? "" : unknown.orElse(changes.input().name() + verb + days);
        return Optional.of(new TouchChanges(
                new TouchState(expired.plus(live), lookback), lookback.conversionsAfter(days), reason));
    }
}
