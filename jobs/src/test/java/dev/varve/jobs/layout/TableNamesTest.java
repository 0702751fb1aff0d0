package dev.varve.jobs.layout;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;
import static dev.varve.api.Varve.sql;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Cost;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Every form of a name, in a query and in a recipe. */
class TableNamesTest extends Sandbox {
    @Test
    void versionsTimesAndRanges() throws IOException {
        sql("CREATE TABLE <app.t> USING delta AS SELECT 1 AS n");
        sql("INSERT INTO <app.t> VALUES (2)");
        sql("INSERT INTO <app.t> VALUES (4)");
        sql("DELETE FROM <app.t> WHERE n = 1");
        List<Path> commits = files(location("app.t"), "\\d+\\.json");
        for (int i = 0; i < commits.size(); i++) {
            Files.setLastModifiedTime(
                    commits.get(i),
                    java.nio.file.attribute.FileTime.from(CLOCK.instant().minus(Duration.ofHours(2L * (4 - i)))));
        }
        Function<String, String> total =
                name -> query("SELECT sum(n) FROM " + name).get(0);
        assertThat(Stream.of(
                                "app.t",
                                "`app.t@v1`",
                                "app.t VERSION AS OF 2",
                                "`app.t@-10800000`",
                                "`app.t@" + (CLOCK.millis() - 25_200_000) + "`",
                                "`app.t@0`",
                                "`app.t@-25200000--10800000`")
                        .map(total))
                .containsExactly("6", "3", "7", "7", "1", "1", "6");
        assertThat(failure(ErrorCode.INVALID_JOB, () -> query("FROM `app.t@-25200000-`"))
                        .problem())
                .contains("changed or removed");
        assertThat(failure(ErrorCode.UNKNOWN_SOURCE, () -> query("FROM `app.t@v9`"))
                        .fix())
                .contains("0 to 3");
        assertThat(TestSpark.lines(engine().dataset(aggregate("app.t@v2").measure("n", sum("n")))))
                .containsExactly("7");
        assertThat(
                        query(
                                "WITH t AS (SELECT 'app.t@v1' AS n) SELECT n, (SELECT max(app.t.n) FROM app.t) FROM t -- FROM `app.none`"))
                .containsExactly("app.t@v1 4");
    }

    @Test
    void aSuffixDecidesWhichShardsAreOpened() {
        sql("CREATE TABLE <old.events_20260301> USING delta AS SELECT 1 AS n");
        sql("CREATE TABLE <old.events_20260302> USING delta AS SELECT 2 AS n, 'x' AS added");
        assertThat(query("SELECT _TABLE_SUFFIX, * FROM `old.events_*` ORDER BY n"))
                .containsExactly("20260301 1 null", "20260302 2 x");
        assertThat(query("SELECT sum(n) FROM `old.events_2026*` e WHERE e._TABLE_SUFFIX BETWEEN '0302' AND '0309'"))
                .containsExactly("2");
        Cost cost =
                engine().cost("SELECT * FROM `old.events_*` WHERE _TABLE_SUFFIX = '20260301'", Varve.job(), options());
        assertThat(List.of(cost.files(), cost.totalFiles())).containsExactly(1L, 2L);

        write("in/e_20260301.csv", "n\n1\n");
        write("in/e_20260302.csv", "n\n\"never closed\n");
        String shards = "SELECT n, shard_date FROM `" + folder.resolve("in/e_{yyyyMMdd}.csv") + "`";
        assertThat(query(shards + " WHERE _TABLE_SUFFIX < '20260302' AND n > 0"))
                .containsExactly("1 2026-03-01");
        failure(ErrorCode.BAD_DATA, () -> query(shards));
    }

    @Test
    void aQueryWritesItsDestinationButNoOneElsesTable() {
        varve(
                        "query",
                        "SELECT id, DATE'2026-03-01' + int(id) AS day FROM range(3)",
                        "--into",
                        "app.days",
                        "--partition",
                        "day")
                .ok();
        varve("query", "SELECT id, DATE'2026-03-01' + int(id) AS day FROM range(2)", "--into", "app.days")
                .ok();
        assertThat(varve("partitions", "app.days").out().lines())
                .hasSize(4)
                .last()
                .asString()
                .startsWith(" 20260302");
        sql("CREATE TABLE <app.theirs> USING delta AS SELECT 1 AS n");
        assertThat(varve("query", "SELECT 2 AS n", "--into", "app.theirs").err())
                .startsWith("error[WOULD_LOSE_DATA]");
        assertThat(varve("query", "SELECT * FROM app.days", "--into", "app.days")
                        .exit())
                .isEqualTo(2);
    }

    @Test
    void aCatalogTableCanBeATarget() {
        write("e_20260301.csv", "n\n1\n");
        Job job = job("spark_catalog.made.events", migrate("e_{yyyyMMdd}.csv"))
                .table(
                        "spark_catalog.made.sums",
                        aggregate("spark_catalog.made.events").per(Grain.DAY).measure("n", sum("n")));
        engine().run(job);
        write("e_20260302.csv", "n\n2\n");
        assertThat(engine().run(job).table("spark_catalog.made.sums").reason()).endsWith("changed on 2026-03-02");
        assertThat(TestSpark.lines(sql("SELECT * FROM made.sums ORDER BY n")))
                .containsExactly("2026-03-01 1", "2026-03-02 2");
    }
}
