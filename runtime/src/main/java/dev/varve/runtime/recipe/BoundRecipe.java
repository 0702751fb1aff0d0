package dev.varve.runtime.recipe;

import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.PivotNode;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Scan;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.Inheritance;
import dev.varve.planner.lowering.Lowering;
import dev.varve.planner.lowering.Timing;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.compile.RowCompiler;
import dev.varve.runtime.ingest.MissingColumns;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Footprint;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Periods;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.apache.spark.sql.types.TimestampType;

/** A recipe with its sources: lowered, and with the SQL that reads them checked. */
final class BoundRecipe {
    final Source source;
    /** The lookups' tables. */
    final List<Source> others;

    final Plan plan;
    final ExpressionAnalyzer analyzer;
    final Optional<ExpressionAnalyzer.Typed> time;

    private final Workspace workspace;
    private final Recipe<?> recipe;
    private final Map<Join, Dataset<Row>> lookups = new LinkedHashMap<>();
    private final NestedFields fields;
    private final String inputs;
    private final Set<DataFile> opened = new HashSet<>();
    private boolean lookupsAreSound;

    /** With {@code timeAs}, a derived table gets each row's time in a column of that name, and keeps no other unasked. */
    BoundRecipe(Workspace workspace, Recipe<?> recipe, Place place, Upstream upstream, Optional<String> timeAs) {
        this.workspace = workspace;
        this.recipe = recipe;
        Function<String, Source> open =
                name -> Sources.expect(workspace, workspace.fill(name), upstream, UnaryOperator.identity());
        this.source = Places.at(
                place.at(Keys.FROM), () -> open.apply(recipe.settings().get(Keys.FROM)));
        this.analyzer = workspace.analyzer(source.name());
        Optional<Sql> sql = recipe.settings()
                .find(Keys.TIME)
                .map(text -> new Sql(text, place.at(Keys.TIME)))
                .or(() -> source.time().map(column -> Sql.column(column, place.at(Keys.FROM))));
        this.time = sql.map(text -> analyzer.value(
                source.columns(),
                text,
                Periods::isTime,
                "a DATE or a TIMESTAMP",
                "convert it, as in to_date(day, 'yyyyMMdd') or timestamp_micros(ts)"));
        if (timeAs.isPresent() && time.isEmpty()) {
            throw new VarveException(
                            ErrorCode.INVALID_JOB,
                            source.name() + " has no date column to make a table for each day by",
                            "add time, with the column or SQL that dates a row")
                    .at(place.at(Keys.TIME));
        }
        List<String> kept = timeAs.isPresent()
                ? List.of()
                : Stream.concat(source.layout().inherited().ownColumns().stream(), source.time().stream())
                        .distinct()
                        .toList();
        ZoneId zone =
                time.filter(typed -> typed.type() instanceof TimestampType).isPresent()
                        ? workspace.zone()
                        : ZoneOffset.UTC;
        this.plan = Lowering.lower(
                recipe,
                place,
                new Timing(sql, zone, workspace.job().get(Keys.WEEK_START)),
                new Inheritance(kept, source.hidden(), timeAs));
        if (plan.calendar().filter(calendar -> calendar.grain() == Grain.HOUR).isPresent()
                && time.orElseThrow().type() instanceof DateType) {
            throw new VarveException(
                            ErrorCode.WRONG_TYPE,
                            "hours cannot be taken from " + sql.orElseThrow() + ", which is a DATE",
                            "give a TIMESTAMP as time")
                    .at(place.at(Keys.PER));
        }
        this.others = new ArrayList<>();
        for (Join join : plan.all(Join.class)) {
            Source table = Places.at(join.place().at(Keys.FROM), () -> open.apply(join.table()));
            others.add(table);
            lookups.put(join, RowCompiler.prepare(join, analyzer.over(table.name()), table.rows(), table.hidden()));
        }
        // SQL above a pivot may name columns that are yet to be discovered.
        Dataset<Row> checked = dry(Past.NONE)
                .compile(discoversColumns() ? plan.find(PivotNode.class).orElseThrow() : plan.root());
        this.fields = NestedFields.of(plan, analyzer);
        this.inputs = fingerprintInputs(checked.schema());
    }

    Compilation dry(Past past) {
        return Compilation.dry(plan, analyzer, inputs(days -> source.columns()), past);
    }

    /** A dry compilation over the source as it stands, whose scans have only the nested fields that a run reads. */
    Compilation dryAsRead(Past past) {
        return source.table().isEmpty()
                ? dry(past)
                : Compilation.dry(plan, analyzer, inputs(days -> read(List.of())), past);
    }

    /** Changes when the time does, or the type of a column that the recipe reads. */
    String inputs() {
        return inputs;
    }

    /** Whether the same sources give the same rows. */
    boolean isRepeatable() {
        return !analyzer.callsUdf() || recipe.settings().states(Keys.REVISION);
    }

    /** Whether every run needs all history, and changes can be told apart by day. */
    boolean storesPartials() {
        return plan.needsAllHistory() && source.table().isPresent() && time.isPresent();
    }

    boolean discoversColumns() {
        return plan.find(PivotNode.class).filter(PivotNode::discovers).isPresent();
    }

    /** The layout of a result that states none. */
    TableLayout usualLayout() {
        return plan.find(Select.class).isPresent() ? source.layout().inherited() : TableLayout.NONE;
    }

    private String fingerprintInputs(StructType result) {
        Set<String> used = fields.paths().stream().map(BoundRecipe::root).collect(Collectors.toSet());
        return Fingerprint.of(Stream.of(
                        plan.scan().time().stream(),
                        Stream.of(source.columns().schema().fields())
                                .filter(field -> used.contains(root(SafeNames.fold(field.name()))))
                                .map(field -> field.name() + " "
                                        + field.dataType().catalogString() + " " + DeltaTables.physicalName(field))
                                .sorted(),
                        lookups.values().stream().map(table -> table.schema().catalogString()),
                        plan.find(Select.class).map(select -> result.catalogString()).stream())
                .flatMap(part -> part));
    }

    private static String root(String path) {
        return path.replaceFirst("\\..*", "");
    }

    DayIndex index(DayIndex known) {
        return known.updated(source, plan.scan(), time, workspace.zone());
    }

    /** A compilation of a result without periods, over all the source's rows. */
    Compilation whole() {
        checkLookups();
        Dataset<Row> rows = source.table().map(table -> read(table.files())).orElseGet(source::rows);
        return new Compilation(
                plan,
                analyzer,
                inputs(days -> rows),
                Days.ALL,
                Horizons.unbounded(Days.NONE, workspace.today()),
                Days.ALL,
                Past.NONE);
    }

    Compilation compilation(DayIndex index, Horizon horizon, Days wanted, Past past) {
        if (plan.isDense()) {
            horizon.checkLength(plan.calendar().orElseThrow(), source.name());
        }
        checkLookups();
        opened.clear();
        return new Compilation(
                plan,
                analyzer,
                inputs(days -> rows(index, days)),
                index.days(),
                index.refine(horizon, plan),
                wanted,
                past);
    }

    private void checkLookups() {
        if (!lookupsAreSound) {
            lookups.forEach(RowCompiler::refuseDuplicates);
        }
        lookupsAreSound = true;
    }

    private Compilation.Inputs inputs(Function<Days, Dataset<Row>> rows) {
        return new Compilation.Inputs(rows, lookups);
    }

    private Dataset<Row> rows(DayIndex index, Days days) {
        if (source.table().isEmpty() || days.isEmpty()) {
            return source.columns();
        }
        List<DataFile> files = index.select(source.table().get(), days);
        opened.addAll(files);
        return read(files);
    }

    private Dataset<Row> read(List<DataFile> files) {
        boolean narrows = plan.find(Flatten.class).isPresent()
                && plan.find(Select.class).flatMap(Select::allBut).isEmpty();
        return source.read(files, narrows ? fields::narrow : UnaryOperator.identity());
    }

    /** The size of the source files that the last compilation reads. */
    long bytesOpened() {
        return footprint(List.copyOf(opened)).bytes();
    }

    /** What is opened of some files of a Delta source, or of any other source, once the filter has ruled out what it can. */
    Footprint footprint(List<DataFile> files) {
        Node rowwise = plan.nodes().stream()
                .filter(node -> node instanceof Scan
                        || node instanceof Flatten
                        || node instanceof Join
                        || node.equals(sourceFilter().orElse(null)))
                .findFirst()
                .orElseThrow();
        if (source.table().isPresent() && rowwise instanceof Scan) {
            TableVersion table = source.table().get();
            return Footprint.of(
                    files.stream().map(file -> file.in(table.location())).toList(), table.storedFiles());
        }
        Dataset<Row> rows = source.table().isPresent() ? read(files) : source.rows();
        return others.stream()
                .map(Source::unscanned)
                .reduce(
                        source.footprintOf(Compilation.dry(plan, analyzer, inputs(days -> rows), Past.NONE)
                                .compile(rowwise)),
                        Footprint::plus);
    }

    private Optional<Filter> sourceFilter() {
        return plan.find(Filter.class).filter(filter -> recipe.settings().states(Keys.WHERE));
    }

    /** Warns of the rows that are left out, and of whatever else in the sources may surprise. */
    void warn(DayIndex index, Horizon horizon, Consumer<String> warnings) {
        Stream.concat(Stream.of(source), others.stream())
                .forEach(one -> one.warnings().forEach(warnings));
        source.table()
                .ifPresent(table ->
                        MissingColumns.warn(workspace.storage(), source.name(), table, fields.named(), warnings));
        warnOfRepeatedValues(warnings);
        if (plan.calendar().isEmpty()) {
            return;
        }
        if (index.undated() > 0) {
            warnings.accept(
                    "left out " + Words.count(index.undated(), "row") + " of " + source.name() + " with a NULL time");
        }
        Days future = index.days().minus(Days.ALL.upTo(workspace.today()));
        if (!future.isEmpty()) {
            long rows = rows(index, future)
                    .where(Periods.within(time.orElseThrow().column(), future))
                    .count();
            warnings.accept(source.name() + " has " + Words.count(rows, "row") + " dated after today (" + future + ")"
                    + (future.first() > horizon.asOf() ? ", which the result leaves out" : ""));
        }
        if (time.orElseThrow().type() instanceof TimestampNTZType
                && !workspace.zone().equals(ZoneOffset.UTC)) {
            warnings.accept(plan.scan().time().orElseThrow() + " has no zone, so it is not shifted to "
                    + workspace.zone() + "; if it is in UTC, as BigQuery's are, make it a timestamp in types");
        }
    }

    /** After flattening, a value from outside the last array is on every one of its elements' rows. */
    private void warnOfRepeatedValues(Consumer<String> warnings) {
        List<String> elements = plan.all(Flatten.class).stream()
                .map(flatten -> SafeNames.fold(flatten.element().name()))
                .toList();
        if (elements.isEmpty()) {
            return;
        }
        String last = elements.get(elements.size() - 1);
        Set<String> parents = Stream.concat(
                        Stream.of(source.columns().columns()).map(SafeNames::fold), elements.stream())
                .filter(name -> !name.equals(last))
                .collect(Collectors.toSet());
        plan.sourceMetrics().stream()
                .filter(metric -> metric.function() == Aggregation.SUM || metric.function() == Aggregation.AVG)
                .forEach(metric -> {
                    Set<String> used = analyzer.fieldsOf(metric.argument().orElseThrow());
                    if (!used.isEmpty() && used.stream().map(BoundRecipe::root).allMatch(parents::contains)) {
                        warnings.accept(
                                metric.name() + " takes " + metric.argument().get() + " once for each element of "
                                        + last
                                        + ", as it is a column of the parent row; measure it in a recipe that does not flatten");
                    }
                });
    }
}
