package dev.varve.runtime.recipe;

import static org.apache.spark.sql.functions.lit;

import com.google.common.base.Throwables;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.ingest.Intake;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.StateFolder;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.logging.log4j.LogManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;

/** The work on a table that a recipe makes. */
public final class RecipeTask implements Task {
    static final String UP_TO_DATE = "it is up to date";

    private final Workspace workspace;
    private final Target target;
    private final Recipe<?> recipe;
    private final Place place;
    private final Checks checks;
    private final String from;
    private final Optional<Path> input;
    private final String definition;
    private Optional<Promise> promised = Optional.empty();

    public RecipeTask(Workspace workspace, Target target, Recipe<?> recipe, Place table) {
        this.workspace = workspace;
        this.target = target;
        this.recipe = recipe;
        this.place = table.at(recipe.kind());
        this.checks = Checks.of(workspace, recipe, table);
        this.from = atFrom(() -> workspace.fill(recipe.settings().get(Keys.FROM)));
        this.input = atFrom(() -> Source.folder(workspace, from));
        this.definition = workspace.fingerprint(
                recipe.kind(),
                recipe.settings().without(Keys.CHECKS),
                workspace.zone(),
                workspace.job().get(Keys.WEEK_START));
        if (FileNames.isPath(from) && !input.equals(Optional.of(target.location()))) {
            Intake.refuseOverlap(new FileLister(workspace.storage(), workspace.folder(), from), from, target);
        }
    }

    /** A recipe's rows over its source as that stands. Warnings go to the log. */
    public static Dataset<Row> dataset(Workspace workspace, Recipe<?> recipe, Place place) {
        Consumer<String> warnings = LogManager.getLogger("dev.varve")::warn;
        BoundRecipe bound = new BoundRecipe(
                workspace,
                recipe,
                place,
                Source.open(workspace, workspace.fill(recipe.settings().get(Keys.FROM))));
        if (bound.plan.calendar().isEmpty()) {
            return bound.whole().compile();
        }
        DayIndex index = bound.index(DayIndex.EMPTY);
        Horizon horizon = Horizons.of(workspace, bound.source, index.days(), Optional.empty(), warnings);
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
    public Optional<Path> input() {
        return input;
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        return isCurrent(input.flatMap(workspace::pin), outcome);
    }

    private boolean isCurrent(Optional<TableVersion> source, Outcome outcome) {
        Optional<Checkpoint> checkpoint = target.checkpoint()
                .filter(made -> made.definition().equals(definition)
                        && made.checks().equals(checks.fingerprint())
                        && made.describes(target.table().orElseThrow()));

        Optional<Memory> memory = checkpoint
                .filter(made -> made.result()
                        .filter(result -> result.pending().isEmpty()
                                && source.isPresent()
                                && result.source().equals(source.map(Checkpoint.Pin::of)))
                        .isPresent())
                .flatMap(made -> target.state().read(made.state(), Memory.class));
        if (memory.isEmpty()
                || workspace.options().get(Keys.REBUILD)
                || workspace.options().states(Keys.BACKFILL)) {
            return false;
        }
        Optional<Horizon> before = checkpoint.orElseThrow().horizon();
        Days days = memory.get().index().days();
        if (before.isPresent()
                && !before.get()
                        .equals(Horizons.of(workspace, source(), days, before.map(Horizon::asOf), outcome::warn))) {
            return false;
        }
        checks.runFresh(days);
        outcome.decide(Action.UNCHANGED, UP_TO_DATE);
        return true;
    }

    @Override
    public Promise check(Optional<Promise> upstream) {
        target.guard(recipe.kind());
        promised = upstream;
        try {
            BoundRecipe bound = new BoundRecipe(
                    workspace,
                    recipe,
                    place,
                    upstream.map(promise -> Source.promised(workspace, from, promise))
                            .orElseGet(this::source));
            Dataset<Row> rows = bound.columns(known());
            checks.validate(rows);
            if (bound.time.isEmpty()) {
                checks.refuseFresh();
            }
            return new Promise(rows, bound.plan.calendar().map(calendar -> Plan.PERIOD), bound.discoversColumns());
        } catch (VarveException e) {
            // The column may be one of a pivot's values, which only its data can tell. The run checks again.
            boolean ownValues = recipe.settings().states(Keys.ACROSS)
                    && !recipe.settings().states(Keys.VALUES)
                    && Stream.of(Keys.DERIVE, Keys.ORDER_BY, Keys.CHECKS)
                            .anyMatch(key -> e.place().path().contains(key.word()));
            if (e.code() != ErrorCode.UNKNOWN_COLUMN
                    || !(ownValues || upstream.filter(Promise::openEnded).isPresent())) {
                throw e;
            }
            if (upstream.isEmpty()) {
                Dataset<Row> rows = dataset(workspace, recipe, place);
                checks.validate(rows);
                return new Promise(rows, recipe.settings().find(Keys.PER).map(grain -> Plan.PERIOD), true);
            }
            return new Promise(
                    workspace
                            .spark()
                            .range(0)
                            .select(lit(null).cast(DataTypes.TimestampType).as(Plan.PERIOD)),
                    Optional.of(Plan.PERIOD),
                    true);
        }
    }

    @Override
    public Optional<Forecast> plan(Optional<Forecast> upstream, Outcome outcome) {
        return new RecipePlan(workspace, target, outcome, definition)
                .describe(
                        () -> bind(promised.map(promise -> Source.promised(workspace, from, promise))
                                .orElseGet(this::source)),
                        () -> bind(source()),
                        upstream,
                        known());
    }

    @Override
    public void run(Outcome outcome) {
        Source source = source();
        if (isCurrent(source.table(), outcome)) {
            return;
        }
        target.guard(recipe.kind());
        BoundRecipe bound = bind(source);
        target.reached("finding changes");
        Diagnosis diagnosis = Diagnosis.of(workspace, target, bound, definition);
        try {
            refresh(bound, diagnosis, outcome);
        } catch (Exception e) {
            if (Throwables.getCausalChain(e).stream().noneMatch(cause -> String.valueOf(cause.getMessage())
                            .contains(StateFolder.NAME + "/" + StateFolder.PARTIALS))
                    || diagnosis.rebuild()) {
                throw e;
            }
            refresh(bound, Diagnosis.rebuild("its stored state is lost or damaged", bound), outcome);
        }
    }

    private void refresh(BoundRecipe bound, Diagnosis diagnosis, Outcome outcome) {
        DayIndex index = diagnosis.memory().index();
        checks.runFresh(index.days());
        Horizon horizon = Horizons.of(workspace, target, bound, index.days(), outcome::warn);
        bound.warn(index, horizon, outcome::warn);
        boolean repeatable = !bound.fragments.callsUdf() || recipe.settings().states(Keys.REVISION);
        Optional<Checkpoint.Pin> pin =
                bound.source.table().filter(table -> repeatable).map(Checkpoint.Pin::of);
        String inputs = bound.inputs();
        new RecipeRun(workspace, target, bound, diagnosis, horizon, outcome)
                .execute(
                        checks,
                        (pending, names) -> (version, files, state) -> new Checkpoint(
                                Checkpoint.FORMAT,
                                recipe.kind(),
                                definition,
                                checks.fingerprint(),
                                version,
                                files,
                                state,
                                Horizons.unfinishedFrom(bound.plan, horizon),
                                Optional.of(new Checkpoint.Result(
                                        pin, inputs, bound.plan.calendar().map(calendar -> horizon), pending, names))));
    }

    @Override
    public void verify(Outcome outcome) {
        Checkpoint checkpoint = target.made();
        BoundRecipe bound = bind(source());
        target.reached("verifying");
        DayIndex index = bound.index(DayIndex.EMPTY);
        Days dated = index.days().minus(Days.of(Days.UNDATED));
        Horizon horizon = checkpoint
                .horizon()
                .map(stored -> new Horizon(
                        Horizon.of(dated, Optional.of(stored.asOf()), stored.asOf(), Days.MAX)
                                .firstDay(),
                        stored.asOf(),
                        stored.openFrom()))
                .orElseGet(() -> Horizons.unbounded(dated, workspace.today()));
        Dataset<Row> rebuilt =
                bound.compilation(index, horizon, Days.ALL, known()).compile();
        Dataset<Row> stored = target.read(target.files());
        boolean sourceMoved = checkpoint
                .result()
                .filter(result -> result.pending().isEmpty()
                        && result.source().equals(bound.source.table().map(Checkpoint.Pin::of)))
                .isEmpty();
        String fix = sourceMoved || !checkpoint.definition().equals(definition)
                ? "its source or definition may have changed since; run the job"
                : "run it with --rebuild";
        if (!stored.schema().catalogString().equals(rebuilt.schema().catalogString())) {
            throw new VarveException(
                    ErrorCode.VERIFICATION_FAILED,
                    target.name() + " has the columns " + stored.schema().simpleString() + ", and a rebuild has "
                            + rebuilt.schema().simpleString(),
                    fix);
        }
        Dataset<Row> differences = Comparison.differences(stored, rebuilt, bound.plan.identity());
        if (!differences.isEmpty()) {
            throw new VarveException(
                    ErrorCode.VERIFICATION_FAILED,
                    target.name() + " differs from a rebuild, first in these rows\n" + Checks.sample(differences),
                    fix);
        }
        outcome.read(bound.bytesOpened());
        outcome.decide(Action.UNCHANGED, Words.count(DataFile.rows(target.files()), "row") + " equal to a rebuild");
    }

    private Source source() {
        return atFrom(() -> Source.open(workspace, from));
    }

    private BoundRecipe bind(Source source) {
        BoundRecipe bound = new BoundRecipe(workspace, recipe, place, source);
        bound.checkSourceSql();
        return bound;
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

    private <T> T atFrom(Supplier<T> work) {
        return Places.at(place.at(Keys.FROM), work);
    }
}
