package dev.varve.jobs.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import dev.varve.api.Job;
import dev.varve.api.Progress;
import dev.varve.api.Varve;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.TableReport;
import dev.varve.connectors.storage.Storage;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.BrokenBarrierException;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.hadoop.fs.Path;

/**
 * Night after night, two runs of one job at once, on storage that has no lock. They are threads, so Delta's lock within a process
 * is turned off, and only the storage stands between them. {@code -Dvarve.races=50} gives more nights.
 */
final class Race {
    static final Map<String, String> NO_LOCK = Map.of("spark.databricks.delta.commitLock.enabled", "false");
    static final int NIGHTS = Integer.getInteger("varve.races", 4);

    private static final String EVENTS = "app.events";
    private static final String TOTALS = "mart.totals";
    /** Enough for Delta to write a checkpoint. After that many nights, the runs race to make new tables. */
    private static final int NIGHTS_OF_A_WAREHOUSE = 13;

    private static final int FIRST_DAYS = 6;

    private final Random random = new Random(1);
    private final Map<Integer, Map<String, Integer>> days = new TreeMap<>();
    private final Storage storage;
    private final String root;
    private final Engine engine;
    private final Job job;

    private Race(Engine engine, Storage storage, String root) {
        this.storage = storage;
        this.root = root;
        this.engine = engine.warehouse(root + "/warehouse");
        job = Varve.job()
                .table(EVENTS, Varve.migrate(root + "/e_{yyyyMMdd}.csv"))
                .table(TOTALS, Varve.aggregate(EVENTS).by("who").measure("n", Varve.sum("n")));
    }

    /** {@code atCommit} is told when both runs are about to commit the same version. Returns how often that was. */
    static int run(Engine engine, Storage storage, String root, Runnable atCommit) throws Exception {
        int meetings = 0;
        for (int first = 0; first < NIGHTS; first += NIGHTS_OF_A_WAREHOUSE) {
            Race race = new Race(engine, storage, root + "/" + first);
            race.random.setSeed(first);
            IntStream.rangeClosed(1, FIRST_DAYS).forEach(race::export);
            for (int night = 0; night < Math.min(NIGHTS_OF_A_WAREHOUSE, NIGHTS - first); night++) {
                race.exportTheNight();
                if (night % 3 == 2) {
                    race.staggered();
                } else {
                    race.meeting(night % 3 == 0 ? EVENTS : TOTALS, atCommit);
                    meetings++;
                }
                race.assertRows();
            }
            race.engine.verify(race.job);
        }
        return meetings;
    }

    private void exportTheNight() {
        export(1 + random.nextInt(days.size()));
        export(days.size() + 1);
    }

    private void export(int day) {
        days.put(day, Map.of("a", random.nextInt(1000), "u" + random.nextInt(5), random.nextInt(1000)));
        String rows = Joiner.on('\n').withKeyValueSeparator(',').join(days.get(day));
        storage.write(
                new Path("%s/e_202603%02d.csv".formatted(root, day)),
                ("who,n\n" + rows + "\n").getBytes(StandardCharsets.UTF_8));
    }

    /** Both work on one version of a table, and neither commits until the other is ready to. */
    private void meeting(String table, Runnable atCommit) throws Exception {
        if (table.equals(TOTALS)) {
            engine.run(job, Varve.options().select(EVENTS));
        }
        CyclicBarrier ready = new CyclicBarrier(2, atCommit);
        Progress waiting = (name, stage) -> {
            if (name.equals(table) && stage.equals("committing")) {
                meet(ready);
            }
        };
        assertThat(both(() -> exitOf(waiting), () -> exitOf(waiting))).containsExactlyInAnyOrder(0, 4);
    }

    /** The second starts when the first has got to some stage. */
    private void staggered() throws Exception {
        CountDownLatch stages = new CountDownLatch(1 + random.nextInt(8));
        assertThat(both(() -> exitOf((name, stage) -> stages.countDown()), () -> {
                    assertThat(stages.await(2, TimeUnit.MINUTES)).isTrue();
                    return exitOf((name, stage) -> {});
                }))
                .contains(0);
    }

    static void meet(CyclicBarrier barrier) {
        try {
            barrier.await(2, TimeUnit.MINUTES);
        } catch (InterruptedException | BrokenBarrierException | TimeoutException e) {
            throw new IllegalStateException("the other run did not come", e);
        }
    }

    private static List<Integer> both(Callable<Integer> one, Callable<Integer> other) throws Exception {
        ExecutorService threads = Executors.newFixedThreadPool(2);
        try {
            List<Future<Integer>> exits = threads.invokeAll(List.of(one, other));
            return List.of(exits.get(0).get(), exits.get(1).get());
        } finally {
            threads.shutdownNow();
        }
    }

    /** Throws unless it is 0 or 4. */
    private int exitOf(Progress progress) {
        try {
            assertThat(engine.progress(progress).run(job).tables())
                    .flatMap(TableReport::warnings)
                    .noneMatch(warning -> warning.contains("overlap"));
            return 0;
        } catch (VarveException e) {
            if (e.code().exitCode() != 4) {
                throw e;
            }
            return 4;
        }
    }

    private void assertRows() {
        List<String> events = new ArrayList<>();
        Map<String, Integer> totals = new TreeMap<>();
        days.forEach((day, rows) -> rows.forEach((who, n) -> {
            events.add(day + " " + who + " " + n);
            totals.merge(who, n, Integer::sum);
        }));
        totals.forEach((who, n) -> events.add("0 " + who + " " + n));
        assertThat(TestSpark.lines(engine.query(
                        "SELECT day(shard_date), who, n FROM app.events UNION ALL SELECT 0, who, n FROM mart.totals")))
                .containsExactlyInAnyOrderElementsOf(events);
    }
}
