package dev.varve.runtime.query;

import dev.varve.api.SqlStep;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.layout.LayoutWriter;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.layout.PartitionColumn;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.recipe.Comparison;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.sql.Dialect;
import dev.varve.runtime.state.Checkpoint;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The work on a table that a query makes. It is recomputed whole, or not at all. */
public final class SqlTask implements Task {
    private static final String KIND = "sql";

    private final Workspace workspace;
    private final Target target;
    private final Settings settings;
    private final Place place;
    private final Checks checks;
    private final StepLayout layout;
    private final Statement statement;
    private final Map<String, String> aliases = new HashMap<>();
    private final List<String> inputs;
    private final String definition;

    public SqlTask(Workspace workspace, Target target, SqlStep step, Place table) {
        this.workspace = workspace;
        this.target = target;
        this.settings = step.settings();
        this.place = table.at(KIND).at(Keys.QUERY);
        this.checks = Checks.of(workspace, step, table);
        this.layout = new StepLayout(workspace, target, step, table);
        this.statement = Places.at(place, () -> new Statement(settings.get(Keys.QUERY), workspace.variables()));
        settings.get(Keys.INPUTS)
                .forEach(input -> aliases.put(
                        SafeNames.fold(input.name()),
                        Places.at(
                                table.at(KIND).at(Keys.INPUTS).at(input.name()), () -> workspace.fill(input.value()))));
        this.inputs = Places.at(
                place,
                () -> statement.names().stream().map(this::meaning).distinct().toList());
        this.definition = workspace.definitionOf(step);
        inputs.forEach(name -> Sources.refuseOverlap(workspace, name, target));
        checks.refuseFresh();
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
        boolean current = !workspace.options().get(Keys.REBUILD)
                && layout.isInPlace(TableLayout.NONE)
                && target.checkpoint()
                        .filter(made ->
                                made.isOf(definition, checks, target.table().orElseThrow()))
                        .flatMap(Checkpoint::result)
                        .filter(result -> result.repeatable()
                                && inputs.stream().allMatch(name -> Sources.pinned(workspace, name)
                                        .map(Checkpoint.Pin::of)
                                        .filter(pin ->
                                                pin.equals(result.others().get(name)))
                                        .isPresent()))
                        .isPresent();
        outcome.decide(Action.UNCHANGED, UP_TO_DATE);
        return current;
    }

    @Override
    public Promise check(Upstream upstream) {
        target.guard(KIND);
        try {
            Dataset<Row> rows = query(upstream).rows();
            checks.validate(rows);
            return new Promise(
                    workspace.spark().createDataFrame(List.of(), columns(rows)),
                    layout.over(rows.schema(), TableLayout.NONE),
                    false);
        } catch (VarveException e) {
            if (e.code() != ErrorCode.UNKNOWN_COLUMN
                    || inputs.stream().noneMatch(name -> upstream.promise(name)
                            .filter(Promise::openEnded)
                            .isPresent())) {
                throw e;
            }
            return Promise.unknown(workspace.spark());
        }
    }

    @Override
    public Optional<Forecast> plan(Upstream upstream, Outcome outcome) {
        List<String> coming = inputs.stream()
                .filter(name -> upstream.forecast(name).isPresent())
                .toList();
        if (!coming.isEmpty()) {
            outcome.decide(
                    Action.BUILT,
                    target.table().isEmpty() ? "the table is new" : Words.some(coming) + " will have changed");
            outcome.read(inputs.stream()
                    .mapToLong(
                            name -> upstream.forecast(name).map(Forecast::bytes).orElse(0L)
                                    + Sources.pinned(workspace, name)
                                            .map(table -> DataFile.bytes(table.files()))
                                            .orElse(0L))
                    .sum());
        } else {
            Query query = query(Upstream.NONE);
            if (!decide(query, outcome)) {
                layout.apply(layout.over(query.rows().schema(), TableLayout.NONE), outcome);
                return Optional.empty();
            }
            outcome.cost(query.footprint());
            outcome.read(query.footprint().bytes());
            if (workspace.options().get(Keys.EXPLAIN)) {
                outcome.detail("Spark plan:\n"
                        + query.rows()
                                .queryExecution()
                                .executedPlan()
                                .toString()
                                .indent(2));
            }
        }
        return Optional.of(new Forecast(Days.NONE, DataFile.bytes(target.files()), Optional.empty(), Days.MAX));
    }

    @Override
    public void run(Outcome outcome) {
        if (isCurrent(outcome)) {
            return;
        }
        target.guard(KIND);
        Query query = query(Upstream.NONE);
        query.sources().forEach(source -> source.warnings().forEach(outcome::warn));
        boolean recomputes = decide(query, outcome);
        StructType columns = recomputes
                ? columns(query.rows())
                : Layouts.ownColumns(target.table().orElseThrow());
        TableLayout wanted = layout.over(columns, TableLayout.NONE);
        if (!recomputes) {
            layout.apply(wanted, outcome);
            if (isFrozen(query)) {
                return;
            }
        }
        TableWrite write = target.begin(columns, wanted);
        List<DataFile> removed = recomputes ? target.files() : List.of();
        // Laying rows out runs them twice, and a query need not give the same rows again.
        Dataset<Row> rows =
                new PartitionColumn(wanted).retained(wanted.arrangesRows() ? Rows.settled(query.rows()) : query.rows());
        List<DataFile> added = recomputes ? new LayoutWriter(target, write, wanted).stage(rows, List.of()) : List.of();
        target.discardingOnFailure(added, () -> checks.run(() -> target.readAfter(write, added, removed)));
        target.commit(
                write,
                added,
                removed,
                Optional.empty(),
                Optional.empty(),
                Checkpoint.of(
                        KIND,
                        definition,
                        checks.fingerprint(),
                        Days.MAX,
                        Optional.of(new Checkpoint.Result(
                                Optional.empty(),
                                Checkpoint.Pin.of(query.sources()),
                                volatility(query).isEmpty(),
                                columnsRead(query),
                                Optional.empty(),
                                Optional.empty(),
                                Days.NONE,
                                Days.NONE,
                                List.of()))));
        outcome.wrote(DataFile.rows(added));
        outcome.read(recomputes ? query.footprint().bytes() : 0);
    }

    @Override
    public void verify(Outcome outcome) {
        target.made();
        Query query = query(Upstream.NONE);
        if (isFrozen(query) || query.has(Dialect::varies)) {
            outcome.warn("unchecked, as "
                    + (isFrozen(query)
                            ? "rows that it was computed from have expired"
                            : "it reads the clock or is not deterministic"));
            outcome.decide(Action.UNCHANGED, "nothing could be compared");
            return;
        }
        Comparison.check(
                target.name(),
                target.readOwn(target.files()),
                new PartitionColumn(target.layout()).retained(query.rows()),
                Optional.empty(),
                "its inputs or its query may have changed since; run the job");
        outcome.decide(Action.UNCHANGED, Words.count(DataFile.rows(target.files()), "row") + " equal to a rebuild");
    }

    /** Reports whether the table must be recomputed, and why. */
    private boolean decide(Query query, Outcome outcome) {
        Optional<String> cause = cause(query);
        if (cause.isPresent() && isFrozen(query) && !target.allowsLoss()) {
            outcome.warn(
                    "it stays as it is, since rows that it was computed from have expired; to recompute it from those that are left, give --allow-loss "
                            + target.name());
            cause = Optional.empty();
        }
        outcome.decide(cause.isPresent() ? Action.BUILT : Action.UNCHANGED, cause.orElse(UP_TO_DATE));
        return cause.isPresent();
    }

    private Optional<String> cause(Query query) {
        Optional<Checkpoint.Result> result = target.checkpoint()
                .filter(made -> made.definition().equals(definition))
                .flatMap(Checkpoint::result);
        if (target.table().isEmpty()) {
            return Optional.of("the table is new");
        }
        if (workspace.options().get(Keys.REBUILD)) {
            return Optional.of("a rebuild was asked for");
        }
        if (result.isEmpty()) {
            return Optional.of("its definition changed");
        }
        return volatility(query)
                .or(() -> result.get().changeAmong(workspace.spark(), query.sources()))
                .or(() -> Optional.of("the columns of its inputs changed")
                        .filter(unused -> !result.get().inputs().equals(columnsRead(query))))
                .or(target::foreignWrites);
    }

    /** Whether an input has lost rows to expiry since the same query last read it. */
    private boolean isFrozen(Query query) {
        Map<String, Checkpoint.Pin> then = target.checkpoint()
                .filter(made -> made.definition().equals(definition))
                .flatMap(Checkpoint::result)
                .map(Checkpoint.Result::others)
                .orElse(Map.of());
        return Checkpoint.Pin.of(query.sources()).entrySet().stream()
                .anyMatch(now ->
                        then.containsKey(now.getKey()) && now.getValue().hasExpiredSince(then.get(now.getKey())));
    }

    private Optional<String> volatility(Query query) {
        return query.sources().stream()
                .filter(source -> source.table().isEmpty())
                .findFirst()
                .map(source -> source.name() + " has no log of its changes")
                .or(() -> Optional.of("it reads the clock or is not deterministic")
                        .filter(unused -> query.has(Dialect::varies)))
                .or(() -> Optional.of("it calls a UDF, and has no revision")
                        .filter(unused -> !settings.states(Keys.REVISION) && query.has(Dialect::callsUdf)));
    }

    private static String columnsRead(Query query) {
        return Fingerprint.of(query.sources().stream()
                .map(source -> source.visible(source.columns()).schema().catalogString()));
    }

    private Query query(Upstream upstream) {
        return Places.at(place, () -> {
            Query query = new Query(workspace, statement, this::meaning, upstream);
            query.checkFilters();
            return query;
        });
    }

    private String meaning(String name) {
        return Optional.ofNullable(aliases.get(SafeNames.fold(name))).orElseGet(() -> workspace.fill(name));
    }

    private StructType columns(Dataset<Row> rows) {
        SafeNames names = new SafeNames(List.of());
        for (StructField field : rows.schema().fields()) {
            if (!names.claim(field.name()).equals(field.name())) {
                throw new VarveException(
                                ErrorCode.INVALID_SQL,
                                "\"" + field.name() + "\" cannot name a column, or names two",
                                "give it a name of its own with AS, of letters, digits and _")
                        .at(place);
            }
            if (!SparkTypes.isStorable(field.dataType())) {
                throw new VarveException(
                                ErrorCode.WRONG_TYPE,
                                field.name() + " is " + field.dataType().sql() + ", which a table cannot hold",
                                "cast it")
                        .at(place);
            }
        }
        return SparkTypes.withCommentsOnly(rows.schema());
    }
}
