package dev.varve.planner.refresh;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Keeps a refresh from replacing what was computed from rows that have since expired, unless the user allows that loss. */
final class ExpiredInputs {
    private final StepFacts facts;
    private final RecipeObserver.Binding recipe;
    private final Consumer<String> warn;
    private final InputFacts source;
    private final Plan plan;

    ExpiredInputs(StepFacts facts, RecipeObserver.Binding recipe, Consumer<String> warn) {
        this.facts = facts;
        this.recipe = recipe;
        this.warn = warn;
        this.source = facts.inputs().get(0);
        this.plan = recipe.plan();
    }

    /**
     * The days that stay as they are, of the {@code frozen} ones that cannot be computed again. Refuses the run if a stale one
     * is among them, unless that loss is allowed: then only periods that have never had rows are made of what is left.
     */
    Days keptDays(Days frozen, Days stale, String reason) {
        if (!stale.overlaps(frozen) || facts.isUpstreamPending()) {
            return frozen;
        }
        String table = facts.table().name();
        if (!facts.table().allowsLoss()) {
            String goOn =
                    "to leave " + stale.intersect(frozen) + " out of date and go on, give --allow-loss " + table + "; ";
            throw Expiry.refusal(
                    table, expiringInputs(), reason, (plan.isReplaceableByPeriod() ? goOn : "") + startAgain());
        }
        if (!plan.isReplaceableByPeriod()) {
            return Days.NONE;
        }
        Optional<Days> last = facts.table().horizon().map(was -> Days.of(was.asOf()));
        return last.map(day ->
                        frozen.upTo(plan.calendar().orElseThrow().enclosing(day).last()))
                .orElse(frozen);
    }

    /** Warns that some days, which the run was to replace, stay as they are. */
    void warnOfKept(Days stays) {
        warn.accept("rows of " + expiringInputs() + " have expired, so what was computed from them stays as it is"
                + (!stays.isEmpty() && plan.isReplaceableByPeriod() ? ", for " + stays : "") + "; " + startAgain());
    }

    /** The name of the input whose rows have expired, or both names if that may be either. */
    private String expiringInputs() {
        if (recipe.touches().isEmpty()) {
            return source.name();
        }
        List<InputFacts> both = List.of(source, TouchChanges.inputOf(facts));
        List<InputFacts> expiring = both.stream()
                .filter(input -> input.layout().expiredBefore().isPresent())
                .toList();
        return (expiring.isEmpty() ? both : expiring)
                .stream().map(InputFacts::name).distinct().collect(Collectors.joining(" or "));
    }

    /** Touches that had expired before the table was built are in none of its rows, which the user must accept. */
    void guardTouches(RecipeWork work, Days dated) {
        if (work.touches().isEmpty()) {
            return;
        }
        InputFacts touches = TouchChanges.inputOf(facts);
        Days lacking = work.touches()
                .get()
                .lookback()
                .conversionsAfter(touches.layout().expiredDays())
                .intersect(work.refresh().computed())
                .intersect(dated);
        if (!lacking.isEmpty() && work.rebuild() && !facts.table().allowsLoss()) {
            throw ErrorCode.ROWS_EXPIRED.failure(
                    "rows of " + touches.name() + " have expired that could have earned the conversions on " + lacking,
                    "to credit those to the touches that are left, give --allow-loss "
                            + facts.table().name() + " once");
        }
        if (!lacking.isEmpty()) {
            warn.accept("rows of " + touches.name() + " have expired, so conversions on " + lacking
                    + " are credited to the touches that are left");
        }
    }

    private String startAgain() {
        return "to start again from the rows that are left, give --rebuild --allow-loss "
                + facts.table().name();
    }
}
