package dev.varve.jobs.etl;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.testing.TestSpark;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.FilterFunction;
import org.apache.spark.util.TaskCompletionListener;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The names, spellings and guards of an export. */
class ExtractTest extends Sandbox {
    private static final CountDownLatch LINGERER_BEGAN = new CountDownLatch(1);
    private static final CountDownLatch LINGERER_ENDED = new CountDownLatch(1);

    @BeforeEach
    void createEvents() {
        write("e_20260301.csv", "n,ts,note\n1,2026-03-01 10:00:00.5Z,=SUM(A1)\n");
        write("e_20260302.csv", "n,ts,note\n-2,2026-03-02 10:00:00Z,\"\"\n");
        engine().run(job("app.events", migrate("e_{yyyyMMdd}.csv")));
    }

    private Result extract(String source, String name, String... flags) {
        return varve(Stream.concat(
                        Stream.of(
                                "extract", source, folder.resolve("out/" + name).toString()),
                        Stream.of(flags))
                .toArray(String[]::new));
    }

    private String[] exported() {
        return folder.resolve("out").toFile().list();
    }

    @Test
    void spellingsAndFormulas() {
        assertThat(extract("app.events$20260301", "a.csv").ok().err()).contains("1 value that a spreadsheet would run");
        assertThat(folder.resolve("out/a.csv"))
                .hasContent("n,ts,note,shard_date\n1,2026-03-01 10:00:00.5 UTC,=SUM(A1),2026-03-01");
        assertThat(extract("app.events", "day_{yyyyMMdd}.csv", "--spreadsheet", "--header", "false")
                        .ok()
                        .err())
                .isEmpty();
        assertThat(folder.resolve("out/day_20260301.csv")).content().contains(",'=SUM(A1),");
        assertThat(folder.resolve("out/day_20260302.csv")).hasContent("-2,2026-03-02 10:00:00 UTC,\"\",2026-03-02");
        extract("app.events", "b.json", "--where", "n < 0").ok();
        assertThat(folder.resolve("out/b.json"))
                .hasContent(
                        "{\"n\":\"-2\",\"ts\":\"2026-03-02 10:00:00 UTC\",\"note\":\"\",\"shard_date\":\"2026-03-02\"}");
        extract("app.events", "none.csv", "--where", "false").ok();
        assertThat(folder.resolve("out/none.csv")).hasContent("n,ts,note,shard_date");
        assertThat(extract(TestSpark.view("SELECT 1 AS a, array(1) AS tags"), "c.csv")
                        .err())
                .contains("nested column tags");
    }

    @Test
    void anExportIsReplacedWholeOrNotAtAll() {
        write("out/p-000000000007.csv", "stale");
        write("out/p-mine.csv", "mine");
        assertThat(extract("app.events", "p-*.csv").err()).contains("--overwrite");
        assertThat(extract("app.events", "p-*.csv", "--overwrite", "--where", "1 / (n + 2) > 0")
                        .exit())
                .isEqualTo(3);
        assertThat(exported()).containsExactlyInAnyOrder("p-000000000007.csv", "p-mine.csv");
        extract("app.events", "p-*.csv", "--overwrite").ok();
        assertThat(exported()).containsExactlyInAnyOrder("p-000000000000.csv", "p-000000000001.csv", "p-mine.csv");
    }

    @Test
    void aTaskThatOutlivesAFailedExportLeavesNothing() throws InterruptedException {
        write("out/mine.csv", "mine");
        String rows = TestSpark.view(TestSpark.SPARK
                .range(0, 2, 1, 2)
                .filter((FilterFunction<Long>) ExtractTest::failOrLinger)
                .toDF());
        assertThat(extract(rows, "p-*.csv").exit()).isNotZero();
        assertThat(LINGERER_ENDED.await(1, TimeUnit.MINUTES)).isTrue();
        assertThat(exported()).containsExactly("mine.csv");
    }

    /** The first task fails once the second has begun, which misses that it was killed and opens its file late. */
    private static boolean failOrLinger(long task) throws InterruptedException {
        if (task == 0) {
            throw new IllegalStateException("the other task has begun: " + LINGERER_BEGAN.await(1, TimeUnit.MINUTES));
        }
        TaskContext.get().addTaskCompletionListener((TaskCompletionListener) unused -> LINGERER_ENDED.countDown());
        LINGERER_BEGAN.countDown();
        Uninterruptibles.sleepUninterruptibly(Duration.ofSeconds(1));
        Thread.interrupted();
        return true;
    }

    @Test
    void aJobExportsWhenItsTableChangedOrTheFileIsGone() {
        Job job = job("app.events", migrate("e_{yyyyMMdd}.csv"))
                .table("mart.n", aggregate("app.events").measure("n", sum("n")).extract(Varve.extract("out/n.csv")));
        Path file = folder.resolve("out/n.csv");
        engine().run(job);
        assertThat(engine().run(job).table("mart.n").details()).isEmpty();
        delete(file);
        engine().run(job);
        assertThat(file).hasContent("n\n-1");
        write("e_20260303.csv", "n\n8\n");
        engine().run(job);
        assertThat(file).hasContent("n\n7");
    }

    @Test
    void aJobWritesOnlyTheDaysThatChanged() {
        write("e_20260303.csv", "n\n3\n");
        Job job = job("app.events", migrate("e_{yyyyMMdd}.csv"))
                .table(
                        "mart.n",
                        aggregate("app.events")
                                .per(Varve.DAY)
                                .measure("n", sum("n"))
                                .extract(Varve.extract("out/n_{yyyyMMdd}.csv")
                                        .where("n < 10")
                                        .withoutHeader()));
        engine().run(job);
        assertThat(days()).containsExactly("2026-03-01,1", "2026-03-02,-2", "2026-03-03,3");

        write("e_20260302.csv", "n,ts,note\n20,,\n");
        write("e_20260304.csv", "n\n4\n");
        assertThat(engine().run(job).table("mart.n").details())
                .anyMatch(text -> text.startsWith("wrote 1 row in 1 file"));
        assertThat(days()).containsExactly("2026-03-01,1", "2026-03-03,3", "2026-03-04,4");

        write("out/n_20260301.csv", "edited");
        assertThat(engine().run(job).table("mart.n").details())
                .anyMatch(text -> text.startsWith("wrote 1 row in 1 file"));
        delete(folder.resolve("out/n_20260303.csv"));
        write("out/n_20250101.csv", "stray");
        assertThat(engine().run(job).table("mart.n").details())
                .anyMatch(text -> text.startsWith("wrote 1 row in 1 file"));
        write("out/n_20261399.csv", "no day");
        engine().run(job);
        assertThat(days()).containsExactly("2026-03-01,1", "2026-03-03,3", "2026-03-04,4");
        assertThat(engine().run(job).isIdle()).isTrue();
    }

    @Test
    void anErasureRewritesItsOwnPeriodInAllItsParts() {
        write("e_20260401.csv", "n\n3\n");
        write("gone.csv", "n\n99\n");
        Job job = job(
                "app.events",
                migrate("e_{yyyyMMdd}.csv")
                        .erase(Varve.erase("gone.csv").key("n"))
                        .extract(Varve.extract("out/n_{yyyyMM}-*.csv").withoutHeader()));
        engine().run(job);
        write("gone.csv", "n\n99\n1\n");
        assertThat(engine().run(job).table("app.events").details())
                .anyMatch(text -> text.startsWith("wrote 1 row in 1 file"));
        assertThat(days()).containsExactly("-2,2026-03-02 10:00:00 UTC,\"\",2026-03-02", "3,,,2026-04-01");
    }

    private List<String> days() {
        return files(folder.resolve("out"), "n_.*").stream()
                .map(file -> text(file).strip())
                .toList();
    }
}
