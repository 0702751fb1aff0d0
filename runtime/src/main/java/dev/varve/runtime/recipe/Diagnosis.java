package dev.varve.runtime.recipe;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Plan;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.CommitNote;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.types.TimestampType;

/**
 * How a result stands to its source. Whatever is not known widens the work, and the reason says why.
 *
 * @param rebuild whether nothing of the table can be kept
 * @param memory what can still be relied on of the state, with the source's files as they are now
 * @param changed the source days whose rows changed
 */
record Diagnosis(boolean rebuild, String reason, RecipeState memory, Days changed) {
    static final String ASKED = "a rebuild was asked for";

    static Diagnosis of(Workspace workspace, Target target, BoundRecipe recipe, String definition) {
        Optional<Checkpoint> checkpoint = target.checkpoint();
        Optional<RecipeState> memory = RecipeState.of(target);
        DayIndex known = Expiry.apply(target, recipe, memory.map(RecipeState::index));
        // Stored states are then all that is left of the expired rows.
        boolean keepsStates = !known.expired().isEmpty() && recipe.storesPartials() && !target.allowsLoss();
        Optional<String> cause = Optional.of(ASKED)
                .filter(asked ->
                        workspace.options().get(Keys.REBUILD) && target.table().isPresent() && !keepsStates)
                .or(() -> causeToRebuild(workspace, target, recipe, definition))
                .or(() -> memory.isEmpty() ? Optional.of("its stored state is lost or damaged") : Optional.empty());
        if (cause.isPresent()) {
            return rebuild(cause.get(), target, recipe, definition);
        }
        Source source = recipe.source;
        long since = checkpoint
                .flatMap(Checkpoint::result)
                .flatMap(Checkpoint.Result::source)
                .orElseThrow()
                .version();
        Optional<Changes> changes =
                Changes.since(workspace.spark(), source.table().orElseThrow(), since);
        if (changes.isEmpty()) {
            return rebuild(
                    "the log of " + source.name() + " no longer has every change since version " + since,
                    target,
                    recipe,
                    definition);
        }
        DayIndex index = recipe.index(known);
        Days byFiles = index.changedSince(known, changes.get());
        Days changed = declared(recipe, changes.get()).map(byFiles::intersect).orElse(byFiles);
        boolean restored = changes.get().commits().stream()
                .anyMatch(commit -> commit.operation().equals("RESTORE"));
        String reason = changed.isEmpty()
                ? ""
                : source.name() + (restored ? " was restored, and" : "") + " changed"
                        + (recipe.time.isPresent() ? " on " + changed : "");
        return new Diagnosis(false, reason, memory.orElseThrow().after(changed, index), changed);
    }

    /** Where rows that the table was computed from have expired, all its other days are out of date, and those stay. */
    static Diagnosis rebuild(String reason, Target target, BoundRecipe recipe, String definition) {
        Optional<RecipeState> memory = RecipeState.of(target);
        DayIndex expired =
                Expiry.apply(target, recipe, memory.map(RecipeState::index)).onlyExpired();
        if (expired.files().isEmpty() || target.allowsLoss()) {
            return new Diagnosis(
                    true, reason, RecipeState.EMPTY.after(Days.ALL, recipe.index(DayIndex.EMPTY)), Days.ALL);
        }
        if (!target.made().definition().equals(definition)) {
            target.refuseLoss("the definition of " + target.name() + " changed, and rows of " + recipe.source.name()
                    + " that it was computed from have expired");
        }
        return new Diagnosis(
                false, reason, memory.orElse(RecipeState.EMPTY).after(Days.ALL, recipe.index(expired)), Days.ALL);
    }

    static Optional<String> causeToRebuild(Workspace workspace, Target target, BoundRecipe recipe, String definition) {
        Optional<Checkpoint> checkpoint = target.checkpoint();
        Optional<Checkpoint.Result> result = checkpoint.flatMap(Checkpoint::result);
        Optional<Checkpoint.Pin> was = result.flatMap(Checkpoint.Result::source);
        Optional<TableVersion> now = recipe.source.table();
        String source = recipe.source.name();
        if (target.table().isEmpty()) {
            return Optional.of("the table is new");
        } else if (result.isEmpty() || !checkpoint.orElseThrow().definition().equals(definition)) {
            return Optional.of("its definition changed");
        } else if (now.isEmpty()) {
            return Optional.of(source + " has no log of its changes");
        } else if (!recipe.isRepeatable()) {
            return Optional.of("it calls a UDF, and has no revision");
        } else if (was.isEmpty()) {
            return Optional.of(source + " is now a Delta table");
        } else if (!was.get().id().equals(now.get().id())
                || was.get().version() > now.get().version()) {
            return Optional.of(source + " was dropped and made again");
        } else if (!result.get().inputs().equals(recipe.inputs())) {
            return Optional.of("columns that it uses changed in " + source);
        }
        return result.get().changeAmong(workspace.spark(), recipe.others).or(target::foreignWrites);
    }

    /** The days that the source's own runs say they replaced, if the recipe goes by the same days. */
    private static Optional<Days> declared(BoundRecipe recipe, Changes changes) {
        List<Optional<Days>> notes =
                changes.commits().stream().map(CommitNote::replacedBy).toList();
        if (notes.contains(Optional.<Days>empty())
                || recipe.plan
                        .scan()
                        .time()
                        .filter(sql -> sql.toString().equals(Plan.PERIOD))
                        .isEmpty()) {
            return Optional.empty();
        }
        // Hours may have been cut into days in another zone, which is at most 26 hours away.
        int slack = recipe.time.orElseThrow().type() instanceof TimestampType ? 2 : 0;
        return Optional.of(
                Days.unionOf(notes.stream().flatMap(Optional::stream)).stretch(day -> day - slack, day -> day + slack));
    }
}
