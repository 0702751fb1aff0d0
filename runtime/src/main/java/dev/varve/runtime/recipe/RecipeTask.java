package dev.varve.runtime.recipe;

import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.logging.log4j.LogManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** The work on a table that a recipe makes. */
public final class RecipeTask implements Task {
    private final Workspace workspace;
    private final Target target;
    private final Recipe<?> recipe;
    private final Place place;
    private final Checks checks;
    private final StepLayout layout;
    private final List<String> inputs;
    private final String definition;

    public RecipeTask(Workspace workspace, Target target, Recipe<?> recipe, Place table) {
        this.workspace = workspace;
        this.target = target;
        this.recipe = recipe;
        this.place = table.at(recipe.kind());
        this.checks = Checks.of(workspace, recipe, table);
        this.layout = new StepLayout(workspace, target, recipe, table);
        this.inputs = inputsOf(workspace, target, recipe, place);
        this.definition = workspace.definitionOf(recipe);
    }

    /** The source's name, then those of the lookups. */
    static List<String> inputsOf(Workspace workspace, Target target, Recipe<?> recipe, Place place) {
        return Places.at(place.at(Keys.FROM), () -> {
            List<String> names = Stream.concat(
                            Stream.of(recipe.settings()),
                            recipe.settings().get(Keys.LOOKUP).stream().map(lookup -> lookup.settings()))
                    .map(settings -> workspace.fill(settings.get(Keys.FROM)))
                    .toList();
            names.forEach(name -> Sources.refuseOverlap(workspace, name, target));
            return names;
        });
    }

    /** A recipe's rows over its source as that stands. Warnings go to the log. */
    public static Dataset<Row> dataset(Workspace workspace, Recipe<?> recipe, Place place) {
        Consumer<String> warnings = LogManager.getLogger("dev.varve")::warn;
        BoundRecipe bound = new BoundRecipe(workspace, recipe, place, Upstream.NONE, Optional.empty());
        if (bound.plan.calendar().isEmpty()) {
            return bound.whole().compile();
        }
        DayIndex index = bound.index(DayIndex.EMPTY);
        Horizon horizon = Horizons.of(workspace, bound.source.checkpoint(), index.days(), Optional.empty(), warnings);
        Dataset<Row> rows =
                bound.compilation(index, horizon, Days.ALL, Past.NONE).compile();
        bound.warn(index, horizon, warnings);
        return rows;
    }

    static List<PivotColumns.Given> names(Target target) {
        return target.checkpoint()
                .flatMap(Checkpoint::result)
                .map(Checkpoint.Result::names)
                .orElse(List.of());
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return inputs;
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        return isCurrent(name -> Sources.pinned(workspace, name), outcome);
    }

    private boolean isCurrent(Function<String, Optional<TableVersion>> tables, Outcome outcome) {
        Optional<TableVersion> source = tables.apply(inputs.get(0));
        Optional<Checkpoint> checkpoint = target.checkpoint()
                .filter(made -> made.isOf(definition, checks, target.table().orElseThrow())
                        && made.result()
                                .filter(result -> result.repeatable()
                                        && result.pending().isEmpty()
                                        && source.isPresent()
                                        && result.source().equals(source.map(Checkpoint.Pin::of))
                                        && inputs.stream().skip(1).allMatch(name -> tables.apply(name)
                                                .map(Checkpoint.Pin::of)
                                                .filter(pin -> pin.equals(
                                                        result.others().get(name)))
                                                .isPresent()))
                                .isPresent());
        Optional<RecipeState> memory = checkpoint.flatMap(made -> target.state().read(made.state(), RecipeState.class));
        if (memory.isEmpty()
                || workspace.options().get(Keys.REBUILD)
                || workspace.options().states(Keys.BACKFILL)
                || !layout.isInPlace(TableLayout.NONE)) {
            return false;
        }
        Optional<Horizon> before = checkpoint.orElseThrow().horizon();
        Days days = memory.get().index().days();
        if (before.isPresent()
                && !before.get()
                        .equals(Horizons.of(
                                workspace,
                                source.flatMap(Checkpoint::of),
                                days,
                                before.map(Horizon::asOf),
                                outcome::warn))) {
            return false;
        }
        checks.runFresh(days);
        outcome.decide(Action.UNCHANGED, UP_TO_DATE);
        return true;
    }

    @Override
    public Promise check(Upstream upstream) {
        target.guard(recipe.kind());
        List<Promise> promised =
                inputs.stream().flatMap(name -> upstream.promise(name).stream()).toList();
        try {
            BoundRecipe bound = bind(upstream);
            Expiry.guard(workspace, target, bound);
            if (bound.time.isEmpty()) {
                checks.refuseFresh();
            }
            return promise(
                    bound,
                    bound.dry(known()).compile(),
                    bound.discoversColumns()
                            || (promised.stream().anyMatch(Promise::openEnded)
                                    && bound.plan.find(Select.class).isPresent()));
        } catch (VarveException e) {
            // The column may be one of a pivot's values, which only its data can tell. The run checks again.
            boolean ownValues = recipe.settings().states(Keys.ACROSS)
                    && !recipe.settings().states(Keys.VALUES)
                    && Stream.of(Keys.DERIVE, Keys.ORDER_BY, Keys.CHECKS, Keys.LAYOUT)
                            .anyMatch(key -> e.place().path().contains(key.word()));
            if (e.code() != ErrorCode.UNKNOWN_COLUMN
                    || !(ownValues || promised.stream().anyMatch(Promise::openEnded))) {
                throw e;
            }
            return promised.isEmpty()
                    ? promise(bind(upstream), dataset(workspace, recipe, place), true)
                    : Promise.unknown(workspace.spark());
        }
    }

    private Promise promise(BoundRecipe bound, Dataset<Row> rows, boolean openEnded) {
        checks.validate(rows);
        return new Promise(
                workspace.spark().createDataFrame(List.of(), rows.schema()), layoutOf(bound, rows.schema()), openEnded);
    }

    @Override
    public Optional<Forecast> plan(Upstream upstream, Outcome outcome) {
        Optional<Forecast> forecast =
                new RecipePlan(workspace, target, outcome, definition, inputs).describe(this::bind, upstream, known());
        if (target.table().isPresent() && outcome.action() != Action.BUILT) {
            layout.apply(
                    layoutOf(bind(upstream), Layouts.ownColumns(target.table().get())), outcome);
        }
        return forecast;
    }

    @Override
    public void run(Outcome outcome) {
        if (isCurrent(outcome)) {
            return;
        }
        BoundRecipe bound = bind(Upstream.NONE);
        // A table in a catalog is found only with Spark.
        if (isCurrent(
                name -> Stream.concat(Stream.of(bound.source), bound.others.stream())
                        .filter(source -> source.name().equals(name))
                        .findFirst()
                        .flatMap(Source::table),
                outcome)) {
            return;
        }
        target.guard(recipe.kind());
        target.reached("finding changes");
        Diagnosis diagnosis = Diagnosis.of(workspace, target, bound, definition);
        try {
            refresh(bound, diagnosis, outcome);
        } catch (Exception e) {
            if (diagnosis.rebuild() || !StoredPast.isAtFault(e)) {
                throw e;
            }
            refresh(
                    bound,
                    Diagnosis.rebuild("its stored state is lost or damaged", target, bound, definition),
                    outcome);
        }
    }

    private void refresh(BoundRecipe bound, Diagnosis diagnosis, Outcome outcome) {
        DayIndex index = diagnosis.memory().index();
        checks.runFresh(index.days());
        Horizon horizon = Horizons.of(workspace, target, bound, index.days(), outcome::warn);
        bound.warn(index, horizon, outcome::warn);
        if (!diagnosis.rebuild()) {
            layout.apply(layoutOf(bound, Layouts.ownColumns(target.table().orElseThrow())), outcome);
        }
        // A derived table is as far along as its source.
        Optional<Checkpoint> inherited = bound.source
                .checkpoint()
                .filter(made -> bound.plan.find(Select.class).isPresent());
        Optional<Horizon> own = bound.plan.calendar().map(calendar -> horizon);
        new RecipeRun(workspace, target, bound, diagnosis, horizon, outcome)
                .execute(
                        checks,
                        columns -> layoutOf(bound, columns),
                        (pending, names) -> Checkpoint.of(
                                recipe.kind(),
                                definition,
                                checks.fingerprint(),
                                inherited
                                        .map(Checkpoint::unfinishedFrom)
                                        .orElse(Horizons.unfinishedFrom(bound.plan, horizon)),
                                Optional.of(new Checkpoint.Result(
                                        bound.source.table().map(Checkpoint.Pin::of),
                                        Checkpoint.Pin.of(bound.others),
                                        bound.isRepeatable(),
                                        bound.inputs(),
                                        own,
                                        own.map(Horizon::asOf).or(() -> inherited.flatMap(Checkpoint::asOf)),
                                        pending,
                                        index.expired(),
                                        names))));
    }

    @Override
    public void verify(Outcome outcome) {
        target.made();
        new RecipeAudit(workspace, target, bind(Upstream.NONE), definition).run(known(), outcome);
    }

    private TableLayout layoutOf(BoundRecipe bound, StructType columns) {
        return layout.over(columns, layout.isStated() ? TableLayout.NONE : bound.usualLayout());
    }

    private BoundRecipe bind(Upstream upstream) {
        return new BoundRecipe(workspace, recipe, place, upstream, Optional.empty());
    }

    /** The pivot columns that the table has had. */
    private Past known() {
        List<PivotColumns.Given> names = names(target);
        return new Past() {
            @Override
            public List<Found> values() {
                return names.stream()
                        .map(PivotColumns.Given::value)
                        .distinct()
                        .map(value -> new Found(value, Days.ALL))
                        .toList();
            }

            @Override
            public List<PivotColumns.Given> names() {
                return names;
            }
        };
    }
}
