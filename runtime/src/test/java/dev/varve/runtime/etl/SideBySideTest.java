package dev.varve.runtime.etl;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.options;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.testing.EngineSandbox;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Tables that do not read each other are worked on at once. */
class SideBySideTest extends EngineSandbox {
    private Job threeResults() {
        sql("CREATE TABLE <app.events> USING delta AS SELECT id AS n FROM range(0, 5, 1, 1)");
        return job("mart.a", aggregate("app.events").measure("n", sum("n")))
                .table("mart.b", aggregate("app.events").measure("n", sum("n * 2")))
                .table("mart.c", Varve.sql("SELECT a.n + b.n AS n FROM mart.a a, mart.b b"));
    }

    private List<String> stages(Job job, RunOptions options) {
        List<String> heard = new ArrayList<>();
        Thread caller = Thread.currentThread();
        engine().progress((table, stage) -> {
                    assertThat(Thread.currentThread()).isSameAs(caller);
                    if (stage.equals("finding changes") || stage.equals("committed")) {
                        heard.add(table + " " + stage);
                    }
                })
                .run(job, options);
        return heard;
    }

    @Test
    void independentTablesOverlapAndAListenerHearsOnTheCallersThread() {
        Job job = threeResults();
        List<String> heard = stages(job, options());
        assertThat(heard.subList(0, 2)).containsExactlyInAnyOrder("mart.a finding changes", "mart.b finding changes");
        assertThat(heard).last().isEqualTo("mart.c committed");
        assertThat(query("SELECT n FROM mart.c")).containsExactly("30");
        assertThat(stages(job, options().rebuild().threads(1)))
                .containsExactly(
                        "mart.a finding changes",
                        "mart.a committed",
                        "mart.b finding changes",
                        "mart.b committed",
                        "mart.c committed");
    }

    @Test
    void aFailureLeavesTheOthersWholeAndTheFirstTablesIsThrown() {
        Job job = threeResults()
                .table(
                        "mart.late",
                        aggregate("app.events").measure("n", sum("n")).check(Varve.minRows(2)))
                .table("mart.early", Varve.sql("SELECT n / 0 AS n FROM app.events"))
                .table("mart.blocked", Varve.sql("SELECT * FROM mart.early"));
        RunReport report = failure(ErrorCode.CHECK_FAILED, () -> engine().run(
                                job, options().threads(8)))
                .report()
                .orElseThrow();
        assertThat(report.tables())
                .extracting(TableReport::action)
                .containsExactly(
                        Action.BUILT, Action.BUILT, Action.BUILT, Action.FAILED, Action.FAILED, Action.SKIPPED);
        assertThat(query("SELECT n FROM mart.c")).containsExactly("30");
    }

    @Test
    void whatReadsFilesWaitsForAllBeforeIt() {
        Job job = threeResults()
                .table(
                        "mart.d",
                        Varve.sql("SELECT * FROM mart.c")
                                .extract(Varve.extract("out/d.csv").overwrite()))
                .table("mart.e", Varve.select("out/d.csv"));
        write("out/d.csv", "n\n0\n");
        engine().run(job);
        assertThat(query("SELECT n FROM mart.e")).containsExactly("30");
    }
}
