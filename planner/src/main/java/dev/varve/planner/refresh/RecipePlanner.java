package dev.varve.planner.refresh;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.job.Guarantees;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Horizon;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Function;

/** Decides what a run does to a recipe's table: which days it replaces, what it reads for them, and what it stores. */
public final class RecipePlanner {
    private final StepFacts facts;
    private final Optional<RecipeState> stored;
    private final Answers<? extends RecipeObserver> answers;
    private final InputFacts source;
    private final RecipeObserver.Binding recipe;
    private final Plan plan;
    private final Days pending;
    private final List<String> warnings = new ArrayList<>();

    private RecipePlanner(StepFacts facts, Optional<RecipeState> stored, Answers<? extends RecipeObserver> answers) {
        this.facts = facts;
        this.stored = stored;
        this.answers = answers;
        this.source = facts.inputs().get(0);
        this.recipe = answers.to("binding", RecipeObserver::binding);
        this.plan = recipe.plan();
        this.pending = facts.table().pending();
    }

    /** It asks nothing where there is certainly nothing to do. {@code stored} is empty if the state file is lost. */
    public static Decision<RecipeWork> decide(
            StepFacts facts, Optional<RecipeState> stored, Answers<? extends RecipeObserver> answers) {
        if (facts.isAsCommitted()
                && stored.isPresent()
                && facts.request().backfill().isEmpty()) {
            List<String> warnings = new ArrayList<>();
            DayIndex index = stored.get().index();
            Optional<Horizon> own = facts.table().horizon();
            if (own.isEmpty()
                    || Horizons.of(
                                    facts.request(),
                                    facts.inputs(),
                                    index,
                                    stored.get().touches(),
                                    own,
                                    warnings::add)
                            .equals(own.get())) {
                return new Decision.Keep<>(Decision.Verdict.unchanged(index.days(), warnings));
            }
        }
        facts.table().guard(facts.kind());
        facts.inputs().forEach(input -> Expiry.guardView(facts, input));
        return new RecipePlanner(facts, stored, answers).refresh();
    }

    /** The rebuild that a table must equal: as of its own day, from the source's rows alone, and so without the expired ones. */
    public static Decision<RecipeWork> audit(
            StepFacts facts, Optional<RecipeState> stored, Answers<? extends RecipeObserver> answers) {
        return new RecipePlanner(facts, stored, answers).audit();
    }

    private Decision<RecipeWork> refresh() {
        SourceChanges changes = SourceChanges.of(facts, stored, recipe, answers);
        DayIndex index = changes.index();
        Optional<TouchState> touches = changes.touches();
        stored.ifPresent(state -> refuseUndatedShards(source, plan, state.index(), index));
        stored.flatMap(RecipeState::touches)
                .ifPresent(before -> touches.ifPresent(now -> refuseUndatedShards(
                        TouchChanges.inputOf(facts), recipe.touches().orElseThrow(), before.index(), now.index())));
        Days dated =
                index.days().union(source.coming().map(ExpectedChange::days).orElse(Days.NONE));
        Horizon horizon = plan.calendar().isEmpty()
                ? Horizons.unbounded(dated, facts.request().today())
                : Horizons.of(
                        facts.request(),
                        facts.inputs(),
                        index,
                        touches,
                        facts.table().horizon(),
                        warnings::add);
        SegmentPolicy policy = new SegmentPolicy(facts, stored, recipe, answers);
        ExpiredInputs expired = new ExpiredInputs(facts, recipe, warnings::add);
        List<Segment> segments = policy.usable(changes, horizon);
        Days frozen = plan.affects(
                index.expired().minus(Segments.daysOf(segments)).union(SourceChanges.lackingTouches(touches, index)));
        Function<Refresh, RecipeWork> workFor = refresh -> work(
                changes.rebuild(),
                refresh,
                horizon,
                index,
                touches,
                policy.forRefresh(segments, refresh, dated, index, horizon),
                keyIndex(changes));

        Days stale = stale(changes, horizon, frozen);
        Optional<Days> backfill = backfill(changes);
        String reason = backfill.isPresent() ? "a backfill was asked for" : explain(changes, horizon);
        Days keptDays = expired.keptDays(frozen, backfill.isPresent() ? Days.NONE : stale, reason);
        Refresh due = backfill.map(days -> Refresh.backfill(plan, days, stale, keptDays))
                .orElseGet(() -> Refresh.of(facts.request().rebuild() ? Days.ALL : stale));
        if (changes.rebuild() && plan.discoversColumns()) {
            // A pivot must know all its columns, also when its first run is a backfill.
            due = new Refresh(due.replaced(), Days.ALL, due.pending());
        }
        RecipeWork first = workFor.apply(due.sparing(keptDays));
        RecipeWork work = first;
        Days computed = work.refresh().computed();
        if (plan.followsGroups()
                && backfill.isEmpty()
                && !facts.isUpstreamPending()
                && !computed.covers(computed.onward().upTo(horizon.asOf()))
                && answers.to("group starts", observer -> observer.groupStartsMoved(first))) {
            reason += ", and a group's first period moved";
            due = Refresh.of(due.replaced().union(computed.onward()));
            work = workFor.apply(due.sparing(expired.keptDays(frozen, computed.onward(), reason)));
        }
        if (work.values()
                .filter(values -> !FoundValue.texts(values).equals(FoundValue.texts(knownValues())))
                .isPresent()) {
            reason += ", and the values of "
                    + plan.walk().flatMap(Node.Walk::discovered).orElseThrow() + " changed";
            expired.keptDays(frozen, stale, reason);
            due = Refresh.of(Days.ALL);
            work = workFor.apply(due.sparing(keptDays));
        }

        Days stays = due.replaced().intersect(keptDays);
        if (!stays.isEmpty() || (facts.request().rebuild() && !changes.rebuild())) {
            expired.warnOfKept(stays);
        }
        expired.guardTouches(work, dated);
        if (!work.refresh().pending().isEmpty()) {
            warnings.add(
                    "the next ordinary run has still to do " + work.refresh().pending());
        }
        if (work.replaced().isEmpty()) {
            return new Decision.Redo<>(Decision.Verdict.unchanged(dated, warnings), work);
        }
        Action action = changes.rebuild() ? Action.BUILT : Action.REFRESHED;
        return new Decision.Redo<>(
                new Decision.Verdict(action, reason, withRows(work, changes, dated), dated, warnings), work);
    }

    /**
     * Rows without a time are left out. Refuses the first shards that have only such rows, unless the earlier ones had as many:
     * then the time is one that rows often lack.
     */
    private void refuseUndatedShards(InputFacts input, Plan dating, DayIndex before, DayIndex now) {
        boolean leavesThemOut = plan.calendar().isPresent() || plan.sequence().isPresent();
        boolean ofShards = input.checkpoint()
                .filter(made -> made.kind().equals(Checkpoint.MIGRATE))
                .isPresent();
        if (!leavesThemOut
                || !ofShards
                || !facts.hasItsDefinition()
                || facts.table().allowsLoss()) {
            return;
        }
        String column = input.layout().partitioning().column();
        DayIndex undated = now.undatedPartitions(column);
        if (undated.undated() > before.undated()
                && before.undatedPartitions(column).files().isEmpty()) {
            throw ErrorCode.BAD_DATA.failure(
                    dating.scan().time().orElseThrow() + " is NULL in every row of " + input.name() + " for "
                            + Words.some(undated.files().stream()
                                    .map(file -> file.partition().get(column))
                                    .distinct()
                                    .sorted()
                                    .toList())
                            + ", so those would be left out",
                    "export them again, or correct the time; to leave them out, give --allow-loss "
                            + facts.table().name());
        }
    }

    /** The days of the result that differ from a rebuild, as far as the plan can tell. */
    private Days stale(SourceChanges changes, Horizon horizon, Days frozen) {
        if (changes.rebuild() || changes.tampered()) {
            return Days.ALL;
        }
        Horizon before = facts.table().horizon().orElse(horizon);
        Days stale = Refresh.stale(plan, changes.changed(), before, horizon)
                .union(Guarantees.isOutdated(facts) ? Days.ALL.minus(frozen) : Days.NONE)
                .union(pending);
        stale = stale.union(relinked(changes, horizon, frozen));
        // A flag alone is no cause to refuse a run, but is out of date with the rest where there is another.
        stale = stale.union(
                Refresh.reflagged(plan, before, horizon).minus(stale.overlaps(frozen) ? Days.NONE : frozen));
        // Once the table's own oldest periods have expired, it no longer tells when a group began.
        Days blind = plan.calendar()
                .filter(calendar -> plan.followsGroups())
                .map(calendar -> calendar.enclosing(
                        calendar.enclosing(facts.table().layout().expiredDays()).stretch(day -> day, day -> day + 1)))
                .orElse(Days.NONE);
        return blind.overlaps(stale.union(facts.request().backfill().orElse(Days.NONE))) ? Days.ALL : stale;
    }

    /** Links change every night, so a period that can no longer be computed keeps the people that it had, and stops no run. */
    private Days relinked(SourceChanges changes, Horizon horizon, Days frozen) {
        if (changes.relinked().isEmpty()) {
            return Days.NONE;
        }
        Days reached = Refresh.stale(plan, changes.relinked(), horizon, horizon);
        return plan.isReplaceableByPeriod() && !plan.needsAllHistory() ? reached.minus(frozen) : reached;
    }

    private Optional<Days> backfill(SourceChanges changes) {
        Optional<Days> asked = facts.request().backfill().filter(days -> plan.isReplaceableByPeriod());
        if (asked.isPresent() && changes.rebuild() && facts.table().exists()) {
            // Its other days could neither stay, being of another definition or source, nor be left empty.
            warnings.add("all of it is rebuilt, not only the days asked for: " + changes.reason());
            return Optional.empty();
        }
        return asked;
    }

    private RecipeWork work(
            boolean rebuild,
            Refresh refresh,
            Horizon horizon,
            DayIndex index,
            Optional<TouchState> touches,
            Segments segments,
            Optional<KeyIndex> keyIndex) {
        Optional<Horizon> own = plan.calendar().map(calendar -> horizon);
        Checkpoint next = facts.next(
                // A result without periods is as far along as its source.
                plan.calendar().map(calendar -> plan.unfinished(horizon)).orElse(source.unfinished()),
                Optional.of(new Checkpoint.Result(
                        source.pin(),
                        otherPins(),
                        recipe.repeatable(),
                        recipe.types(),
                        own,
                        !plan.groupsRows() ? source.asOf() : own.map(Horizon::asOf),
                        refresh.pending(),
                        index.expired().union(SourceChanges.lackingTouches(touches, index)),
                        facts.table().names())));
        RecipeWork work =
                new RecipeWork(rebuild, refresh, horizon, index, touches, segments, keyIndex, Optional.empty(), next);
        if (!plan.discoversColumns() || refresh.computed().equals(Days.ALL)) {
            return work;
        }
        List<FoundValue> values = refresh.computed().isEmpty() || facts.isUpstreamPending()
                ? knownValues()
                : FoundValue.update(
                        knownValues(),
                        refresh.computed(),
                        answers.to(List.of("pivot values", refresh), observer -> observer.pivotValues(work)));
        return new RecipeWork(rebuild, refresh, horizon, index, touches, segments, keyIndex, Optional.of(values), next);
    }

    private Map<String, Pin> otherPins() {
        Map<String, Pin> pins = new TreeMap<>(source.beneath());
        pins.putAll(InputFacts.pins(facts.inputs().subList(1, facts.inputs().size())));
        return pins;
    }

    /** Keys are indexed where a lookup's changes can be followed. */
    private Optional<KeyIndex> keyIndex(SourceChanges changes) {
        boolean logged = facts.inputs().stream().allMatch(input -> input.pin().isPresent());
        int lookups = recipe.joined(facts).size() - (plan.links().isPresent() ? 1 : 0);
        boolean followsDevices = plan.links().isPresent() && !recipe.statesByDevice();
        if ((lookups == 0 && !followsDevices) || !recipe.repeatable() || !logged) {
            return Optional.empty();
        }
        Days live = changes.index().where(file -> !file.hasExpired()).days();
        // A lookup's key may be the person.
        Days rekeyed = lookups > 0 && followsDevices ? changes.changed().union(changes.relinked()) : changes.changed();
        return Optional.of(KeyIndex.after(
                changes.keyIndex(), rekeyed, live, facts.request().runId()));
    }

    private List<FoundValue> knownValues() {
        return stored.map(RecipeState::values)
                .orElseGet(() -> FoundValue.named(facts.table().names()));
    }

    private String explain(SourceChanges changes, Horizon horizon) {
        if (!changes.reason().isEmpty()) {
            return changes.reason();
        }
        if (Guarantees.isOutdated(facts)) {
            return "rows of one instant now meet its steps in any order";
        }
        if (!pending.isEmpty()) {
            return "a backfill left " + pending + " pending";
        }
        int before = facts.table().horizon().orElse(horizon).asOf();
        return before == horizon.asOf()
                ? "periods closed or opened"
                : "the as-of day moved from " + Days.date(before) + " to " + Days.date(horizon.asOf());
    }

    /** The replaced days that have, or had, rows. */
    private Days withRows(RecipeWork work, SourceChanges changes, Days dated) {
        Days ever = Days.NONE;
        if (plan.calendar().isPresent()) {
            Days before = facts.table().horizon().map(Horizon::days).orElse(Days.NONE);
            ever = plan.calendar().get().enclosing(before.union(work.horizon().days()));
        } else if (plan.isReplaceableByPeriod()) {
            ever = stored.isEmpty() || changes.rebuild()
                    ? dated
                    : dated.union(stored.get().index().days());
        }
        return work.replaced().intersect(ever).withoutUndated();
    }

    private Decision<RecipeWork> audit() {
        DayIndex live = answers.to("file days", observer -> observer.fileDays(DayIndex.EMPTY));
        InputChanges changes = new InputChanges(facts, source, answers);
        DayIndex index = Expiry.remembered(changes, recipe, stored.map(RecipeState::index), live)
                .plus(live);
        Days dated = index.days();
        Horizon horizon = Horizons.unbounded(dated, facts.request().today());
        if (facts.table().horizon().isPresent()) {
            Horizon was = facts.table().horizon().get();
            Horizon now = Horizon.of(dated.withoutUndated(), Optional.of(was.asOf()), was.asOf(), Days.NONE);
            horizon = new Horizon(now.firstDay(), was.asOf(), was.openFrom(), 0, was.missing());
        }
        Optional<TouchState> touches =
                TouchChanges.of(facts, stored, recipe, false, answers).map(TouchChanges::state);
        Days frozen = plan.affects(index.expired().union(SourceChanges.lackingTouches(touches, index)));
        Days withRows = plan.calendar().isPresent() ? horizon.days() : dated;
        if (!frozen.isEmpty()) {
            warnings.add("unchecked, as rows that they were computed from have expired: "
                    + (plan.isReplaceableByPeriod() ? frozen.intersect(withRows) : "all rows"));
            if (frozen.covers(withRows)) {
                return Decision.unchecked(warnings);
            }
        }
        Refresh compared = Refresh.of(Days.ALL.minus(frozen));
        Segments read = Segments.reading(
                List.of(), plan.needs(compared.computed(), horizon).intersect(dated));
        RecipeWork work = work(frozen.isEmpty(), compared, horizon, index, touches, read, Optional.empty());
        return new Decision.Redo<>(Decision.Verdict.unchanged(dated, warnings), work);
    }
}
