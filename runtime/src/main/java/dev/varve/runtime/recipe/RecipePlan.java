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
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Footprint;
import dev.varve.runtime.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;

/** Says what a run would do to a result, and writes nothing. */
record RecipePlan(Workspace workspace, Target target, Outcome outcome, String definition, List<String> inputs) {
    /**
     * Plans against the source as it stands, and adds what the job is yet to do to it.
     *
     * @param bind gives the recipe over its sources as some upstream leaves them
     */
    Optional<Task.Forecast> describe(Function<Upstream, BoundRecipe> bind, Upstream job, Past known) {
        Optional<Task.Forecast> upstream = job.forecast(inputs.get(0));
        Optional<String> lookup = inputs.stream()
                .skip(1)
                .filter(name -> job.forecast(name).isPresent())
                .findFirst();
        boolean foreseen = upstream.isPresent() || lookup.isPresent();
        BoundRecipe recipe = bind.apply(foreseen ? job : Upstream.NONE);
        Diagnosis diagnosis = !foreseen
                ? Diagnosis.of(workspace, target, recipe, definition)
                : foresee(
                        recipe,
                        () -> bind.apply(Upstream.NONE),
                        upstream.map(Task.Forecast::days).orElse(Days.NONE),
                        lookup);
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
        if (!foreseen && !diagnosis.rebuild() && run.changesRows() && recipe.plan.isReplaceableByPeriod()) {
            // Only the changed rows can tell whether a pivot's values or a group's first period change.
            run.compile(diagnosis.memory(), false);
        }
        run.report();
        Days needed = Compilation.needed(recipe.plan, horizon, run.computedDays());
        Days read = recipe.storesPartials()
                ? Segments.plan(diagnosis.memory().segments(), needed, dated, horizon.asOf())
                        .read()
                : needed;
        if (run.changesRows()) {
            DayIndex index = diagnosis.memory().index();
            List<DataFile> files = recipe.source
                    .table()
                    .filter(table -> !index.files().isEmpty())
                    .map(table -> index.select(
                            table, read.minus(upstream.map(Task.Forecast::days).orElse(Days.NONE))))
                    .orElse(List.of());
            if (foreseen) {
                outcome.read(DataFile.bytes(files)
                        + upstream.map(Task.Forecast::bytes).orElse(0L));
            } else {
                Footprint cost = recipe.footprint(files);
                outcome.cost(cost);
                outcome.read(cost.bytes());
            }
            outcome.detail("source days read: " + (recipe.time.isEmpty() ? "all" : read.intersect(dated))
                    + (read.equals(needed) ? "" : "; the rest comes from stored states"));
        }
        if (workspace.options().get(Keys.EXPLAIN)) {
            Compilation dry = foreseen ? recipe.dry(known) : recipe.dryAsRead(known);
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
    private Diagnosis foresee(
            BoundRecipe expected, Supplier<BoundRecipe> actual, Days coming, Optional<String> lookup) {
        Optional<String> cause = Optional.of(Diagnosis.ASKED)
                .filter(asked ->
                        workspace.options().get(Keys.REBUILD) && target.table().isPresent())
                .or(() -> Diagnosis.causeToRebuild(workspace, target, expected, definition))
                .or(() -> lookup.map(name -> name + " will have changed"));
        if (expected.source.table().isEmpty()) {
            return new Diagnosis(true, cause.orElseThrow(), RecipeState.EMPTY, Days.ALL);
        }
        Diagnosis now;
        try {
            now = Diagnosis.of(workspace, target, actual.get(), definition);
        } catch (VarveException lacksComingColumns) {
            return new Diagnosis(
                    true, cause.orElse("the columns of its source will change"), RecipeState.EMPTY, Days.ALL);
        }
        if (cause.isPresent() || now.rebuild()) {
            return new Diagnosis(
                    true,
                    cause.orElse(now.reason()),
                    RecipeState.EMPTY.after(Days.ALL, now.memory().index()),
                    Days.ALL);
        }
        Days changed = now.changed().union(coming.isEmpty() || expected.time.isEmpty() ? Days.ALL : coming);
        boolean ownTime = expected.plan.scan().time().map(Sql::toString).equals(expected.source.time());
        return new Diagnosis(
                false,
                expected.source.name() + " will have changed on " + (ownTime ? "" : "about ") + changed,
                now.memory().after(changed, now.memory().index()),
                changed);
    }
}
