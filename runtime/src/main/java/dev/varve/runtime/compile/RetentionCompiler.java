package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.when;

import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Days;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Presence;
import dev.varve.planner.algebra.RetentionNode;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Frame;
import dev.varve.runtime.kernel.Merge;
import dev.varve.runtime.kernel.Shape;
import dev.varve.runtime.measure.States;
import dev.varve.runtime.walk.Cohorts;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** Compiles cohort cells: one scan makes each entity's bit sets, and no join is needed to follow it. */
final class RetentionCompiler implements Grouping {
    /** The states of a cell that come before its riders: size and retained. */
    private static final int COUNTERS = 2;

    private final Compilation context;
    private final RetentionNode node;
    private final States riders;
    private final List<States.Finish> finishes;
    private final Bits bits;
    private final Folding folding;

    RetentionCompiler(Compilation context, RetentionNode node) {
        this.context = context;
        this.node = node;
        Presence presence = node.input();

        Dataset<Row> input = context.input(presence);
        Function<Presence.Track, Column> holds = track -> track.condition()
                .map(sql -> context.analyzer.condition(input, sql))
                .orElse(lit(true));
        this.riders = context.states(input, holds.apply(node.returns()));
        this.finishes = node.metrics().stream().map(riders::add).toList();
        int keys = node.keys().size();

        boolean byPeriod = !finishes.isEmpty() || (keys > 0 && node.entry() == Entry.RECURRING);
        this.bits = new Bits(context.period(presence.calendar()), byPeriod ? 1 : Long.SIZE);
        Column starts = holds.apply(node.start());
        List<States.State> states = Cells.join(
                presence.tracks().stream().map(holds).map(bits::setWhen).toList(),
                keys == 0 ? List.of() : List.of(new States.State(Merge.MIN, when(starts, context.ordinal()))),
                riders.states());
        this.folding = new Folding(
                context.stages,
                input,
                List.of(context.analyzer.key(input, node.start().entity()).column()),
                Cells.join(
                        context.keys(input, node.keys()).stream()
                                .map(key -> when(starts, key))
                                .toList(),
                        riders.distinct()),
                bits.word(),
                states);
    }

    @Override
    public Folding folding() {
        return folding;
    }

    @Override
    public Dataset<Row> finish(Dataset<Row> partials) {
        Presence presence = node.input();
        Calendar calendar = presence.calendar();
        int keys = node.keys().size();
        int distinct = riders.distinct().size();
        Shape shape = folding.shape();
        Days wanted = context.wantedPeriods(calendar);
        int maxAge = node.maxAge().orElse(Integer.MAX_VALUE);
        Cohorts cohorts = new Cohorts(
                shape,
                keys,
                presence.indexOf(node.start()),
                presence.indexOf(node.returns()),
                presence.tracks().size(),
                riders.states().size(),
                bits.width(),
                node.entry(),
                node.counting(),
                maxAge,
                context.horizon.firstPeriod(calendar),
                wanted.isEmpty() || !node.cumulative().isEmpty()
                        ? context.horizon.firstPeriod(calendar)
                        : wanted.first(),
                context.horizon.lastPeriod(calendar));
        List<String> groups = Cells.keys(keys + 1);
        List<Merge> merges = Cells.join(Collections.nCopies(COUNTERS, Merge.SUM), riders.merges());
        List<String> stateNames = Cells.states(merges.size());
        StructType followed = Cells.schema(
                Cells.join(
                        groups,
                        List.of(Cells.POSITION),
                        stateNames.subList(0, COUNTERS),
                        Cells.distinct(distinct),
                        stateNames.subList(COUNTERS, merges.size())),
                Cells.join(
                        shape.types(1, 1 + keys),
                        List.of(DataTypes.IntegerType, DataTypes.IntegerType, DataTypes.LongType, DataTypes.LongType),
                        shape.types(1 + keys, shape.position()),
                        shape.types(
                                shape.schema().size() - riders.states().size(),
                                shape.schema().size())));
        Dataset<Row> entities = context.stages.dataset(folding.groups(partials).walk("Cohorts", followed, cohorts));
        List<Metric> counted = node.metrics().stream()
                .filter(metric -> metric.function() == Aggregation.COUNT_DISTINCT)
                .toList();
        for (int i = 0; i < counted.size(); i++) {
            entities = node.cumulative().contains(counted.get(i).name())
                    ? firstSightings(entities, groups, "d" + i)
                    : entities;
        }
        Dataset<Row> cells = Cells.regroup(entities, Cells.join(groups, List.of(Cells.POSITION)), merges, distinct);

        Windows windows = new Windows(context, calendar, groups, cells.schema());
        List<Column> columns = cellColumns(windows);
        for (int i = 0; i < finishes.size(); i++) {
            String name = node.metrics().get(i).name();
            Frame ages = node.cumulative().contains(name) ? new Frame.AllTime() : Frame.OWN_PERIOD;
            columns.add(finishes.get(i)
                    .apply(new States.Merged(
                            state -> windows.over(
                                    "s" + (COUNTERS + state), riders.merges().get(state), ages),
                            index -> windows.over("d" + index, Merge.SUM, ages)))
                    .as(name));
        }
        return Cells.select(windows.run(cells, maxAge), columns);
    }

    private List<Column> cellColumns(Windows windows) {
        Calendar calendar = node.input().calendar();
        Column cohort = col("k" + node.keys().size());
        Column period = col(Cells.POSITION);
        Column size = windows.over("s0", Merge.SUM, new Frame.AllTime());
        Column retained = coalesce(
                windows.over(
                        "s1", Merge.SUM, node.counting() == Counting.EXACT ? Frame.OWN_PERIOD : new Frame.AllTime()),
                lit(0L));
        return Cells.join(
                List.of(context.start(calendar, cohort).as(Plan.COHORT)),
                Compilation.named(node.keys(), 0),
                List.of(
                        period.minus(cohort).as(Plan.AGE),
                        context.start(calendar, period).as(Plan.PERIOD),
                        size.as(Plan.SIZE),
                        retained.as(Plan.RETAINED),
                        retained.divide(size).as(Plan.RATE),
                        windows.isClosed().as(Plan.COMPLETE)));
    }

    /** Keeps each distinct value only in the first of its cohort's periods that has it, so that counts add up over ages. */
    private static Dataset<Row> firstSightings(Dataset<Row> cells, List<String> cohort, String value) {
        Column first = min(col(Cells.POSITION))
                .over(org.apache.spark.sql.expressions.Window.partitionBy(
                        Rows.columns(Cells.join(cohort, List.of(value)))));
        return cells.withColumn(value, when(col(Cells.POSITION).equalTo(first), col(value)));
    }
}
