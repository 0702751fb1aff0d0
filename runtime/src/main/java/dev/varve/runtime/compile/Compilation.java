package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.unix_date;
import static org.apache.spark.sql.functions.unix_micros;

import com.google.common.base.Suppliers;
import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Aggregate;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Identify;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Periods;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.TimestampType;
import org.apache.spark.util.LongAccumulator;

/** One plan on its way to a Dataset: what its nodes need to know, and what they find out. */
public final class Compilation {
    /**
     * What a plan reads.
     *
     * @param source gives the source's rows on some days, and perhaps on others
     * @param lookups each join's table, as {@link RowCompiler#prepare} gives it
     */
    public record Inputs(Function<Days, Dataset<Row>> source, Map<Join, Dataset<Row>> lookups) {
        Dataset<Row> lookup(Join join) {
            return Objects.requireNonNull(lookups.get(join));
        }
    }

    final SparkSession spark;
    final Plan plan;
    final ExpressionAnalyzer analyzer;
    final Stages stages;
    final Inputs inputs;
    private final Supplier<Dataset<Row>> columns;
    final Days dated;
    final Horizon horizon;
    final Days wanted;
    final Past past;
    final boolean dry;
    final LongAccumulator withoutEntity;
    List<Past.Found> values = List.of();
    List<PivotColumns.Given> names = List.of();

    /**
     * A compilation of some days of the result.
     *
     * @param dated the days on which the source has rows
     */
    public Compilation(
            Plan plan,
            ExpressionAnalyzer analyzer,
            Inputs inputs,
            Days dated,
            Horizon horizon,
            Days wanted,
            Past past) {
        this(plan, analyzer, inputs, dated, horizon, wanted, past, false);
    }

    /** A compilation that reads no data and yields no rows: it checks all the SQL, and gives the columns and the Spark plans. */
    public static Compilation dry(Plan plan, ExpressionAnalyzer analyzer, Inputs inputs, Past past) {
        return new Compilation(plan, analyzer, inputs, Days.NONE, new Horizon(0, 0, 0), Days.ALL, past, true);
    }

    private Compilation(
            Plan plan,
            ExpressionAnalyzer analyzer,
            Inputs inputs,
            Days dated,
            Horizon horizon,
            Days wanted,
            Past past,
            boolean dry) {
        this.spark = analyzer.session();
        this.plan = plan;
        this.analyzer = analyzer;
        this.stages = new Stages(spark, dry);
        this.inputs = inputs;
        this.columns = Suppliers.memoize(() -> inputs.source().apply(Days.NONE));
        this.dated = dated;
        this.horizon = horizon;
        this.wanted = wanted;
        this.past = past;
        this.dry = dry;
        this.withoutEntity = spark.sparkContext().longAccumulator();
    }

    /** The wanted days of the result. Discovering pivot values runs a job, and so may a look for a {@link WiderChange}. */
    public Dataset<Row> compile() {
        return compile(plan.root());
    }

    /** The rows of one of the plan's nodes. */
    public Dataset<Row> compile(Node node) {
        // A fold says itself which days it reads.
        return node.accept(new Compiler(
                this, dry || plan.find(Node.Fold.class).isPresent() ? Days.NONE : needed(plan, horizon, wanted)));
    }

    /** The source days that the wanted days are computed from. */
    public static Days needed(Plan plan, Horizon horizon, Days wanted) {
        return plan.calendar().isEmpty()
                ? plan.needs(wanted)
                : plan.needs(wanted).intersect(Days.between(Days.UNDATED + 1, horizon.asOf()));
    }

    public Stages stages() {
        return stages;
    }

    /** Known once the result has been computed. */
    public long rowsWithoutEntity() {
        return withoutEntity.value();
    }

    public List<Past.Found> values() {
        return values;
    }

    public List<PivotColumns.Given> names() {
        return names;
    }

    /** A fold's input, for checking SQL against. */
    Dataset<Row> input(Node.Fold fold) {
        return fold.input().accept(new Compiler(this, Days.NONE));
    }

    /** The fold nearest the source reads the needed days, or what is stored of them. Any other reads all its input. */
    Dataset<Row> partials(Node.Fold fold, Dataset<Row> input, Folding folding) {
        if (fold instanceof Aggregate && plan.find(Identify.class).isEmpty()) {
            folding.perhapsFew();
        }
        return plan.find(Node.Fold.class).filter(fold::equals).isPresent()
                ? past.partials(
                        folding, days -> fold.input().accept(new Compiler(this, days)), needed(plan, horizon, wanted))
                : folding.partial(input);
    }

    ExpressionAnalyzer.Typed time() {
        return analyzer.value(columns.get(), plan.scan().time().orElseThrow());
    }

    /** Each source row's time as a number that orders like it. */
    Column ordinal() {
        ExpressionAnalyzer.Typed time = time();
        return time.type() instanceof DateType
                ? unix_date(time.column()).cast(DataTypes.LongType)
                : time.type() instanceof TimestampType
                        ? unix_micros(time.column())
                        : functions.timestamp_diff("MICROSECOND", lit(LocalDate.EPOCH.atStartOfDay()), time.column());
    }

    /** The wanted days, and those that stay as they are whatever happens. */
    Days settled() {
        return wanted.union(past.frozen());
    }

    /** The number of each source row's period. */
    Column period(Calendar calendar) {
        return Periods.number(calendar, time().column(), time().type());
    }

    /** A period's number as the result shows it. */
    Column start(Calendar calendar, Column period) {
        return Periods.start(calendar, period, time().type());
    }

    /** The periods of the wanted days, up to the as-of day. */
    Days wantedPeriods(Calendar calendar) {
        return horizon.isEmpty()
                ? Days.NONE
                : wanted.intersect(calendar.enclosing(Days.between(horizon.firstDay(), horizon.asOf())))
                        .stretch(calendar::firstPeriodOf, calendar::lastPeriodOf);
    }

    List<Column> keys(Dataset<Row> input, List<Field> keys) {
        return keys.stream().map(key -> analyzer.key(input, key.sql()).column()).toList();
    }

    /** The columns {@code k0}, {@code k1} and so on, from {@code first}, under the names of their fields. */
    static List<Column> named(List<Field> keys, int first) {
        return IntStream.range(0, keys.size())
                .mapToObj(i -> col("k" + (first + i)).as(keys.get(i).name()))
                .toList();
    }
}
