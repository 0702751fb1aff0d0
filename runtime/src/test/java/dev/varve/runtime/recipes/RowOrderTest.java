package dev.varve.runtime.recipes;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.first;
import static dev.varve.api.Varve.last;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.retention;
import static dev.varve.api.Varve.select;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Ages;
import dev.varve.api.AggregateRecipe;
import dev.varve.api.FunnelCounting;
import dev.varve.api.FunnelRecipe;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Recipe;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.planner.job.Labels;
import dev.varve.runtime.Engine;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which of two rows is the earlier: as stated, or else not guessed. */
class RowOrderTest extends EngineSandbox {
    private static final Migration SHARDS = migrate("e_{yyyyMMdd}");

    /** A view of a query, marked as a table with this event time is. */
    private static String ordered(String query, String... eventTime) {
        Dataset<Row> rows = TestSpark.SPARK.sql(query);
        Labels labels = new Labels(
                Optional.empty(),
                Optional.empty(),
                Map.of(),
                Optional.empty(),
                Optional.empty(),
                Optional.of(List.of(eventTime)),
                Optional.empty(),
                Optional.empty());
        return TestSpark.view(TestSpark.SPARK.createDataFrame(
                rows.collectAsList(), TableLabels.onto(rows.schema(), Labels.NONE, labels)));
    }

    private static List<String> rows(Engine engine, Recipe<?> recipe, String... columns) {
        return TestSpark.lines(engine.dataset(recipe).selectExpr(columns));
    }

    private static FunnelRecipe funnel(String source, String... steps) {
        FunnelRecipe funnel = Varve.funnel(source).entity("who");
        for (int i = 0; i < steps.length; i++) {
            funnel = funnel.step("step" + i, "page like '%" + steps[i] + "%'");
        }
        return funnel;
    }

    @Test
    void anEventTimeOfSqlStoresNoColumnAndPassesThroughSelectsAndViews() {
        export(
                "e_20260302",
                "parquet",
                "FROM VALUES (1772445600000000, 0, '/shoes'), (1772445600000000, 1, '/cart') t(us, i, page) SELECT *");
        Job job = job("app.events", SHARDS.eventTime("timestamp_micros(us)", "i"))
                .table("app.renamed", Varve.view("SELECT us AS micros, i AS n, page, shard_date FROM app.events"))
                .table(
                        "app.slim",
                        select("app.renamed")
                                .column("at", "timestamp_micros(micros)")
                                .columns("n", "page"))
                .table(
                        "mart.ends",
                        aggregate("app.slim").measure("a", first("page")).measure("z", last("page")));
        engine().run(job);
        assertThat(read("app.events").columns()).containsExactlyInAnyOrder("us", "i", "page", "shard_date");
        assertThat(query("SELECT * FROM mart.ends")).containsExactly("/shoes /cart");

        export(
                "e_20260303",
                "parquet",
                "FROM VALUES (1772532000000000, 1, '/pay'), (1772532000000000, 0, '/back') t(us, i, page) SELECT *");
        engine().run(job);
        assertThat(query("SELECT * FROM mart.ends")).containsExactly("/shoes /pay");
        List<?> commits = files(warehouse(), "\\d{20}\\.json");
        engine().run(job);
        assertThat(files(warehouse(), "\\d{20}\\.json")).isEqualTo(commits);
    }

    @ParameterizedTest
    @ValueSource(strings = {"true", "false"})
    void tiesAreSettledWhereverAnOrderCounts(String kernel) {
        Engine engine = engine(Map.of("spark.varve.kernel", kernel));
        String events = ordered(
                "SELECT 1 AS who, TIMESTAMP'2026-03-02 10:00:00Z' AS ts, * FROM VALUES (NULL, '/bag'), (9, '/shoes'), (10, '/cart') t(i, page)",
                "ts",
                "i");
        assertThat(rows(
                        engine,
                        Varve.sessions(events)
                                .entity("who")
                                .measure("a", first("page"))
                                .measure("z", last("page")),
                        "a",
                        "z"))
                .containsExactly("/shoes /cart");
        assertThat(rows(engine, select(events).distinct("who"), "page")).containsExactly("/shoes");
        RetentionRecipe cohorts = retention(events).entity("who").by("page");
        assertThat(rows(engine, cohorts, "page")).containsExactly("/shoes");
        assertThat(rows(engine, cohorts.ages(Ages.ROLLING), "page")).containsExactly("/shoes");
        assertThat(rows(engine, funnel(events, "cart", "shoes").time("ts"), "step", "reached"))
                .containsExactlyInAnyOrder("1 1", "2 0");
        assertThat(rows(engine, funnel(events, "shoes", "cart").same("who"), "step", "reached"))
                .containsExactlyInAnyOrder("1 1", "2 1");
    }

    @Test
    void aTieMayBeOfAnyPlainType() {
        String events = ordered(
                """
                SELECT TIMESTAMP'2026-03-02 10:00:00Z' AS ts, * FROM VALUES
                  ('text', 'a', 0D, 0.0, true, 'm'), ('text', 'ab', 0D, 0.0, true, 'z'), ('text', '', 0D, 0.0, true, 'y'),
                  ('double', '', -1D, 0.0, true, 'y'), ('double', '', double('NaN'), 0.0, true, 'z'), ('double', '', 5D, 0.0, true, 'm'),
                  ('decimal', '', 0D, -1.5, true, 'y'), ('decimal', '', 0D, 2.5, true, 'z'),
                  ('boolean', '', 0D, 0.0, true, 'z'), ('boolean', '', 0D, 0.0, false, 'y') t(kind, s, d, n, b, v)""",
                "ts",
                "s",
                "d",
                "n",
                "b");
        assertThat(rows(
                        engine(),
                        aggregate(events).by("kind").measure("a", first("v")).measure("z", last("v")),
                        "a",
                        "z"))
                .hasSize(4)
                .containsOnly("y z");
    }

    @Test
    void rowsThatNothingOrdersTakeAnAttemptAsFarAsAnyOrderWould() {
        String events = TestSpark.view(
                """
                SELECT who, timestamp_seconds(second) AS ts, explode(split(pages, ' ')) AS page FROM VALUES
                  (1, 0, 'x y x y'), (2, 0, 'x'), (2, 1, 'y x y'), (3, 0, 'xy x xy x'), (4, 0, 'x x x y'), (5, 0, 'xy') t(who, second, pages)""");
        FunnelRecipe funnel = funnel(events, "x", "y", "x", "y").time("ts").by("who");
        assertThat(reached(funnel)).containsExactly("1 1111", "2 1111", "3 1111", "4 1110", "5 1000");
        assertThat(reached(funnel.counting(FunnelCounting.ATTEMPTS))).contains("1 2211", "2 2211", "5 1000");
    }

    private List<String> reached(FunnelRecipe funnel) {
        return query("SELECT who, array_join(sort_array(collect_list(reached), false), '') FROM "
                + TestSpark.view(engine().dataset(funnel)) + " GROUP BY who ORDER BY who");
    }

    private static String unordered(String timestamp) {
        return TestSpark.view("SELECT DATE'2026-03-02' AS shard_date, 1 AS who, page, " + timestamp
                + " FROM VALUES (36000L, 'zoo'), (39600L, 'apple') t(second, page)");
    }

    @Test
    void firstAndLastAreRefusedUntilAnOrderIsStated() {
        Stream.of(
                        "timestamp_seconds(second) AS ts",
                        "second * 1000000 AS event_timestamp",
                        "named_struct('at', timestamp_seconds(second)) AS header")
                .forEach(timestamp -> assertThat(failure(ErrorCode.AMBIGUOUS_JOB, () -> engine().dataset(
                                        aggregate(unordered(timestamp)).measure("p", last("page")))))
                        .hasMessageContainingAll("eventTime", "time: shard_date"));
        AggregateRecipe opening =
                aggregate(unordered("timestamp_seconds(second) AS ts")).measure("p", first("page"));
        assertThat(rows(engine(), opening.time("ts"), "p")).containsExactly("zoo");
        assertThat(rows(engine(), opening.time("shard_date"), "p")).containsExactly("apple");
        assertThat(rows(engine(), aggregate(unordered("second")).measure("p", first("page")), "p"))
                .containsExactly("apple");
    }

    @Test
    void distinctAndRetentionAreRefusedOnlyWhereTheOrderWouldShow() {
        String events = unordered("timestamp_seconds(second) AS ts");
        assertThat(rows(engine(), select(events).columns("who").distinct("who"), "who"))
                .containsExactly("1");
        assertThat(rows(engine(), retention(events).entity("who").by("who"), "who", "size"))
                .containsExactly("1 1");
        for (Recipe<?> recipe : List.of(
                select(events).distinct("who"), retention(events).entity("who").by("page"))) {
            assertThat(failure(ErrorCode.AMBIGUOUS_JOB, () -> engine().run(job("mart.r", recipe))))
                    .hasMessageContainingAll("go by ts", "eventTime");
        }
        assertThat(engine().tables()).isEmpty();
    }
}
