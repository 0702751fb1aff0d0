package dev.varve.runtime.vectorized.stage;

import static org.apache.spark.sql.functions.col;

import com.google.common.base.Suppliers;
import dev.varve.api.spi.MoreLists;
import dev.varve.connectors.spark.BatchScan;
import dev.varve.connectors.spark.NeighbouringFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.runtime.vectorized.Packing;
import dev.varve.runtime.vectorized.fold.FoldKernel;
import dev.varve.runtime.vectorized.walk.Walker;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.api.java.function.FlatMapFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** Chains Spark's own operators and Varve's task code. Nothing runs until the final Dataset does. */
public final class Stages {
    /** Set to false, every fold takes the plain path. */
    public static final String KERNEL_SETTING = "spark.varve.kernel";

    /** The memory of a task's table, as in {@code 64m}. */
    public static final String MEMORY_SETTING = "spark.varve.kernel.memory";

    /** The names of the kernel's first step, as Spark's own pages show it. */
    public static final String OF_BATCHES = "Fold of column batches";

    public static final String OF_ROWS = "Fold of rows";
    /** Internal rows on their way from one stage to the next. */
    public record Flow(String name, StructType schema, Supplier<JavaRDD<InternalRow>> rows) {
        public Flow through(String stage, StructType output, FlatMapFunction<Iterator<InternalRow>, InternalRow> task) {
            return new Flow(stage, output, Suppliers.memoize(() -> rows.get().mapPartitions(task)));
        }

        public Flow walk(String stage, StructType output, Walker.Recipe walker) {
            return through(name.isEmpty() ? stage : name + " + " + stage, output, walker::walk);
        }
    }

    private static final int FEW_WAVES = 2;

    private final SparkSession spark;
    private final boolean dry;
    private final List<Dataset<Row>> inner = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();

    /** In a dry chain, task code yields no rows, so that its plans can be printed without running anything. */
    public Stages(SparkSession spark, boolean dry) {
        this.spark = spark;
        this.dry = dry;
    }

    public Flow flow(Dataset<Row> rows) {
        return flow(rows, "", rows.schema().asNullable(), () -> Rows.of(rows));
    }

    /** A stage that reads some rows in a way of its own. */
    public Flow flow(Dataset<Row> rows, String stage, StructType output, Supplier<JavaRDD<InternalRow>> read) {
        inner.add(rows);
        return new Flow(stage, output, Suppliers.memoize(read::get));
    }

    public Dataset<Row> dataset(Flow flow) {
        return Rows.dataset(
                spark,
                flow.name(),
                flow.schema(),
                dry
                        ? () -> JavaSparkContext.fromSparkContext(spark.sparkContext())
                                .emptyRDD()
                        : flow.rows());
    }

    /** Brings the rows that agree in {@code keys} together, in the order of {@code then}. */
    public static Dataset<Row> cluster(Dataset<Row> rows, List<String> keys, String... then) {
        Dataset<Row> shuffled = keys.isEmpty() ? rows.repartition(1) : rows.repartition(Rows.columns(keys));
        List<String> order = MoreLists.concat(keys, List.of(then));
        return order.isEmpty() ? shuffled : shuffled.sortWithinPartitions(Rows.columns(order));
    }

    public boolean usesKernel() {
        return Boolean.parseBoolean(spark.conf().get(KERNEL_SETTING, "true"));
    }

    public long kernelMemory() {
        return org.apache.spark.network.util.JavaUtils.byteStringAsBytes(
                spark.conf().get(MEMORY_SETTING, "0"));
    }

    /** Some rows as the kernel's blocks, from their scan's column batches if Spark can give those. */
    public Partials packed(Dataset<Row> rows, String stage, Packing kernel) {
        return packedLater(rows, stage, () -> kernel);
    }

    /** The same with a kernel that is made only when the rows are about to be read, which may take a job. */
    public Partials packedLater(Dataset<Row> rows, String stage, Supplier<Packing> packing) {
        StructType types = rows.schema();
        Flow blocks = flow(rows, stage, FoldKernel.BLOCKS, () -> {
            Packing kernel = packing.get();
            return BatchScan.of(rows)
                    .map(scan -> blocks(scan, kernel.fittedTo(scan::undividedValues)))
                    .orElseGet(() -> NeighbouringFiles.of(rows)
                            .mapPartitions(all -> kernel.pack(all, types))
                            .setName(OF_ROWS));
        });

        return new Partials(
                dataset(blocks),
                Optional.empty(),
                () -> NeighbouringFiles.runsBehind(blocks.rows().get().rdd()));
    }

    private static JavaRDD<InternalRow> blocks(BatchScan scan, Packing kernel) {
        BatchScan.Steps steps = scan.steps();
        return scan.batches()
                .mapPartitions(batches -> kernel.pack(batches, steps))
                .setName(OF_BATCHES);
    }

    /** Brings each bucket's blocks to one task, one after the other. */
    public Flow byBucket(Partials blocks) {
        Dataset<Row> usual = inBuckets(blocks.all(), 0);
        return flow(usual, "", FoldKernel.BLOCKS, () -> blocks.resident()
                .flatMap(resident -> ResidentBlocks.joinedBy(resident, blocks.rows()))
                .orElseGet(() -> {
                    // A few tasks could not sort the blocks of several waves of readers without spilling.
                    int readers = blocks.readers().getAsInt();
                    return Rows.of(
                            readers > cores()
                                    ? inBuckets(blocks.all(), readers * NeighbouringFiles.TASK_GROWTH)
                                    : usual);
                }));
    }

    /** Where Spark has many shuffle partitions it chooses the tasks, whatever {@code fewestTasks} is. */
    private Dataset<Row> inBuckets(Dataset<Row> blocks, int fewestTasks) {
        int tasks = spark.sessionState().conf().numShufflePartitions();
        // Buckets are even. Spark would join some of a few partitions and not others, and leave cores idle.
        return tasks <= FEW_WAVES * cores()
                ? blocks.repartition(Math.max(tasks, fewestTasks), col(FoldKernel.BUCKET))
                        .sortWithinPartitions(FoldKernel.BUCKET)
                : cluster(blocks, List.of(FoldKernel.BUCKET));
    }

    private int cores() {
        return spark.sparkContext().defaultParallelism();
    }

    public void note(String note) {
        notes.add(note);
    }

    /** The Spark plan of each stage, in the order in which they run. */
    public String explain(Dataset<Row> result) {
        return notes.stream().map(note -> note + "\n").collect(Collectors.joining())
                + Stream.concat(inner.stream(), Stream.of(result))
                        .map(Rows::explain)
                        .collect(Collectors.joining());
    }
}
