package dev.varve.planner.refresh;

import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Reach;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.QueryState;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Decides what a run does to the table of a query. A change to an input with a reach redoes the days that it affects,
 * and any other all that have not expired.
 */
public final class QueryPlanner {
    /** Finds out, with Spark, what is asked about a query. */
    public interface Observer extends LogObserver {
        Binding binding();

        /** The days of the files that an input has now. Those of {@code known} files need not be read again. */
        DayIndex fileDays(String input, DayIndex known);

        /** Nothing, unless the query uses it. */
        default Optional<AsOfDay> asOf() {
            return Optional.empty();
        }
    }

    /** An input with a reach, the column that dates it, and whether that is an instant. */
    public record Reached(Reach reach, String time, boolean zoned) {}

    /**
     * A query, analysed.
     *
     * @param varies why it may give other rows for the same tables, if it may
     * @param types a fingerprint of its inputs' columns and, after {@link #OR}, one of those that it uses
     * @param dateColumn if it makes the rows of each day from that day's partition of its one input, the column that dates them
     */
    public record Binding(
            Optional<String> varies, String types, Optional<String> dateColumn, Map<String, Reached> reached) {
        public static final String OR = "/";

        /** Whether its inputs are as they were in all their columns, or in those that it uses. */
        boolean hasTypes(String stored) {
            return !Collections.disjoint(List.of(types.split(OR, -1)), List.of(stored.split(OR, -1)));
        }
    }

    /**
     * The days to compute; none where only the checkpoint moves on.
     *
     * @param partial whether inputs are read only as far as those days reach
     */
    public record Work(Days replaced, boolean partial, QueryState state, Checkpoint next) implements ResultWork {
        @Override
        public boolean keepsRows() {
            return !replaced.equals(Days.ALL);
        }
    }

    private QueryPlanner() {}

    /**
     * It asks nothing where there is certainly nothing to do. {@code whole} says why only a run over all days will do,
     * if one over some has shown that.
     */
    public static Decision<Work> decide(
            StepFacts facts, Optional<QueryState> stored, Optional<String> whole, Answers<? extends Observer> answers) {
        if (facts.isAsCommitted()
                && (stored.isEmpty() || facts.request().backfill().isEmpty())) {
            if (facts.table().checkpoint().flatMap(Checkpoint::asOf).isEmpty()) {
                return new Decision.Keep<>(Decision.Verdict.unchanged(Days.NONE, List.of()));
            }
            Optional<AsOfDay> known = stored.flatMap(QueryState::dated)
                    .map(dated -> AsOfDay.of(facts.request(), facts.table(), facts.inputs(), dated));
            if (known.isPresent() && known.get().movedFrom(facts.table()).isEmpty()) {
                return new Decision.Keep<>(
                        Decision.Verdict.unchanged(Days.NONE, known.get().warnings()));
            }
        }
        TableFacts table = facts.table();
        table.guard(facts.kind());
        facts.inputs().forEach(input -> Expiry.guardView(facts, input));
        Binding query = answers.to("binding", Observer::binding);
        Optional<AsOfDay> asOf = answers.to("as-of day", Observer::asOf);
        List<String> warnings = asOf.map(AsOfDay::warnings).orElse(List.of());
        Optional<String> foreign = LogObserver.foreignWrites(facts, answers);
        boolean retyped = table.result()
                .map(Checkpoint.Result::inputs)
                .filter(query::hasTypes)
                .isEmpty();
        boolean anew = retyped || facts.causeToRebuild().isPresent();
        ReachChanges changes = ReachChanges.of(facts, stored, query.reached(), anew, answers);
        Optional<String> cause = facts.causeToRebuild()
                .or(query::varies)
                .or(() -> facts.inputs().stream()
                        .filter(input -> !query.reached().containsKey(input.name()))
                        .map(input -> new InputChanges(facts, input, answers))
                        .flatMap(input -> input.ofWhole(ChangeLog::changesMoreThanExpiry).stream())
                        .findFirst())
                .or(() -> retyped ? Optional.of("the columns of its inputs changed") : Optional.empty())
                .or(() -> asOf.flatMap(day -> day.movedFrom(table)))
                .or(() -> foreign)
                .or(changes::unknown)
                .or(() -> whole);
        Days stale = changes.stale().union(table.pending());
        boolean partial = cause.isEmpty() && !query.reached().isEmpty();
        Optional<Days> backfill = partial ? facts.request().backfill() : Optional.empty();
        String change = changes.reason().isEmpty() ? "a backfill left " + stale + " pending" : changes.reason();
        String reason = cause.orElse(backfill.isPresent() ? "a backfill was asked for" : change);
        Days expired = expired(facts, query, answers);
        if (!expired.isEmpty() && (cause.isPresent() || stale.overlaps(expired))) {
            boolean keepsDays = keepsDays(facts, query, expired)
                    && foreign.isEmpty()
                    && !(facts.request().rebuild() && table.allowsLoss());
            refuseLoss(facts, reason, keepsDays && !stale.overlaps(expired));
            expired = keepsDays || cause.isEmpty() ? expired : Days.NONE;
        }
        Days replaced = (cause.isPresent() ? Days.ALL : backfill.orElse(stale)).minus(expired);
        Checkpoint next = facts.next(
                Days.unionOf(facts.inputs().stream().map(input -> unfinished(query, input))),
                Optional.of(new Checkpoint.Result(
                        Optional.empty(),
                        InputFacts.pins(facts.inputs()),
                        query.varies().isEmpty(),
                        query.types(),
                        Optional.empty(),
                        asOf.map(AsOfDay::day),
                        backfill.map(days -> stale.minus(replaced)).orElse(Days.NONE),
                        expired,
                        List.of())));
        QueryState state = new QueryState(changes.state().indexes(), asOf.map(AsOfDay::dated));
        Work work = new Work(replaced, cause.isEmpty(), state, next);
        if (replaced.isEmpty()) {
            return new Decision.Redo<>(Decision.Verdict.unchanged(Days.NONE, warnings), work);
        }
        Action action = work.keepsRows() ? Action.REFRESHED : Action.BUILT;
        return new Decision.Redo<>(
                new Decision.Verdict(action, reason, replaced.intersect(changes.span()), Days.NONE, warnings), work);
    }

    /** Stops a run that needs rows which have expired, unless their loss is allowed. */
    private static void refuseLoss(StepFacts facts, String reason, boolean doesWithout) {
        TableFacts table = facts.table();
        if (!facts.hasItsDefinition()) {
            table.refuseLoss(
                    "the definition of " + table.name() + " changed, and rows that it was computed from have expired");
        } else if (!doesWithout && !table.allowsLoss()) {
            throw Expiry.refusal(
                    table.name(),
                    facts.inputs().size() == 1 ? facts.inputs().get(0).name() : "its inputs",
                    reason,
                    "to go on with the rows that are left, give --allow-loss " + table.name()
                            + "; a recipe, or a query with a reach, keeps old days");
        }
    }

    private static Days unfinished(Binding query, InputFacts input) {
        Reached dated = query.reached().get(input.name());
        return dated == null ? input.unfinished() : dated.reach().affects(input.unfinished());
    }

    /** The days of the result that an input's expired rows went into. */
    private static Days frozenBy(Binding query, InputFacts input) {
        Days expired = input.layout().expiredDays();
        if (expired.isEmpty() || query.reached().isEmpty()) {
            return expired;
        }
        Reached dated = query.reached().get(input.name());
        if (dated == null || !dated.time().equals(input.layout().partitioning().column())) {
            return Days.ALL;
        }
        int slack = dated.zoned() ? InputChanges.ZONE_SLACK : 0;
        return dated.reach().affects(expired.stretch(day -> day, day -> day + slack));
    }

    /** The days on which the table must equal its query. */
    public static Decision<Days> audit(StepFacts facts, Answers<? extends Observer> answers, boolean deterministic) {
        Binding query = answers.to("binding", Observer::binding);
        Days expired = expired(facts, query, answers);
        if (!deterministic) {
            return Decision.unchecked(List.of("unchecked, as it reads the clock or is not deterministic"));
        }
        List<String> warnings = expired.isEmpty()
                ? List.of()
                : List.of("unchecked, as rows that it was computed from have expired: " + expired);
        return expired.isEmpty() || keepsDays(facts, query, expired)
                ? new Decision.Redo<>(Decision.Verdict.unchanged(Days.NONE, warnings), Days.ALL.minus(expired))
                : Decision.unchecked(warnings);
    }

    /** The days that were computed from rows which have expired since the table was last computed whole; all days if they cannot be told. */
    private static Days expired(StepFacts facts, Binding query, Answers<? extends Observer> answers) {
        Days expired = facts.table().expired();
        for (InputFacts input : facts.inputs().stream().filter(facts::continues).toList()) {
            if (input.pin().orElseThrow().hasExpiredSince(facts.pinned(input).orElseThrow())) {
                expired = expired.union(frozenBy(query, input));
            } else if (input.layout().expiredDays().isEmpty()
                    && !new InputChanges(facts, input, answers).dropped().isEmpty()) {
                return Days.ALL;
            }
        }
        return expired;
    }

    /** Whether the table's rows of the expired days can be told from the others, and the input still has none on those days. */
    private static boolean keepsDays(StepFacts facts, Binding query, Days expired) {
        return (query.dateColumn().isPresent() || !query.reached().isEmpty())
                && facts.hasItsDefinition()
                && !expired.equals(Days.ALL)
                && Days.unionOf(facts.inputs().stream().filter(facts::continues).map(input -> frozenBy(query, input)))
                        .covers(expired);
    }
}
