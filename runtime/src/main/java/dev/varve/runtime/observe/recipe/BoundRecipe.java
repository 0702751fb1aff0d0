package dev.varve.runtime.observe.recipe;

import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Place;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.PersonUses;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.DailyRows;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.Inheritance;
import dev.varve.planner.lowering.Lowering;
import dev.varve.planner.lowering.ParentValues;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.lowering.RowOrder;
import dev.varve.planner.lowering.Timing;
import dev.varve.planner.lowering.Zoneless;
import dev.varve.planner.refresh.Horizons;
import dev.varve.planner.refresh.RecipeObserver;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.PriorState;
import dev.varve.runtime.observe.source.FileDays;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import dev.varve.runtime.spark.Periods;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.util.LongAccumulator;

/** A recipe with its sources: lowered, and with the SQL that reads them checked. */
public final class BoundRecipe {
    final Source source;
    /** The table of identities, and then those of the lookups. */
    public final List<LookupTable> lookups = new ArrayList<>();

    /** An attribution's touches. */
    final Optional<BoundRecipe> touches;

    public final Plan plan;
    public final ExpressionAnalyzer analyzer;
    final Optional<ExpressionAnalyzer.Typed> time;

    final Optional<BoundIds> ids;
    final NestedFields fields;
    public final LongAccumulator withoutEntity;
    public final RecipeFootprints footprints;
    final InputColumns inputColumns;

    /** No rows, with the result's columns, or with those beneath a pivot that has yet to discover its own. */
    final Dataset<Row> checked;

    private final RunContext run;
    private final Recipe<?> recipe;

    /** With {@code timeAs}, a derived table gets each row's time in a column of that name, and keeps no other unasked. */
    BoundRecipe(Sources sources, Recipe<?> recipe, Place place, Upstream upstream, Optional<String> timeAs) {
        this.run = sources.run();
        this.recipe = recipe;
        Function<String, Source> open = name -> sources.expect(run.fill(name), upstream, UnaryOperator.identity());
        this.source = place.at(Keys.FROM)
                .within(() -> timeAs.isEmpty()
                        ? sources.follow(run.fill(recipe.settings().get(Keys.FROM)), upstream)
                        : open.apply(recipe.settings().get(Keys.FROM)));
        this.analyzer = sources.catalog().session().analyzer(source.name());
        this.withoutEntity = analyzer.session().sparkContext().longAccumulator();
        Optional<Sql> sql = RowOrder.time(recipe, place, source.time(), source.order());
        this.time = sql.map(this::checkedTime);
        if (timeAs.isPresent() && time.isEmpty()) {
            throw ErrorCode.INVALID_JOB
                    .failure(
                            source.name() + " has no date column to make a table for each day by",
                            "add time, with the column or SQL that dates a row")
                    .at(place.at(Keys.TIME));
        }
        List<String> kept = timeAs.isPresent()
                ? List.of()
                : Stream.concat(source.layout().inherited().ownColumns().stream(), source.time().stream())
                        .distinct()
                        .toList();
        ZoneId zone = isZoned() ? run.zone() : ZoneOffset.UTC;
        List<Sql> terms =
                source.order().map(order -> order.sql(place.at(Keys.FROM))).orElse(List.of());
        Timing timing = new Timing(
                sql,
                terms,
                new SourceTimes(source).unstatedOrder(),
                zone,
                run.job().get(Keys.WEEK_START),
                recipe.settings().get(Keys.LOOKUP).stream()
                        .map(lookup -> lookup.settings().get(Keys.FROM))
                        .filter(name -> sources.isHistory(run.fill(name)))
                        .collect(Collectors.toSet()));
        this.plan = Lowering.lower(
                recipe,
                place,
                timing,
                new Inheritance(kept, source.hidden(), timeAs),
                BoundIds.named(sources, recipe, place, source, upstream));
        this.ids = BoundIds.of(recipe, place, plan);
        if (plan.calendar().filter(calendar -> calendar.grain() == Grain.HOUR).isPresent()
                && time.orElseThrow().type() instanceof DateType) {
            throw ErrorCode.WRONG_TYPE
                    .failure(
                            "hours cannot be taken from " + sql.orElseThrow() + ", which is a DATE",
                            "give a TIMESTAMP as time")
                    .at(place.at(Keys.PER));
        }
        this.touches = Lowering.touchesOf(recipe)
                .map(rows -> new BoundRecipe(sources, rows, place.at(Keys.TOUCHES), upstream, Optional.empty()));
        for (Join join : plan.all(Join.class)) {
            Source table = join.place().at(Keys.FROM).within(() -> open.apply(join.table()));
            // The rows that it joins have the columns of the lookups before it.
            Supplier<Dataset<Row>> input =
                    () -> dry(this.source.columns(), List.of()).compile(join.input());
            lookups.add(new LookupTable(join, LookupTable.keyed(sources, join, table, analyzer, input), analyzer));
        }
        ids.ifPresent(
                both -> both.check(analyzer, dry(source.columns(), List.of()).compile(both.rows())));

        // SQL above a pivot may name columns that are yet to be discovered.
        this.checked = dry(source.columns(), List.of())
                .compile(plan.discoversColumns() ? plan.walk().orElseThrow() : plan.root());
        this.fields = NestedFields.of(plan, analyzer);
        this.inputColumns = new InputColumns(this, recipe.settings());
        this.footprints = new RecipeFootprints(this, recipe.settings());
        ParentValues.guard(plan, analyzer::fieldsOf, this::addedBy);
        if (timeAs.isPresent()
                || plan.calendar().isPresent()
                || RowOrder.isOfTouches(recipe)
                || recipe.settings().states(Keys.DISTINCT)) {
            time.ifPresent(typed -> guardZone(sql.orElseThrow(), typed));
        }
    }

    private List<String> addedBy(Join lookup) {
        return lookups.stream()
                .filter(table -> table.node.equals(lookup))
                .flatMap(table -> Stream.of(table.prepared.columns()))
                .toList();
    }

    private ExpressionAnalyzer.Typed checkedTime(Sql sql) {
        if (RowOrder.needsInstants(recipe)) {
            String fix =
                    "give a timestamp as time, as in timestamp_micros(ts); or leave it out, for the source's eventTime";
            return analyzer.value(source.columns(), sql, Periods::isInstant, "a timestamp", fix);
        }
        String fix = "convert it, as in to_date(day, 'yyyyMMdd') or timestamp_micros(ts)";
        return analyzer.value(source.columns(), sql, Periods::isTime, "a DATE or a TIMESTAMP", fix);
    }

    private void guardZone(Sql sql, ExpressionAnalyzer.Typed typed) {
        if (!run.zone().equals(ZoneOffset.UTC)) {
            new SourceTimes(source)
                    .zoneless(typed.type(), analyzer.fieldsOf(sql))
                    .ifPresent(column -> Zoneless.guard(sql, column, source.name(), run.zone()));
        }
    }

    boolean linksDevices() {
        return Linking.of(recipe).isPresent();
    }

    boolean keepsKeysOnce() {
        return RowOrder.keepsKeysOnce(recipe);
    }

    /** The layout of a result that states none. */
    TableLayout usualLayout() {
        return !plan.groupsRows()
                ? source.layout().inherited()
                : plan.sequence().filter(Node.Sequence::hasRowsOfEntities).isPresent()
                        ? TableLayout.partitioned(Partitioning.byTime(Plan.PERIOD, Grain.DAY), List.of(Plan.PERIOD))
                        : TableLayout.NONE;
    }

    /** Whether it takes the earliest of some rows, and its source has only their days to tell that by. */
    boolean ordersByDate() {
        return RowOrder.matters(recipe)
                && !recipe.settings().states(Keys.TIME)
                && (plan.scan().order().isEmpty() || source.order().isEmpty())
                && plan.scan().unstatedOrder().isEmpty()
                && time.filter(typed -> typed.type() instanceof DateType).isPresent();
    }

    RecipeObserver.Binding binding() {
        boolean callsUdf = analyzer.callsUdf()
                || touches.filter(rows -> rows.analyzer.callsUdf()).isPresent();
        boolean vouched = !callsUdf || recipe.settings().states(Keys.REVISION);
        return new RecipeObserver.Binding(
                plan,
                inputColumns.fingerprint(inputColumns::reads),
                inputColumns.fingerprint(column -> true),
                vouched,
                isZoned(),
                PersonUses.allowStatesByDevice(plan, analyzer::fieldsOf, analyzer::path),
                touches.map(rows -> rows.plan));
    }

    private boolean isZoned() {
        return time.filter(typed -> typed.type() instanceof TimestampType).isPresent();
    }

    /** The source, then the tables that are joined to it, then that of the touches. */
    List<Source> inputs() {
        return Stream.of(
                        Stream.of(source),
                        lookups.stream().map(table -> table.source),
                        touches.stream().map(rows -> rows.source))
                .flatMap(part -> part)
                .toList();
    }

    /** What is known of an attribution's touches where nothing is stored. */
    Optional<TouchState> indexTouches() {
        return touches.map(rows -> new TouchState(
                rows.index(DayIndex.EMPTY),
                plan.find(AttributionNode.class).orElseThrow().lookback()));
    }

    DayIndex index(DayIndex known) {
        return new FileDays(source, plan.scan(), time, run.zone()).index(known);
    }

    /** No rows, with the result's columns if a pivot's are these. */
    Dataset<Row> columns(List<PivotColumns.Given> names) {
        return names.isEmpty() && !plan.discoversColumns()
                ? checked
                : dry(source.columns(), names).compile(FoundValue.named(names));
    }

    /** A compilation that reads no data, over rows with the source's columns. */
    Compilation dry(Dataset<Row> rows, List<PivotColumns.Given> names) {
        Optional<Function<Days, Compilation>> touched =
                touches.map(own -> days -> own.dry(own.source.columns(), List.of()));
        return compilation(days -> rows, touched, Compilation.Scope.DRY, PriorState.named(names));
    }

    /** A compilation of some days from the source alone. */
    Compilation compilation(DayIndex index, Horizon horizon, Days wanted) {
        return compilation(
                index, Optional.empty(), horizon, wanted, plan.needs(wanted, horizon), PriorState.named(List.of()));
    }

    Compilation compilation(
            DayIndex index, Optional<TouchState> touched, Horizon horizon, Days wanted, Days read, PriorState prior) {
        if (plan.isDense()) {
            horizon.checkLength(plan.calendar().orElseThrow(), source.name());
        }
        return compilation(
                days -> rows(index, days),
                touched.map(state -> days -> touches.orElseThrow().compilation(state.index(), horizon, days)),
                new Compilation.Scope(index.days(), index.refine(horizon, plan.calendar()), wanted, read),
                prior);
    }

    /** A compilation of a result without periods, over all the source's rows. */
    Compilation whole() {
        Dataset<Row> rows = source.table().map(table -> read(table.files())).orElseGet(source::rows);
        Compilation.Scope scope =
                new Compilation.Scope(Days.ALL, Horizons.unbounded(Days.NONE, run.today()), Days.ALL, Days.ALL);
        return compilation(days -> rows, Optional.empty(), scope, PriorState.named(List.of()));
    }

    private Compilation compilation(
            Function<Days, Dataset<Row>> rows,
            Optional<Function<Days, Compilation>> touched,
            Compilation.Scope scope,
            PriorState prior) {
        Map<Join, Dataset<Row>> prepared =
                lookups.stream().collect(Collectors.toMap(table -> table.node, table -> table.prepared));
        Set<Join> unique = lookups.stream()
                .filter(LookupTable::hasEachKeyOnce)
                .map(table -> table.node)
                .collect(Collectors.toSet());
        return new Compilation(
                plan, analyzer, new Compilation.Inputs(rows, prepared, unique, withoutEntity, touched), scope, prior);
    }

    /** The source's rows on some days, and perhaps on others. */
    Dataset<Row> rows(DayIndex index, Days days) {
        return source.table().isEmpty() || days.isEmpty() ? source.columns() : read(files(index, days));
    }

    List<DataFile> files(DayIndex index, Days days) {
        Set<String> ids = index.on(days).ids();
        return source.table().stream()
                .flatMap(table -> table.files().stream())
                .filter(file -> ids.contains(file.id()))
                .toList();
    }

    /** What the source's log tells of the result's rows, when these days are read. */
    public Optional<DailyRows> dailyRows(DayIndex index, Days days) {
        List<DataFile> files = files(index, days);
        if (source.isView()
                || files.isEmpty()
                || files.stream().anyMatch(file -> file.rows().isEmpty())) {
            return Optional.empty();
        }
        Map<String, Days> daysOf = new HashMap<>();
        index.files().forEach(file -> daysOf.put(file.id(), file.days()));
        return DailyRows.of(
                plan,
                files.stream()
                        .map(file -> new DailyRows.File(
                                file.partition(),
                                Objects.requireNonNull(daysOf.get(file.id())),
                                file.rows().getAsLong(),
                                file.size()))
                        .toList());
    }

    /** With only the nested fields that the recipe reads. */
    Dataset<Row> read(List<DataFile> files) {
        return source.read(
                files,
                plan.find(Flatten.class).isPresent() && !plan.keepsAllColumns()
                        ? fields::narrow
                        : UnaryOperator.identity());
    }
}
