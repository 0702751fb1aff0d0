package dev.varve.runtime.observe.source;

import com.google.common.base.Suppliers;
import com.google.common.collect.Lists;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Partitioning;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.EventTime;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.table.PartitionColumn;
import dev.varve.runtime.spark.Periods;
import dev.varve.runtime.spark.RunSession;
import dev.varve.runtime.spark.Statement;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** What a name reads. */
public final class Source implements Statement.Relation {
    public static final String SUFFIX = Statement.SUFFIX;

    /** Holds each row's file on its way through a view. */
    static final String PATHS = "_varve_paths";

    private static final List<String> USUAL_TIMES = List.of("shard_date", "shard_time", Plan.PERIOD);

    private final String name;
    private final Optional<TableVersion> table;
    private final TableLayout layout;
    private final Supplier<Dataset<Row>> rows;
    private final Supplier<Dataset<Row>> columns;
    private final Footprint unscanned;
    private final List<String> warnings;
    private ViewDependencies beneath = ViewDependencies.NOTHING;
    private Optional<Lens> lens = Optional.empty();
    private Days awaited = Days.NONE;
    private Map<String, Pin> revision = Map.of();

    /** Makes a view's rows of some of its table's, if asked with Spark's {@code _metadata.file_path}. */
    interface Lens {
        Dataset<Row> over(Dataset<Row> rows, boolean withPaths);
    }

    private Source(
            String name,
            Optional<TableVersion> table,
            TableLayout layout,
            Supplier<Dataset<Row>> rows,
            Optional<Supplier<Dataset<Row>>> columns,
            Footprint unscanned,
            List<String> warnings) {
        this.name = name;
        this.table = table;
        this.layout = layout;
        this.rows = Suppliers.memoize(() -> new PartitionColumn(layout).withPseudoColumns(rows.get()));
        this.columns = columns.<Supplier<Dataset<Row>>>map(
                        empty -> Suppliers.memoize(() -> new PartitionColumn(layout).withPseudoColumns(empty.get())))
                .orElse(this.rows);
        this.unscanned = unscanned;
        this.warnings = warnings;
    }

    /** A whole Delta table, whose changes can be followed. */
    static Source of(RunSession session, String name, TableVersion table) {
        return new Source(
                name,
                Optional.of(table),
                Layouts.of(table),
                () -> DeltaTables.read(session.spark(), table, table.files()),
                Optional.of(() -> DeltaTables.read(session.spark(), table, List.of())),
                Footprint.NONE,
                List.of());
    }

    /** Rows that are read whole on every run. */
    static Source of(String name, Dataset<Row> rows, TableLayout layout, Footprint unscanned, List<String> warnings) {
        return new Source(name, Optional.empty(), layout, () -> rows, Optional.empty(), unscanned, warnings);
    }

    /** A table that the job has yet to bring up to date, with the columns that it will have. */
    static Source promised(String name, Optional<TableVersion> table, Dataset<Row> rows, TableLayout layout) {
        return new Source(name, table, layout, () -> rows, Optional.empty(), Footprint.NONE, List.of());
    }

    /** A view that is read whole. */
    static Source ofView(Source rows, ViewDependencies beneath) {
        rows.beneath = beneath;
        return rows;
    }

    /** A view whose changes are those of the one table beneath it. */
    static Source following(String name, Source table, TableLayout layout, ViewDependencies beneath, Lens lens) {
        Source view = new Source(
                name,
                table.table,
                layout,
                () -> lens.over(table.rows(), false),
                Optional.of(() -> lens.over(table.columns(), false)),
                Footprint.NONE,
                List.of());
        view.beneath = beneath;
        view.lens = Optional.of(lens);
        return view;
    }

    /** This source with other rows of the same columns. */
    Source having(Dataset<Row> others) {
        return promised(name, table, others, layout).awaiting(awaited);
    }

    /** This source, which expects more rows on these days. */
    Source awaiting(Days days) {
        awaited = days;
        return this;
    }

    /** This temporary view, with what stands for its version if anything does. */
    Source revised(Map<String, Pin> stated) {
        revision = stated;
        return this;
    }

    /** Whether a later run can tell that its rows are still the same. */
    public boolean hasVersion() {
        return table.isPresent() || !revision.isEmpty();
    }

    /** Nothing, unless it is a view. */
    public ViewDependencies beneath() {
        return beneath;
    }

    /** Whether its rows are a view's of those in its {@link #table}'s files, of which their statistics then say nothing. */
    public boolean isView() {
        return !beneath.views().isEmpty();
    }

    @Override
    public String name() {
        return name;
    }

    /** Its pinned version, if it is a whole Delta table. */
    public Optional<TableVersion> table() {
        return table;
    }

    public TableLayout layout() {
        return layout;
    }

    public List<String> warnings() {
        return warnings;
    }

    public Optional<Checkpoint> checkpoint() {
        return table.flatMap(Checkpoints::of);
    }

    public InputFacts facts(Upstream upstream) {
        if (lens.isPresent()) {
            InputFacts below = beneath.sources().get(0).facts(upstream);
            return beneath.facts(name, below, upstream.change(name).or(below::coming));
        }
        return new InputFacts(name, table.map(Checkpoints::pin), checkpoint(), layout, upstream.change(name))
                .awaiting(awaited)
                .over(beneath.sources().stream()
                        .map(leaf -> leaf.facts(upstream))
                        .toList())
                .revised(revision);
    }

    /** All its rows, with the {@link #hidden} columns too. */
    @Override
    public Dataset<Row> rows() {
        return rows.get();
    }

    /** A Dataset with the columns of {@link #rows}, and with the rows too unless it is a whole Delta table. */
    public Dataset<Row> columns() {
        return columns.get();
    }

    /** Some of a Delta table's files, as {@link #rows} has them. */
    public Dataset<Row> read(List<DataFile> files, UnaryOperator<StructType> narrow) {
        if (lens.isPresent()) {
            return throughLens(files, false);
        }
        return new PartitionColumn(layout)
                .withPseudoColumns(DeltaTables.read(columns().sparkSession(), table.orElseThrow(), files, narrow));
    }

    /** The same, of which {@code _metadata.file_path} can be asked. */
    public Dataset<Row> readWithPaths(List<DataFile> files) {
        return lens.isPresent() ? throughLens(files, true) : read(files, UnaryOperator.identity());
    }

    private Dataset<Row> throughLens(List<DataFile> files, boolean withPaths) {
        return new PartitionColumn(layout)
                .withPseudoColumns(lens.orElseThrow()
                        .over(beneath.sources().get(0).read(files, UnaryOperator.identity()), withPaths));
    }

    /** Some files of any version of a Delta table, as {@link #rows} has them. */
    public Dataset<Row> readFrom(TableVersion version, List<DataFile> files) {
        return new PartitionColumn(Layouts.of(version))
                .withPseudoColumns(DeltaTables.read(columns().sparkSession(), version, files));
    }

    /** The rows of which a condition is true, from just the files with some ids if those are given. */
    public Source narrowed(Optional<Set<String>> ids, Column condition) {
        Dataset<Row> some = table.isEmpty() || ids.isEmpty()
                ? rows()
                : readFrom(
                        table.get(),
                        table.get().files().stream()
                                .filter(file -> ids.get().contains(file.id()))
                                .toList());
        return new Source(name, table, layout, () -> some.where(condition), Optional.empty(), unscanned, warnings)
                .awaiting(awaited);
    }

    /** The column that would date a table with these columns and no partitions. */
    public static Optional<String> usualTime(StructType columns) {
        return USUAL_TIMES.stream()
                .filter(name -> columns.getFieldIndex(name).isDefined()
                        && Periods.isTime(columns.apply(name).dataType()))
                .findFirst();
    }

    /** The columns that can be named, and that {@code *} leaves out. Ingestion time is kept nowhere else, so it shows. */
    @Override
    public List<String> hidden() {
        Optional<String> added =
                layout.addedColumn().filter(column -> layout.partitioning().kind() != Partitioning.Kind.INGESTION);
        return Stream.of(columns().columns())
                .filter(column -> column.equals(SUFFIX)
                        || column.equals(PATHS)
                        || PartitionColumn.PSEUDO_COLUMNS.contains(column)
                        || added.equals(Optional.of(column)))
                .toList();
    }

    public Dataset<Row> visible(Dataset<Row> rows) {
        return Rows.without(rows, hidden());
    }

    /** The column that dates rows when a recipe names none. */
    public Optional<String> time() {
        List<String> marked =
                Structs.names(columns().schema(), field -> field.metadata().contains(TableLabels.TIME));
        return Stream.of(List.of(layout.partitioning().column()), layout.partitionColumns(), marked, USUAL_TIMES)
                .flatMap(List::stream)
                .filter(column -> Stream.of(columns().schema().fields())
                        .anyMatch(field -> field.name().equals(column) && Periods.isTime(field.dataType())))
                .findFirst();
    }

    /** The column that says which shard a row came in, if it has one. A migration may give it any name. */
    public Optional<String> shardColumn() {
        Optional<String> usual = usualTime(columns().schema()).filter(name -> !name.equals(Plan.PERIOD));
        if (usual.isPresent() || !checkpoint().map(Checkpoint::kind).equals(Optional.of(Checkpoint.MIGRATE))) {
            return usual;
        }
        // Whatever its layout, a migration puts that column after the shards' own, and before the origin.
        return Lists.reverse(List.of(Layouts.ownColumns(table().orElseThrow()).fields())).stream()
                .filter(field -> Periods.isTime(field.dataType()))
                .map(StructField::name)
                .findFirst();
    }

    /** The order of its rows, if the table says so. */
    public Optional<EventTime> order() {
        return TableLabels.eventTime(columns().schema());
    }

    /** The column of the timestamp at which a row happened, if the table has one. */
    public Optional<String> eventTime() {
        return order().flatMap(EventTime::timestampColumn);
    }

    /** What the scans of a plan cannot show: text files, which Varve reads itself, and shards that were never opened. */
    public Footprint unscanned() {
        return unscanned;
    }

    /** The files that a Dataset over this source would open. */
    public Footprint footprintOf(Dataset<Row> rows) {
        return Footprint.of(rows).plus(unscanned);
    }
}
