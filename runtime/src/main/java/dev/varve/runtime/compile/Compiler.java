package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.explode_outer;
import static org.apache.spark.sql.functions.udf;

import dev.varve.api.spi.Days;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Aggregate;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.FunnelNode;
import dev.varve.planner.algebra.Identify;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.LifecycleNode;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.PivotNode;
import dev.varve.planner.algebra.Presence;
import dev.varve.planner.algebra.Project;
import dev.varve.planner.algebra.RetentionNode;
import dev.varve.planner.algebra.Scan;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.SessionNode;
import dev.varve.planner.algebra.Top;
import dev.varve.planner.algebra.WindowNode;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import dev.varve.runtime.spark.Periods;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.util.LongAccumulator;

/**
 * Compiles nodes to Datasets. Below a fold, it compiles them for some days of the source.
 *
 * @param linked whether rows get their person, or are left for {@link PersonStates} to fold by user and device
 */
record Compiler(Compilation context, Days days, boolean linked) implements Node.Visitor<Dataset<Row>> {
    private static final String PLACE = "(place)";

    Compiler(Compilation context, Days days) {
        this(context, days, true);
    }

    @Override
    public Dataset<Row> scan(Scan node) {
        Dataset<Row> rows = context.inputs.source().apply(days);
        // Days without rows join the spans around them, which keeps the filter short.
        Days bridged = days.isEmpty()
                ? days
                : days.union(Days.between(days.first(), days.last()).minus(context.scope.dated()));
        return node.time().isEmpty() || days.covers(context.scope.dated())
                ? rows
                : rows.where(Periods.within(context.time().column(), bridged));
    }

    @Override
    public Dataset<Row> filter(Filter node) {
        Dataset<Row> rows = node.input().accept(this);
        return rows.where(context.analyzer.condition(rows, node.condition()));
    }

    @Override
    public Dataset<Row> project(Project node) {
        if (!linked && node.input() instanceof Join join && join.linking().isPresent()) {
            return PersonStates.unlinked(context, join, join.input().accept(this));
        }
        Dataset<Row> rows = node.input().accept(this);
        for (Field field : node.fields()) {
            rows = rows.withColumn(field.name(), context.analyzer.storable(rows, field.sql()));
        }
        return rows;
    }

    @Override
    public Dataset<Row> flatten(Flatten node) {
        Dataset<Row> rows = node.input().accept(this);
        String fix = "name an array; for a map, use map_entries";
        ExpressionAnalyzer.Typed array =
                context.analyzer.value(rows, node.element().sql(), ArrayType.class::isInstance, "an array", fix);
        return rows.withColumn(node.element().name(), explode_outer(array.column()));
    }

    @Override
    public Dataset<Row> join(Join node) {
        return LookupCompiler.join(context, node, node.input().accept(this));
    }

    @Override
    public Dataset<Row> select(Select node) {
        return RowCompiler.select(context, node, node.input().accept(this));
    }

    @Override
    public Dataset<Row> identify(Identify node) {
        Dataset<Row> rows = node.input().accept(this);
        Column identified = context.analyzer.key(rows, node.entity()).column().isNotNull();
        return rows.where(identified.or(udf(new CountAndDrop(context.inputs.withoutEntity()), DataTypes.BooleanType)
                .apply()));
    }

    private record CountAndDrop(LongAccumulator count) implements org.apache.spark.sql.api.java.UDF0<Boolean> {
        @Override
        public Boolean call() {
            count.add(1L);
            return false;
        }
    }

    @Override
    public Dataset<Row> aggregate(Aggregate node) {
        return context.grouped(node);
    }

    @Override
    public Dataset<Row> presence(Presence node) {
        throw new IllegalArgumentException("Presence has no rows of its own; the walk above it compiles it");
    }

    @Override
    public Dataset<Row> pivot(PivotNode node) {
        return context.grouped(node);
    }

    @Override
    public Dataset<Row> window(WindowNode node) {
        return context.grouped(node);
    }

    @Override
    public Dataset<Row> retention(RetentionNode node) {
        return node.needsRows()
                ? new RollingCompiler(context, node)
                        .compile(node.input().input().accept(this))
                : context.grouped(node);
    }

    @Override
    public Dataset<Row> lifecycle(LifecycleNode node) {
        return context.grouped(node);
    }

    @Override
    public Dataset<Row> sessions(SessionNode node) {
        return new SessionCompiler(context, node).compile(node.input().accept(this));
    }

    @Override
    public Dataset<Row> funnel(FunnelNode node) {
        return new FunnelCompiler(context, node).compile(node.input().accept(this));
    }

    @Override
    public Dataset<Row> attribution(AttributionNode node) {
        Days served = days.intersect(context.scope.dated());
        Compilation touches =
                context.inputs.touches().orElseThrow().apply(node.lookback().touchesBefore(served));
        return new AttributionCompiler(context, node, touches)
                .compile(node.input().accept(this));
    }

    @Override
    public Dataset<Row> top(Top node) {
        Dataset<Row> rows = node.input().accept(this);
        List<Column> order = new ArrayList<>(
                node.order().map(sql -> context.analyzer.order(rows, sql)).orElse(List.of()));
        node.ties().forEach(name -> order.add(Rows.column(name).asc_nulls_last()));
        if (!node.per().isEmpty()) {
            Column place = functions
                    .row_number()
                    .over(Window.partitionBy(Rows.columns(node.per())).orderBy(order.toArray(Column[]::new)));
            order.addAll(0, List.of(Rows.columns(node.per())));
            return rows.withColumn(PLACE, place)
                    .where(Rows.column(PLACE).leq(node.limit().orElseThrow()))
                    .drop(PLACE)
                    .orderBy(order.toArray(Column[]::new));
        }
        Dataset<Row> sorted = order.isEmpty() ? rows : rows.orderBy(order.toArray(Column[]::new));
        return node.limit().map(sorted::limit).orElse(sorted);
    }
}
