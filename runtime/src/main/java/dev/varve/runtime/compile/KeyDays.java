package dev.varve.runtime.compile;

import static org.apache.spark.sql.functions.bit_or;
import static org.apache.spark.sql.functions.call_function;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.greatest;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import dev.varve.api.spi.Days;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Sql;
import dev.varve.runtime.compile.measure.States;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import dev.varve.runtime.spark.Periods;
import dev.varve.runtime.vectorized.state.Merge;
import dev.varve.runtime.vectorized.state.Shape;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.StructType;

/**
 * Makes and searches the index of the days on which a source has each key of its lookups. A row of it has a key's hash,
 * a word's number, a bit for each of that word's 64 days, and the most days by which a row's event time lies after its
 * own day, and before it. Keys with one hash share their days, which only widens a refresh.
 */
public record KeyDays(Compilation context) {
    private static final String HASH = "k0";
    private static final String BITS = "s0";
    private static final String LAG = "s1";
    private static final String LEAD = "s2";
    private static final String SINCE = "since";
    private static final String THROUGH = "through";
    private static final String SIDE = "_varve_side";
    private static final List<Merge> MERGES = List.of(Merge.OR, Merge.MAX, Merge.MAX);
    private static final StructType INDEX = new StructType()
            .add(HASH, DataTypes.LongType)
            .add(StateColumns.POSITION, DataTypes.IntegerType)
            .add(BITS, DataTypes.LongType)
            .add(LAG, DataTypes.IntegerType)
            .add(LEAD, DataTypes.IntegerType);

    /** Stored parts of the index and the keys of some source days, as one part. */
    public Dataset<Row> index(List<StoredFile> stored, Days read) {
        Stream<Dataset<Row>> own = context.plan.all(Join.class).stream()
                .filter(node -> node.linking().isEmpty() || !context.keepsStatesByDevice())
                .map(node -> index(node, read));
        Dataset<Row> fresh = Stream.concat(own, ofTouches(read).stream())
                .reduce(Dataset::union)
                .orElseThrow();

        return stored.isEmpty()
                ? fresh
                : StateColumns.regroup(fresh.union(read(stored)), List.of(HASH, StateColumns.POSITION), MERGES, 0);
    }

    /** The devices of the touches that can serve conversions on these days, if touches are linked too. They hash as the conversions' do. */
    private Optional<Dataset<Row>> ofTouches(Days conversions) {
        Optional<AttributionNode> attribution = context.plan.find(AttributionNode.class);
        if (attribution.isEmpty()) {
            return Optional.empty();
        }
        Days read = attribution.get().lookback().touchesBefore(conversions);
        Compilation touches = context.inputs.touches().orElseThrow().apply(read);
        return touches.plan.links().map(links -> new KeyDays(touches).index(links, read));
    }

    private Dataset<Row> index(Join node, Days read) {
        Column day = context.plan.scan().time().isEmpty()
                ? lit(Days.UNDATED)
                : coalesce(Periods.day(context.time().column()), lit(Days.UNDATED));
        Bits bits = new Bits(day, Long.SIZE);
        Dataset<Row> rows = dependent(node, node.input().accept(new Compiler(context, read)));
        Column lag = node.asOf().isEmpty()
                ? lit(0)
                : coalesce(Periods.day(LookupCompiler.rowTime(context)).minus(day), lit(0));
        Column hash = hash(
                node,
                LookupCompiler.ownKeys(context, node, rows).stream()
                        .map(ExpressionAnalyzer.Typed::column)
                        .toList());
        List<States.State> states = List.of(
                bits.setWhen(lit(true)),
                new States.State(Merge.MAX, lag),
                new States.State(Merge.MAX, functions.negate(lag)));
        Folding folding = context.folding(rows, List.of(hash), bits.word(), states);
        return folding.merged(folding.partial());
    }

    /** A row that has a user of its own is the same person's whatever its device's link. */
    private Dataset<Row> dependent(Join node, Dataset<Row> rows) {
        return node.linking()
                .map(ids -> context.analyzer.condition(rows, new Sql(ids.hasUser(), node.place())))
                .map(hasUser -> rows.where(functions.not(hasUser)))
                .orElse(rows);
    }

    /** A stored part may lack the lead, which then may be any. */
    private Dataset<Row> read(List<StoredFile> index) {
        return ListedFiles.parquet(context.analyzer.session(), INDEX, index)
                .withColumn(LEAD, coalesce(col(LEAD), lit(Days.MAX)));
    }

    /** Equal for keys that the join takes for equal. A key of which that is not certain is left out. */
    private Column hash(Join node, List<Column> keys) {
        List<ExpressionAnalyzer.Typed> own =
                LookupCompiler.ownKeys(context, node, node.input().accept(new Compiler(context, Days.NONE)));
        List<Column> parts =
                new ArrayList<>(List.of(lit(context.plan.all(Join.class).indexOf(node))));
        for (int i = 0; i < keys.size(); i++) {
            DataType type = own.get(i).type();
            DataType theirs = context.prepared(node)
                    .schema()
                    .apply(LookupCompiler.KEY + i)
                    .dataType();
            if (type instanceof IntegralType && theirs instanceof IntegralType) {
                parts.add(keys.get(i).cast(DataTypes.LongType));
            } else if (type.equals(theirs) && Shape.equalByBytes(type)) {
                parts.add(keys.get(i));
            }
        }
        return xxhash64(parts.toArray(Column[]::new));
    }

    /** The keys whose rows differ between two parts of a prepared table, in the {@code used} columns. */
    public Dataset<Row> changedKeys(Join node, Dataset<Row> before, Dataset<Row> now, List<String> used) {
        Dataset<Row> both = LookupCompiler.matchable(
                node,
                before.select(Rows.columns(used))
                        .withColumn(SIDE, lit(-1))
                        .union(now.select(Rows.columns(used)).withColumn(SIDE, lit(1))));
        Column hash = hash(node, List.of(Rows.columns(LookupCompiler.keyNames(node, LookupCompiler.KEY))));
        if (node.hasEnds()) {
            return changedSpans(both, used, hash);
        }
        Column since = node.asOf().isEmpty() ? lit(Days.MIN) : Periods.day(col(LookupCompiler.FROM));
        return unbalanced(both, used)
                .select(hash.as(HASH), since.as(SINCE), lit(Days.MAX).as(THROUGH));
    }

    private static Dataset<Row> unbalanced(Dataset<Row> sides, List<String> columns) {
        Column[] compared = columns.stream()
                .map(name -> Rows.comparable(
                                Rows.column(name), sides.schema().apply(name).dataType())
                        .as(name))
                .toArray(Column[]::new);
        return sides.groupBy(compared).agg(sum(SIDE).as(SIDE)).where(col(SIDE).notEqual(0));
    }

    /** Takes each row as a beginning and an end. A key's values hold otherwise than they did only between those that just one side has. */
    private static Dataset<Row> changedSpans(Dataset<Row> both, List<String> used, Column hash) {
        Column time = col(LookupCompiler.FROM);
        Dataset<Row> ends = both.where(col(LookupCompiler.UNTIL).isNotNull())
                .withColumn(LookupCompiler.FROM, col(LookupCompiler.UNTIL))
                .withColumn(SIDE, functions.negate(col(SIDE)));
        List<String> bounds =
                used.stream().filter(name -> !name.equals(LookupCompiler.UNTIL)).toList();
        List<String> values = bounds.stream()
                .filter(name -> !name.equals(LookupCompiler.FROM))
                .toList();
        Column lastDay = Periods.day(time)
                .minus(when(time.equalTo(time.cast(DataTypes.DateType)), 1).otherwise(0));
        return unbalanced(both.union(ends), bounds)
                .groupBy(Rows.columns(values))
                .agg(
                        functions.min(Periods.day(time)).as("_varve_since"),
                        when(sum(SIDE).equalTo(0), functions.max(lastDay))
                                .otherwise(Days.MAX)
                                .as("_varve_through"))
                .select(
                        hash.as(HASH),
                        col("_varve_since").as(SINCE),
                        col("_varve_through").as(THROUGH));
    }

    /** The days that hold one of the {@link #changedKeys}, in a row whose time may lie within the change. It runs a job. */
    public Days daysOf(Dataset<Row> changedKeys, List<StoredFile> index) {
        Column skipped =
                col(SINCE).minus(col(LAG)).minus(col(StateColumns.POSITION).multiply(Long.SIZE));
        Column mask = when(skipped.geq(Long.SIZE), 0L)
                .otherwise(call_function("shiftleft", lit(-1L), greatest(skipped, lit(0))));
        Column beyond = col(StateColumns.POSITION)
                .multiply(Long.SIZE)
                .plus(Long.SIZE - 1)
                .minus(col(THROUGH))
                .minus(col(LEAD));
        mask = mask.bitwiseAND(when(beyond.geq(Long.SIZE), 0L)
                .otherwise(call_function("shiftrightunsigned", lit(-1L), greatest(beyond, lit(0)))));
        return Days.unionOf(read(index)
                .join(changedKeys, HASH)
                .groupBy(StateColumns.POSITION)
                .agg(bit_or(col(BITS).bitwiseAND(mask)))
                .collectAsList()
                .stream()
                .flatMap(word -> BitSet.valueOf(new long[] {word.getLong(1)}).stream()
                        .mapToObj(bit -> Days.of(word.getInt(0) * Long.SIZE + bit))));
    }
}
