package dev.varve.runtime.recipe;

import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.layout.PartitionColumn;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.Periods;
import dev.varve.runtime.state.Checkpoint;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Compares a result with a rebuild as of its stored day, but for the days whose source rows have expired. */
record RecipeAudit(Workspace workspace, Target target, BoundRecipe recipe, String definition) {
    void run(Past known, Outcome outcome) {
        Checkpoint checkpoint = target.made();
        target.reached("verifying");
        Optional<RecipeState> stored = RecipeState.of(target);
        RecipeState memory = stored.orElse(RecipeState.EMPTY)
                .after(
                        Days.ALL,
                        recipe.index(Expiry.apply(target, recipe, stored.map(RecipeState::index))
                                .onlyExpired()));
        Days dated = memory.index().days().minus(Days.of(Days.UNDATED));
        Horizon horizon = checkpoint
                .horizon()
                .map(was -> new Horizon(
                        Horizon.of(dated, Optional.of(was.asOf()), was.asOf(), Days.MAX)
                                .firstDay(),
                        was.asOf(),
                        was.openFrom()))
                .orElseGet(() -> Horizons.unbounded(dated, workspace.today()));
        Days frozen = Expiry.frozen(recipe, memory);
        Days wanted = Days.ALL.minus(frozen);
        if (!frozen.isEmpty()) {
            outcome.warn("unchecked, as rows that they were computed from have expired: "
                    + (recipe.plan.isReplaceableByPeriod()
                            ? frozen.intersect(Days.between(horizon.firstDay(), horizon.asOf()))
                            : "all rows"));
            if (!wanted.overlaps(dated)) {
                outcome.decide(Action.UNCHANGED, "nothing could be compared");
                return;
            }
        }
        boolean moved = !checkpoint.definition().equals(definition)
                || checkpoint
                        .result()
                        .filter(result -> result.pending().isEmpty()
                                && result.source().equals(recipe.source.table().map(Checkpoint.Pin::of))
                                && result.others().equals(Checkpoint.Pin.of(recipe.others)))
                        .isEmpty();
        Past past = frozen.isEmpty()
                ? known
                : new StoredPast(workspace, target, recipe, memory, horizon, StoredPast.Use.KEEPING, frozen);
        Dataset<Row> rebuilt = new PartitionColumn(target.layout())
                .retained(recipe.compilation(memory.index(), horizon, wanted, past)
                        .compile());
        Dataset<Row> rows = frozen.isEmpty()
                ? target.readOwn(target.files())
                : target.readOwn(target.files())
                        .where(Periods.within(
                                Rows.column(recipe.plan.dateColumn().orElseThrow()), wanted));
        Comparison.check(
                target.name(),
                rows,
                rebuilt,
                Optional.of(recipe.plan.identity())
                        .filter(identity -> recipe.plan.find(Select.class).isEmpty()),
                moved ? "its source or definition may have changed since; run the job" : "run it with --rebuild");
        outcome.read(recipe.bytesOpened());
        outcome.decide(
                Action.UNCHANGED,
                Words.count(frozen.isEmpty() ? DataFile.rows(target.files()) : rows.count(), "row")
                        + " equal to a rebuild");
    }
}
