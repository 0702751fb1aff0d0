package dev.varve.planner.refresh;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.MoreLists;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.planner.state.TouchState;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * How a result stands to its inputs. Whatever is not known widens the work, and the reason says why.
 *
 * @param rebuild whether nothing of the table is kept. It never is where rows that cannot be made again would go unasked
 * @param index the source's files as they are now, and what is remembered of the expired ones
 * @param changed the source days that no longer give what they gave
 * @param relinked those whose rows, or touches, may be other people's than they were, though all that is stored of them still holds
 * @param tampered whether someone else changed the result's own rows
 * @param keyIndex the stored index of its lookups' keys, if that is whole
 * @param touches the same as the index, of an attribution's touches
 */
record SourceChanges(
        boolean rebuild,
        String reason,
        DayIndex index,
        Days changed,
        Days relinked,
        boolean tampered,
        Optional<List<Segment>> keyIndex,
        Optional<TouchState> touches) {
    static SourceChanges of(
            StepFacts facts,
            Optional<RecipeState> stored,
            RecipeObserver.Binding recipe,
            Answers<? extends SourceObserver> answers) {
        InputFacts source = facts.inputs().get(0);
        InputChanges changes = new InputChanges(facts, source, answers);
        Optional<String> allRowsDiffer = allRowsDiffer(changes, recipe);
        Optional<String> foreign = LogObserver.foreignWrites(facts, answers);
        Optional<String> cause = facts.causeToRebuild()
                .or(() -> allRowsDiffer)
                .or(() -> foreign)
                .or(() -> stored.isEmpty() ? Optional.of(InputChanges.STATE_LOST) : Optional.empty());
        Optional<DayIndex> known = stored.map(RecipeState::index);
        DayIndex trusted = cause.isEmpty() ? known.orElseThrow() : DayIndex.EMPTY;
        DayIndex live = answers.to("file days", observer -> observer.fileDays(trusted));
        DayIndex expired = Expiry.remembered(changes, recipe, known, live);

        Optional<TouchChanges> touched = TouchChanges.of(facts, stored, recipe, cause.isEmpty(), answers);
        Optional<TouchState> touches = touched.map(TouchChanges::state);
        boolean lacksRows = !expired.files().isEmpty()
                || !lackingTouches(touches.or(() -> stored.flatMap(RecipeState::touches)), known.orElse(live))
                        .isEmpty();

        boolean anew = !facts.hasItsDefinition() || !facts.continues(source);
        if (anew && lacksRows) {
            facts.table()
                    .refuseLoss(facts.table().name() + " must be rebuilt (" + cause.orElseThrow()
                            + "), and source rows that it was computed from have expired");
        }
        boolean startsAgain = facts.request().rebuild() && facts.table().allowsLoss();
        if (cause.isPresent() && (!lacksRows || anew || startsAgain)) {
            return new SourceChanges(
                    true,
                    cause.get(),
                    live,
                    Days.ALL,
                    Days.NONE,
                    false,
                    Optional.empty(),
                    touches.map(TouchState::withoutExpired));
        }

        Days unexpired = known.map(DayIndex::days)
                .orElse(Days.NONE)
                .minus(expired.days())
                .union(live.days());
        Days changed = allRowsDiffer.isPresent() ? unexpired : Days.NONE;
        if (known.isPresent()) {
            changed = changed.union(changes.days(known.get(), live, expired, recipe::isDatedBy, recipe.zoned()));
        } else if (!changes.showsNoChange()) {
            changed = Days.ALL
                    .minus(expired.days().intersect(Expiry.certain(facts, recipe)))
                    .union(unexpired);
        }
        boolean hasTime = recipe.plan().scan().time().isPresent();
        List<String> reasons = new ArrayList<>();
        if (!changed.isEmpty()) {
            String restored = changes.log().filter(ChangeLog::restores).isPresent() ? " was restored, and" : "";
            reasons.add(source.name() + restored + " changed" + (hasTime ? " on " + changed : ""));
        }
        Optional<List<Segment>> keyIndex = stored.flatMap(RecipeState::keyIndex).filter(parts -> parts.stream()
                .map(Segment::folder)
                .allMatch(answers.to("intact segments", SourceObserver::intactSegments)::contains));
        // Rows made of expired days alone stay as they are. One that also has live days would mix old and new matches.
        Plan plan = recipe.plan();
        Days merged =
                plan.needs(plan.affects(live.days())).intersect(expired.days()).minus(live.days());
        Days indexed = Segments.daysOf(keyIndex.orElse(List.of()));
        Days relinked = Days.NONE;
        if (recipe.storesNoPerson()) {
            InputChanges links = new InputChanges(facts, facts.inputs().get(1), answers);
            relinked = relinked(links, recipe, live.days(), expired.days(), keyIndex, answers);
            if (!relinked.isEmpty()) {
                reasons.add(links.ofWhole(ChangeLog::changesRows).orElseThrow()
                        + (recipe.statesByDevice() || !hasTime ? "" : " for devices of " + relinked));
            }
        }
        for (InputFacts table : recipe.joined(facts).stream()
                .skip(recipe.storesNoPerson() ? 1 : 0)
                .distinct()
                .toList()) {
            InputChanges lookup = new InputChanges(facts, table, answers);
            if (allRowsDiffer.isPresent()
                    || lookup.ofWhole(ChangeLog::changesRows).isEmpty()) {
                continue;
            }
            Optional<Days> holding = daysOfChangedKeys(lookup, keyIndex, answers);
            Days days = holding.orElse(Days.ALL).intersect(unexpired.union(merged));
            if (!indexed.covers(merged) && !days.covers(merged)) {
                days = days.union(
                        daysOfChangedKeys(lookup, Optional.empty(), answers).orElse(merged.minus(indexed)));
            }
            if (!days.isEmpty()) {
                changed = changed.union(days);
                reasons.add(lookup.ofWhole(ChangeLog::changesRows).orElseThrow()
                        + (holding.isPresent() && hasTime ? " for keys of " + days : ""));
            }
        }
        if (source.coming().isPresent()) {
            // The coming days are those of the source's own time, which is the recipe's unless that names another.
            changed = changed.union((hasTime ? changes.coming() : Days.ALL).minus(expired.days()));
            boolean ownTime =
                    recipe.isDatedBy(source.layout().partitioning().column()) || recipe.isDatedBy(Plan.PERIOD);
            reasons = List.of(source.name() + " will have changed on " + (ownTime ? "" : "about ") + changed);
        }
        if (touched.isPresent() && !touched.get().reason().isEmpty()) {
            // Days that never had a conversion have no credit to move.
            Days served = touched.get().changed().intersect(unexpired.union(expired.days()));
            if (recipe.hasTouchesByPerson()) {
                // Any login rewrites their old days, and the log does not tell that from another change.
                relinked = relinked.union(served);
            } else {
                changed = changed.union(served);
            }
            reasons = MoreLists.append(reasons, touched.get().reason());
        }
        String reason = cause.orElse(reasons.stream().distinct().collect(Collectors.joining(", and ")));
        return new SourceChanges(
                false, reason, expired.plus(live), changed, relinked, foreign.isPresent(), keyIndex, touches);
    }

    /** Those of the source's days that need touches which have expired. */
    static Days lackingTouches(Optional<TouchState> touches, DayIndex source) {
        return touches.map(TouchState::expired).orElse(Days.NONE).intersect(source.days());
    }

    /**
     * The days that a change of links reaches. Merging states again costs less than knowing which days hold a device, so a recipe that has
     * them takes every day. Expired days count only where all history does.
     */
    private static Days relinked(
            InputChanges links,
            RecipeObserver.Binding recipe,
            Days live,
            Days expired,
            Optional<List<Segment>> keyIndex,
            Answers<? extends SourceObserver> answers) {
        if (links.ofWhole(ChangeLog::changesRows).isEmpty()) {
            return Days.NONE;
        }
        Days days = recipe.plan().needsAllHistory() ? live.union(expired) : live;
        if (recipe.statesByDevice()) {
            return days.union(days.withoutUndated().onward());
        }
        Days holding = daysOfChangedKeys(links, keyIndex, answers).orElse(Days.ALL);
        if (recipe.touches().flatMap(Plan::links).isPresent()) {
            // The index does not say whether a device's day is one of a touch or of a conversion.
            holding = holding.union(recipe.plan()
                    .find(AttributionNode.class)
                    .orElseThrow()
                    .lookback()
                    .conversionsAfter(holding));
        }
        return holding.intersect(days);
    }

    private static Optional<Days> daysOfChangedKeys(
            InputChanges lookup, Optional<List<Segment>> keyIndex, Answers<? extends SourceObserver> answers) {
        if (lookup.whyUnknown().isPresent() || lookup.input().coming().isPresent()) {
            return Optional.empty();
        }
        String name = lookup.input().name();
        Pin since = lookup.facts().pinned(lookup.input()).orElseThrow();
        return answers.to(
                List.of("days of changed keys", name, keyIndex),
                observer -> observer.daysOfChangedKeys(name, since, keyIndex));
    }

    /** Why any of the source's rows may give something else than it gave, though it has not changed itself. */
    private static Optional<String> allRowsDiffer(InputChanges source, RecipeObserver.Binding recipe) {
        if (source.whyUnknown().isPresent()) {
            return source.whyUnknown();
        }
        if (!recipe.repeatable()) {
            return Optional.of("it calls a UDF, and has no revision");
        }
        String types = source.facts().table().result().orElseThrow().inputs();
        boolean retyped = !types.equals(recipe.types()) && !types.equals(recipe.typesOfAllLookedUp());
        return retyped ? Optional.of(source.columnsChanged()) : Optional.empty();
    }
}
