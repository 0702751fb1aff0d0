package dev.varve.jobs.etl;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import com.sun.management.UnixOperatingSystemMXBean;
import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.jobs.launch.SparkLauncher;
import dev.varve.runtime.Engine;
import dev.varve.runtime.Watch;
import dev.varve.runtime.observe.store.WatchState;
import dev.varve.runtime.testing.EngineSandbox;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryType;
import java.lang.management.ThreadMXBean;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import java.util.function.LongSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Rounds of a watch while a streaming query appends to their source. {@code -Dvarve.rounds} says how many, idle ones aside. */
@Tag(EngineSandbox.LONG)
class WatchSoakTest {
    private static final int ROUNDS = Integer.getInteger("varve.rounds", 100);
    private static final int TENTH = ROUNDS / 10;
    private static final UnixOperatingSystemMXBean SYSTEM =
            (UnixOperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

    private static final Job JOB = Varve.job()
            .table(
                    "mart.daily",
                    Varve.aggregate("app.clicks")
                            .time("ts")
                            .per(Grain.DAY)
                            .measure("clicks", Varve.count("*"))
                            .measure("users", Varve.countDistinct("user_id")));

    @TempDir
    Path warehouse;

    /**
     * What the process holds after a tenth of the rounds.
     *
     * @param lingering threads that end by themselves: Spark's pools start one for each task, and keep it idle for a minute
     * @param threads all others
     */
    private record Held(
            long heapMegabytes,
            long threads,
            long lingering,
            long openFiles,
            int listeners,
            int cachedRdds,
            long views) {}

    @Test
    void endsEqualToARebuildAndHoldsNoMoreThanAtFirst() throws TimeoutException {
        try (SparkLauncher launcher = new SparkLauncher(Map.of())) {
            launcher.expectLongLife();
            SparkSession spark = launcher.get();
            Engine engine = Engine.on(spark).warehouse(warehouse.toString());
            Watch watch = engine.watch(JOB, Varve.options(), Duration.ofSeconds(1));
            StreamingQuery stream = startStream(spark.newSession());
            List<Held> held = new ArrayList<>();
            try {
                for (int tenth = 1; tenth <= 10; tenth++) {
                    String times = timeTenth(watch, stream);
                    held.add(measure(spark));
                    System.out.println("after " + tenth * TENTH + " rounds and "
                            + stream.lastProgress().batchId() + " batches: " + times + "; " + held.get(tenth - 1));
                }
            } finally {
                stream.stop();
            }
            assertThat(watch.round().failure()).isEmpty();
            assertThat(engine.verify(JOB).table("mart.daily").action()).isEqualTo(Action.UNCHANGED);
            String rebuild = "select day, count(*), count(distinct user_id) from delta.`%s/app/clicks` group by day";
            assertThat(lines(engine.query("select period, clicks, users from mart.daily")))
                    .containsExactlyInAnyOrderElementsOf(lines(spark.sql(rebuild.formatted(warehouse))));
            System.out.println("equal to a rebuild");

            // The first tenths fill caches of a fixed size, and the stream may be at work or not.
            Held warm = held.get(2);
            Held last = held.get(9);
            assertThat(last.heapMegabytes()).isLessThan(warm.heapMegabytes() * 5 / 4);
            assertThat(last.threads()).isLessThan(warm.threads() + 30);
            assertThat(last.openFiles()).isLessThan(warm.openFiles() + 20);
            assertThat(last.listeners()).isLessThan(warm.listeners() + 20);
            assertThat(last.cachedRdds()).isLessThan(warm.cachedRdds() + 10);
            assertThat(last.views()).isEqualTo(warm.views());
            assertThat(engine.history()).hasSizeLessThanOrEqualTo(WatchState.RECORDS);
        }
    }

    /** Each batch is an hour later than the last, so days go by as they would in weeks of watching. */
    private StreamingQuery startStream(SparkSession spark) {
        spark.conf().set("spark.sql.session.timeZone", "UTC");
        spark.conf().set("spark.databricks.delta.autoCompact.enabled", true);
        spark.conf().set("spark.databricks.delta.autoCompact.minNumFiles", 12);
        return spark.readStream()
                .format("rate-micro-batch")
                .option("rowsPerBatch", 20)
                .option("numPartitions", 1)
                .option("advanceMillisPerBatch", Duration.ofHours(1).toMillis())
                .load()
                .selectExpr("timestamp + interval 50 years as ts", "value % 97 as user_id")
                .selectExpr("*", "date(ts) as day")
                .writeStream()
                .format("delta")
                .partitionBy("day")
                .option("checkpointLocation", warehouse.resolve("_stream").toString())
                .trigger(Trigger.ProcessingTime("1 second"))
                .start(warehouse.resolve("app/clicks").toString());
    }

    /** The medians of a tenth of the rounds. The process's time includes the stream's. */
    private static String timeTenth(Watch watch, StreamingQuery stream) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        List<LongSupplier> clocks =
                List.of(System::nanoTime, threads::getCurrentThreadCpuTime, SYSTEM::getProcessCpuTime);
        List<long[]> rounds = new ArrayList<>();
        while (rounds.size() < TENTH) {
            assertThat(stream.isActive()).isTrue();
            long[] start = clocks.stream().mapToLong(LongSupplier::getAsLong).toArray();
            if (stream.lastProgress() == null || isIdle(watch.round())) {
                Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(250));
            } else {
                rounds.add(IntStream.range(0, start.length)
                        .mapToLong(i -> clocks.get(i).getAsLong() - start[i])
                        .toArray());
            }
        }
        return "a round takes %d ms, with %d ms of processor on its thread and %d ms in the process"
                .formatted(median(rounds, 0), median(rounds, 1), median(rounds, 2));
    }

    private static boolean isIdle(RunReport round) {
        assertThat(round.failure()).isEmpty();
        return round.isIdle();
    }

    private static long median(List<long[]> rounds, int clock) {
        return rounds.stream().mapToLong(times -> times[clock]).sorted().toArray()[rounds.size() / 2] / 1_000_000;
    }

    /** The least of several collections, since Spark frees what one has found unused, and the stream has buffers while it writes. */
    private static long heapMegabytes() {
        long least = Long.MAX_VALUE;
        for (int collection = 0; collection < 4; collection++) {
            System.gc();
            long used = ManagementFactory.getMemoryPoolMXBeans().stream()
                    .filter(pool -> pool.getType() == MemoryType.HEAP)
                    .mapToLong(pool -> pool.getCollectionUsage().getUsed())
                    .sum();
            least = Math.min(least, used >> 20);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(300));
        }
        return least;
    }

    private static boolean lingers(StackTraceElement[] stack) {
        List<String> calls =
                Stream.of(stack).map(StackTraceElement::getMethodName).toList();
        return calls.contains("getTask") && calls.contains("poll");
    }

    private static Held measure(SparkSession spark) {
        long heap = heapMegabytes();
        Collection<StackTraceElement[]> threads = Thread.getAllStackTraces().values();
        long lingering = threads.stream().filter(WatchSoakTest::lingers).count();
        return new Held(
                heap,
                threads.size() - lingering,
                lingering,
                SYSTEM.getOpenFileDescriptorCount(),
                spark.sparkContext().listenerBus().listeners().size(),
                spark.sparkContext().getPersistentRDDs().size(),
                spark.sessionState().catalog().getTempViewNames().size());
    }

    private static List<String> lines(Dataset<Row> rows) {
        return rows.collectAsList().stream().map(row -> row.mkString(" ")).toList();
    }
}
