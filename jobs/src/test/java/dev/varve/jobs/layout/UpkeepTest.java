package dev.varve.jobs.layout;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.layout;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;
import static dev.varve.api.Varve.retention;
import static dev.varve.api.Varve.select;
import static dev.varve.api.Varve.sql;
import static dev.varve.api.Varve.sum;
import static dev.varve.api.Varve.trailing;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.PartitionInfo;
import dev.varve.jobs.testing.Sandbox;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Expiry, compaction, copies and drops. */
class UpkeepTest extends Sandbox {
    private static final String EVENTS = "app.events";
    private static final Migration SHARDS = migrate("e_{yyyyMMdd}.csv");

    private void export(int firstDay, int lastDay) {
        IntStream.rangeClosed(firstDay, lastDay)
                .forEach(day -> write("e_202611" + day + ".csv", "who,n\na,1\nu" + day + "," + day + "\n"));
    }

    private List<String> days() {
        return engine().table(EVENTS).partitions().stream()
                .map(PartitionInfo::id)
                .toList();
    }

    @Test
    void expiryCountsFromAPartitionsEndAndErasesNoResult() {
        export(24, 29);
        Job job = job(EVENTS, SHARDS.layout(layout().expire(Varve.days(4))))
                .table("mart.sums", trailing(EVENTS).measure("n", sum("n").over(Varve.days(2))))
                .table("mart.slim", select(EVENTS).columns("n"));
        engine().run(job);
        List<String> sums = query("SELECT * FROM mart.sums ORDER BY period");

        // It is noon on 1 December, so the 26th ended four and a half days ago.
        assertThat(engine().maintain(EVENTS, options().dryRun()).table(EVENTS).reason())
                .startsWith("3 partitions expired");
        assertThat(days()).hasSize(6);
        engine().maintain(EVENTS, options());
        assertThat(days()).containsExactly("20261127", "20261128", "20261129");
        assertThat(files(location(EVENTS), "part-.*parquet")).hasSize(6);

        write("e_20261125.csv", "who,n\nagain,1\nand,2\n");
        export(30, 30);
        engine().run(job);
        engine().run(job, options().rebuild());
        assertThat(days()).containsExactly("20261127", "20261128", "20261129", "20261130");
        assertThat(query("SELECT * FROM mart.sums ORDER BY period"))
                .startsWith(sums.toArray(String[]::new))
                .endsWith("2026-11-30 61 true");
        assertThat(query("SELECT count(*) FROM mart.slim")).containsExactly("14");
        assertThat(engine().verify(job).table("mart.sums").warnings())
                .singleElement()
                .asString()
                .contains("unchecked", "2026-11-24 to 2026-11-27");
    }

    @Test
    void aResultThatNeedsAllHistoryGuardsItsSourceAndOutlivesIt() {
        export(18, 29);
        RetentionRecipe cohorts = retention(EVENTS).entity("who").maxAge(20);
        engine().run(job(EVENTS, SHARDS).table("mart.retention", cohorts));
        Job expiring =
                job(EVENTS, SHARDS.layout(layout().expire(Varve.days(8)))).table("mart.retention", cohorts);
        failure(ErrorCode.WOULD_LOSE_DATA, () -> engine().run(expiring));
        engine().run(expiring, options().allowLoss(EVENTS));
        engine().maintain(EVENTS, options());
        assertThat(days()).first().isEqualTo("20261123");
        export(30, 30);
        engine().run(expiring);
        assertThat(
                        query(
                                "SELECT cohort, age, size FROM mart.retention WHERE period = '2026-11-30' AND age > 0 AND retained > 0"))
                .containsExactly("2026-11-18 12 2");
    }

    @Test
    void compactionChangesNoResultAndOnlyVacuumDeletes() {
        sql(
                "CREATE TABLE <app.events> (day DATE, who INT) USING delta TBLPROPERTIES (delta.deletedFileRetentionDuration = 'interval 0 hours')");
        engine().relayout(EVENTS, layout().partition("day", Grain.DAY).cluster("who"), options());
        Stream.of(5, 1, 3).forEach(who -> sql("INSERT INTO <app.events> VALUES (DATE'2026-03-01', " + who + ")"));
        Job job = job("mart.n", aggregate(EVENTS).per(Grain.DAY).measure("n", sum("who")));
        engine().run(job);

        assertThat(varve("maintain", EVENTS).ok().out()).contains("3 files", "compacted and clustered into 1");
        assertThat(query("SELECT who FROM app.events")).containsExactly("1", "3", "5");
        assertThat(engine().run(job).table("mart.n").action()).isEqualTo(Action.UNCHANGED);
        assertThat(files(location(EVENTS), "part-.*parquet")).hasSize(4);
        assertThat(varve("maintain", EVENTS, "--vacuum").ok().out()).contains("in order");
        assertThat(files(location(EVENTS), "part-.*parquet")).hasSize(1);
        engine().verify(job);
    }

    @Test
    void copiesAndDrops() {
        export(28, 29);
        Job job = job(EVENTS, SHARDS);
        engine().run(job);
        varve("copy", "app.events$20261128", "kept.day").ok();
        assertThat(query("SELECT * FROM kept.day ORDER BY n")).containsExactly("a 1 2026-11-28", "u28 28 2026-11-28");
        assertThat(varve("copy", "kept.day", EVENTS).err()).startsWith("error[WOULD_LOSE_DATA]");
        assertThat(varve("copy", EVENTS, EVENTS).exit()).isEqualTo(2);

        varve("drop", "app.events$20261128").ok();
        assertThat(days()).containsExactly("20261129");
        failure(ErrorCode.VERIFICATION_FAILED, () -> engine().verify(job));
        varve("copy", "app.events@v0", EVENTS).ok();
        engine().verify(job);

        assertThat(varve("drop", "kept.day").err()).contains("--allow-loss kept.day");
        varve("drop", "kept.day", "--allow-loss", "kept.day").ok();
        assertThat(location("kept.day")).doesNotExist();

        // As a drop on an object store leaves a table, if it is killed while it deletes the log.
        write("warehouse/app/events/_varve/dropping", "");
        delete(location(EVENTS).resolve("_delta_log/00000000000000000000.json"));
        varve("drop", EVENTS, "--allow-loss", EVENTS).ok();
        assertThat(location(EVENTS)).doesNotExist();
    }
}
