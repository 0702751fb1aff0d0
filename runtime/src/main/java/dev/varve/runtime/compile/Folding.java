package dev.varve.runtime.compile;

import static java.util.function.Predicate.not;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.hll_sketch_agg;

import dev.varve.api.spi.MoreLists;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.runtime.compile.measure.States;
import dev.varve.runtime.vectorized.fold.CountKernel;
import dev.varve.runtime.vectorized.fold.FoldKernel;
import dev.varve.runtime.vectorized.stage.Partials;
import dev.varve.runtime.vectorized.stage.ResidentBlocks;
import dev.varve.runtime.vectorized.stage.Stages;
import dev.varve.runtime.vectorized.state.Merge;
import dev.varve.runtime.vectorized.state.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;

/**
 * Groups rows and merges their states: in the kernel where keys and states suit it, and by Spark's own aggregate
 * otherwise. Partial results can be stored and united before the last merge.
 */
public final class Folding {

    /** From this size of the older source days that a period or a window spans, their states are stored. */
    public static final String STATES_SETTING = "spark.varve.states.minBytes";

    private final Stages stages;
    private final Dataset<Row> input;
    private final UnaryOperator<Dataset<Row>> unroll;
    private final List<Column> columns;
    private final Shape shape;
    private final boolean inKernel;
    private final FoldKernel kernel;

    /** Merged rows have columns named as {@link StateColumns} names them, with members as {@code m0}, {@code m1} and so on. */
    Folding(
            Stages stages,
            Dataset<Row> input,
            List<Column> keys,
            List<Column> members,
            Column position,
            List<States.State> states) {
        this(stages, input, UnaryOperator.identity(), keys, members, position, states);
    }

    /** {@code unroll} is applied to the input before the columns are. */
    Folding(
            Stages stages,
            Dataset<Row> input,
            UnaryOperator<Dataset<Row>> unroll,
            List<Column> keys,
            List<Column> members,
            Column position,
            List<States.State> states) {
        this.input = input;
        this.unroll = unroll;
        List<String> names = MoreLists.concat(
                StateColumns.keys(keys.size()),
                StateColumns.numbered("m", members.size()),
                List.of(StateColumns.POSITION),
                StateColumns.states(states.size()));
        List<Column> values = MoreLists.concat(
                keys,
                members,
                List.of(position),
                states.stream().map(States.State::input).toList());
        List<Merge> merges = states.stream().map(States.State::merge).toList();
        this.stages = stages;
        this.columns = IntStream.range(0, names.size())
                .mapToObj(i -> values.get(i).as(names.get(i)))
                .toList();
        List<DataType> types = StateColumns.types(
                StateColumns.select(unroll.apply(input), columns).schema().asNullable());
        int first = types.size() - merges.size();
        List<DataType> stored = StateColumns.storedTypes(merges, types.subList(first, types.size()));
        StageSchema schema = new StageSchema().add(names, MoreLists.concat(types.subList(0, first), stored));
        this.shape = new Shape(schema.build(), keys.size(), members.size(), merges);
        this.inKernel = shape.suitsKernel() && stages.usesKernel();
        this.kernel = new FoldKernel(shape, stages.kernelMemory());
        stages.note("Fold " + (inKernel ? "in the kernel" : "on the plain path") + ": "
                + shape.schema().simpleString());
    }

    /** The same states by other keys, which are columns of another input once {@code prepare} has been applied to it. */
    Folding by(Dataset<Row> other, UnaryOperator<Dataset<Row>> prepare, List<Column> keys) {
        List<States.State> states = IntStream.range(0, shape.merges().size())
                .mapToObj(i -> new States.State(shape.merges().get(i), columns.get(shape.state(i))))
                .toList();
        return new Folding(
                stages,
                other,
                rows -> prepare.apply(unroll.apply(rows)),
                keys,
                List.of(),
                columns.get(shape.position()),
                states);
    }

    List<Column> keysAndMembers() {
        return columns.subList(0, shape.position());
    }

    /** The types that its keys and members would have over another input. */
    List<DataType> keyTypesOver(Dataset<Row> other) {
        return StateColumns.types(
                StateColumns.select(unroll.apply(other), keysAndMembers()).schema());
    }

    Shape shape() {
        return shape;
    }

    /** Differs whenever stored states would be read differently. They can be stored as rows on either path. */
    String format(boolean asRows) {
        return (inKernel && !asRows) + " " + shape.schema().simpleString(Integer.MAX_VALUE) + " " + shape.merges();
    }

    /** A partial result together with stored states. */
    Partials with(Partials fresh, List<StoredFile> files, boolean asRows) {
        if (files.isEmpty()) {
            return fresh;
        }
        if (!inKernel || asRows) {
            Dataset<Row> rows = ListedFiles.parquet(input.sparkSession(), shape.schema(), files);
            return fresh.with(ofStates(rows).all());
        }
        List<StoredFile> resident = ResidentBlocks.choose(files, input.sparkSession());
        List<StoredFile> others =
                files.stream().filter(not(Set.copyOf(resident)::contains)).toList();
        Partials shuffled = others.isEmpty() ? fresh : fresh.with(blocksIn(others));
        return resident.isEmpty() ? shuffled : shuffled.withResident(blocksIn(resident));
    }

    private Dataset<Row> blocksIn(List<StoredFile> files) {
        return ListedFiles.parquet(input.sparkSession(), FoldKernel.BLOCKS, files);
    }

    Partials partial() {
        return partial(input);
    }

    /** The partial result of some rows of the input. */
    Partials partial(Dataset<Row> part) {
        Dataset<Row> rows = StateColumns.select(unroll.apply(part), columns);
        if (inKernel) {
            return combined(rows);
        }

        return Partials.ofRows(gathered(rows, shape.merges()));
    }

    /** The partial result of rows that have its shape. */
    Partials ofStates(Dataset<Row> rows) {
        return inKernel ? combined(rows) : Partials.ofRows(rows);
    }

    /** A partial result as rows of its shape, of which several may have the same keys. The kernel's blocks are not shuffled for that. */
    Dataset<Row> unpacked(Partials partials) {
        return inKernel ? stages.dataset(merge(stages.flow(partials.all()), false)) : regrouped(partials);
    }

    private Partials combined(Dataset<Row> rows) {
        return stages.packed(rows, "Combine", kernel);
    }

    /** The same partial result at its smallest, for storing. All of it is shuffled, so that the files get more as states grow. */
    Dataset<Row> compact(Partials partials, boolean asRows) {
        return inKernel && !asRows
                ? stages.dataset(
                        stages.byBucket(partials.allToShuffle()).through("Compact", FoldKernel.BLOCKS, kernel::compact))
                : merged(partials);
    }

    /** Merged rows, in no order. */
    Dataset<Row> merged(Partials partials) {
        return inKernel ? stages.dataset(merge(stages.byBucket(partials), false)) : regrouped(partials);
    }

    /** Rows for Spark to aggregate further. On the plain path, merging them first would only add a shuffle. */
    Dataset<Row> rows(Partials partials) {
        return inKernel ? merged(partials) : partials.all();
    }

    private boolean canCount() {
        return inKernel
                && shape.counting().suitsKernel()
                && !shape.stateWords(0).hasObjects();
    }

    /** A partial result that is fit only for {@link #countingLastKey}, and only by itself. */
    Partials countedPartial(Dataset<Row> rows) {
        return canCount()
                ? stages.packed(StateColumns.select(unroll.apply(rows), columns), "Combine", new CountKernel(kernel))
                : partial(rows);
    }

    /** If the kernel can count the last key's different values: merged rows without that key, and with the count as {@code d0}. */
    Optional<Dataset<Row>> countingLastKey(Partials partials) {
        if (!canCount()) {
            return Optional.empty();
        }
        Shape counting = shape.counting();
        Dataset<Row> counted = stages.dataset(
                stages.byBucket(partials).through("Count", counting.schema(), new CountKernel(kernel)::count));
        Dataset<Row> cells = StateColumns.regroup(counted, StateColumns.cell(shape.keys() - 1), counting.merges(), 0);
        return Optional.of(cells.withColumnRenamed("s" + shape.merges().size(), "d0"));
    }

    /** Merged rows, group by group and by position within each. */
    Stages.Flow groups(Partials partials) {
        return inKernel
                ? merge(stages.byBucket(partials), true)
                : stages.flow(
                        Stages.cluster(regrouped(partials), StateColumns.keys(shape.keys()), StateColumns.POSITION));
    }

    /**
     * Two readings of one shuffle.
     *
     * @param groups as {@link #groups} gives them
     * @param witnesses rows, merged or not, that have every combination of the members between them
     */
    record GroupsWithMemberValues(Dataset<Row> groups, Dataset<Row> witnesses) {}

    /** With {@code withFirstKey}, that key, a period's number, is part of a combination. */
    GroupsWithMemberValues witnessed(Partials partials, boolean withFirstKey) {
        if (!inKernel) {
            Dataset<Row> groups = stages.dataset(groups(partials));
            return new GroupsWithMemberValues(groups, groups);
        }
        Stages.Flow blocks = stages.byBucket(partials);
        FoldKernel inTask = kernel;
        return new GroupsWithMemberValues(
                stages.dataset(merge(blocks, true)),
                stages.dataset(
                        blocks.through("Witness", shape.schema(), rows -> inTask.witnesses(rows, withFirstKey))));
    }

    private Stages.Flow merge(Stages.Flow blocks, boolean grouped) {
        FoldKernel inTask = kernel;
        return blocks.through("Merge", shape.schema(), rows -> inTask.merge(rows, grouped));
    }

    private Dataset<Row> regrouped(Partials partials) {
        return StateColumns.regroup(
                partials.all(), List.of(shape.schema().fieldNames()).subList(0, shape.state(0)), shape.merges(), 0);
    }

    /** Some states are more than a single row has, and values must be gathered into them first. */
    private static Dataset<Row> gathered(Dataset<Row> rows, List<Merge> merges) {
        if (merges.stream().noneMatch(Merge::gathers)) {
            return rows;
        }
        List<String> names = List.of(rows.columns());
        int first = names.size() - merges.size();
        List<Column> gathered = new ArrayList<>();
        for (int i = 0; i < merges.size(); i++) {
            Merge merge = merges.get(i);
            gathered.add((merge == Merge.SKETCH ? hll_sketch_agg(col("s" + i)) : StateColumns.merge(rows, i, merge))
                    .as("s" + i));
        }
        return StateColumns.aggregate(rows, names.subList(0, first), gathered);
    }
}
