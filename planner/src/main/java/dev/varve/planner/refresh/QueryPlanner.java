package dev.varve.planner.refresh;

import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.LogObserver;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides what a run does to the table of a query: it is recomputed whole, but for days whose rows have expired, or not at all. */
public final class QueryPlanner {
    /** Finds out, with Spark, what is asked about a query. */
    public interface Observer extends LogObserver {
        Binding binding();
    }

    /**
     * A query, analysed.
     *
     * @param varies why it may give other rows for the same tables, if it may
     * @param types a fingerprint of its inputs' columns
     * @param dateColumn if it makes the rows of each day from that day's partition of its one input, the column that dates them
     */
    public record Binding(Optional<String> varies, String types, Optional<String> dateColumn) {}

    /** The days to compute: all of them, all that have not expired, or none where only the checkpoint moves on. */
    public record Work(Days replaced, Checkpoint next) {}

    private QueryPlanner() {}

    /** It asks nothing where there is certainly nothing to do. */
    public static Decision<Work> decide(StepFacts facts, Answers<? extends Observer> answers) {
        if (facts.isAsCommitted()) {
            return new Decision.Keep<>(Decision.Verdict.unchanged(Days.NONE, List.of()));
        }
        TableFacts table = facts.table();
        table.guard(facts.kind());
        Binding query = answers.to("binding", Observer::binding);
        Optional<String> foreign = table.exists() ? LogObserver.foreignWrites(facts, answers) : Optional.empty();
        Optional<String> cause = facts.causeToRebuild()
                .or(query::varies)
                .or(() -> facts.inputs().stream()
                        .flatMap(input ->
                                LogObserver.change(facts, input, answers, ChangeLog::changesMoreThanExpiry).stream())
                        .findFirst())
                .or(() -> Optional.of("the columns of its inputs changed")
                        .filter(other -> !table.result().orElseThrow().inputs().equals(query.types())))
                .or(() -> foreign);
        Days expired = expired(facts, answers);
        if (cause.isPresent() && !expired.isEmpty()) {
            boolean keepsDays = keepsDays(facts, query, expired)
                    && foreign.isEmpty()
                    && !(facts.request().rebuild() && table.allowsLoss());
            if (!facts.hasItsDefinition()) {
                table.refuseLoss("the definition of " + table.name()
                        + " changed, and rows that it was computed from have expired");
            } else if (!keepsDays && !table.allowsLoss()) {
                throw Expiry.refusal(
                        table.name(),
                        facts.inputs().size() == 1 ? facts.inputs().get(0).name() : "its inputs",
                        cause.get(),
                        "to recompute it from the rows that are left, give --allow-loss " + table.name()
                                + "; a recipe, or a query that groups one table by its partition date, keeps old days");
            }
            expired = keepsDays ? expired : Days.NONE;
        }
        Checkpoint next = facts.next(
                facts.inputs().stream()
                        .mapToInt(InputFacts::unfinishedFrom)
                        .min()
                        .orElse(Days.MAX),
                Optional.of(new Checkpoint.Result(
                        Optional.empty(),
                        InputFacts.pins(facts.inputs()),
                        query.varies().isEmpty(),
                        query.types(),
                        Optional.empty(),
                        Optional.empty(),
                        Days.NONE,
                        expired,
                        List.of())));
        return cause.isEmpty()
                ? new Decision.Redo<>(Decision.Verdict.unchanged(Days.NONE, List.of()), new Work(Days.NONE, next))
                : new Decision.Redo<>(
                        new Decision.Verdict(
                                expired.isEmpty() ? Action.BUILT : Action.REFRESHED,
                                cause.get(),
                                Days.NONE,
                                Days.NONE,
                                List.of()),
                        new Work(Days.ALL.minus(expired), next));
    }

    /** The days on which the table must equal its query. */
    public static Decision<Days> audit(StepFacts facts, Answers<? extends Observer> answers, boolean deterministic) {
        Days expired = expired(facts, answers);
        if (!deterministic) {
            return Decision.unchecked(List.of("unchecked, as it reads the clock or is not deterministic"));
        }
        List<String> warnings = expired.isEmpty()
                ? List.of()
                : List.of("unchecked, as rows that it was computed from have expired: " + expired);
        return expired.isEmpty() || keepsDays(facts, answers.to("binding", Observer::binding), expired)
                ? new Decision.Redo<>(Decision.Verdict.unchanged(Days.NONE, warnings), Days.ALL.minus(expired))
                : Decision.unchecked(warnings);
    }

    /** The inputs' days that have expired since the table was last computed whole; all days if they cannot be told. */
    private static Days expired(StepFacts facts, Answers<? extends Observer> answers) {
        return Days.unionOf(Stream.concat(
                facts.table().result().map(Checkpoint.Result::expired).stream(),
                facts.inputs().stream()
                        .filter(facts::continues)
                        .map(input -> input.pin()
                                        .orElseThrow()
                                        .hasExpiredSince(facts.pinned(input).orElseThrow())
                                ? input.layout().expiredDays()
                                : input.layout().expiredDays().isEmpty()
                                                && LogObserver.log(facts, input, answers)
                                                        .filter(log ->
                                                                !log.expired().isEmpty())
                                                        .isPresent()
                                        ? Days.ALL
                                        : Days.NONE)));
    }

    /** Whether the table's rows of the expired days can be told from the others, and the input still has none on those days. */
    private static boolean keepsDays(StepFacts facts, Binding query, Days expired) {
        return query.dateColumn().isPresent()
                && facts.hasItsDefinition()
                && facts.continues(facts.inputs().get(0))
                && facts.inputs().get(0).layout().expiredDays().covers(expired);
    }
}
