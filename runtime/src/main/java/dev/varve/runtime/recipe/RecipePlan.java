package dev.varve.runtime.recipe;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.refresh.Segments;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.Checkpoint;
import java.util.Optional;
import java.util.function.Supplier;

/** Says what a run would do to a result, and writes nothing. */
record RecipePlan(Workspace workspace, Target target, Outcome outcome, String definition) {
    /**
     * Plans against the source as it stands, and adds what the job is yet to do to it.
     *
     * @param expected the recipe over the source as it will be
     * @param actual the recipe over the source as it stands, which must exist
     */
    Optional<Task.Forecast> describe(
            Supplier<BoundRecipe> expected,
            Supplier<BoundRecipe> actual,
            Optional<Task.Forecast> upstream,
            Past known) {
        BoundRecipe recipe = upstream.isPresent() ? expected.get() : actual.get();
        Diagnosis diagnosis = upstream.isEmpty()
                ? Diagnosis.of(workspace, target, recipe, definition)
                : foresee(recipe, actual, upstream.get());
        Days dated = diagnosis
                .memory()
                .index()
                .days()
                .union(upstream.map(Task.Forecast::days).orElse(Days.NONE));
        Horizon horizon = upstream.filter(forecast -> recipe.plan.calendar().isPresent())
                .map(forecast -> Horizons.of(
                        workspace,
                        dated,
                        forecast.asOf(),
                        forecast.unfinishedFrom(),
                        target.checkpoint().flatMap(Checkpoint::horizon).map(Horizon::asOf),
                        outcome::warn))
                .orElseGet(() -> Horizons.of(workspace, target, recipe, dated, outcome::warn));
        RecipeRun run = new RecipeRun(workspace, target, recipe, diagnosis, horizon, outcome);
        if (upstream.isEmpty() && !diagnosis.rebuild() && run.changesRows() && recipe.plan.isReplaceableByPeriod()) {
            // Only the changed rows can tell whether a pivot's values or a group's first period change.
            run.compile(diagnosis.memory(), false);
        }
        run.report();
        Days needed = Compilation.needed(recipe.plan, horizon, run.computedDays());
        Days read = recipe.storesPartials()
                ? Segments.plan(diagnosis.memory().segments(), needed, dated, horizon.asOf())
                        .read()
                : needed;
        long bytes = recipe.source.bytes()
                + upstream.map(Task.Forecast::bytes).orElse(0L)
                + recipe.source
                        .table()
                        .filter(table -> !diagnosis.memory().index().files().isEmpty())
                        .map(table -> DataFile.bytes(diagnosis
                                .memory()
                                .index()
                                .select(
                                        table,
                                        read.minus(upstream.map(Task.Forecast::days)
                                                .orElse(Days.NONE)))))
                        .orElse(0L);
        if (run.changesRows()) {
            outcome.read(bytes);
            outcome.detail("source days read: " + (recipe.time.isEmpty() ? "all" : read.intersect(dated))
                    + (read.equals(needed) ? "" : "; the rest comes from stored states"));
        }
        if (workspace.options().get(Keys.EXPLAIN)) {
            Compilation dry = recipe.dry(known);
            outcome.detail("logical plan:\n" + recipe.plan.toString().indent(2));
            outcome.detail("Spark plans, stage by stage:\n"
                    + dry.stages().explain(dry.compile()).indent(2));
        }
        return Optional.of(new Task.Forecast(
                        run.replacedDays(),
                        DataFile.bytes(target.files()),
                        recipe.plan.calendar().map(calendar -> horizon.asOf()),
                        Horizons.unfinishedFrom(recipe.plan, horizon)))
                .filter(forecast -> run.changesRows());
    }

    /** The source's coming days are those of its own time, which is the recipe's unless that names another. */
    private Diagnosis foresee(BoundRecipe expected, Supplier<BoundRecipe> actual, Task.Forecast upstream) {
        Optional<String> cause = Diagnosis.causeToRebuild(workspace, target, expected, definition);
        if (expected.source.table().isEmpty()) {
            return new Diagnosis(true, cause.orElseThrow(), Memory.EMPTY, Days.ALL);
        }
        Diagnosis now;
        try {
            now = Diagnosis.of(workspace, target, actual.get(), definition);
        } catch (VarveException lacksComingColumns) {
            return new Diagnosis(true, cause.orElse("the columns of its source will change"), Memory.EMPTY, Days.ALL);
        }
        if (cause.isPresent() || now.rebuild()) {
            return new Diagnosis(
                    true,
                    cause.orElse(now.reason()),
                    Memory.EMPTY.after(Days.ALL, now.memory().index()),
                    Days.ALL);
        }
        Days changed =
                now.changed().union(upstream.days().isEmpty() || expected.time.isEmpty() ? Days.ALL : upstream.days());
        boolean ownTime = expected.plan.scan().time().map(Sql::toString).equals(expected.source.time());
        return new Diagnosis(
                false,
                expected.source.name() + " will have changed on " + (ownTime ? "" : "about ") + changed,
                now.memory().after(changed, now.memory().index()),
                changed);
    }
}
