package dev.varve.runtime.refresh;

import static dev.varve.api.Varve.*;
import static dev.varve.runtime.testing.TestSpark.SPARK;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.Check;
import dev.varve.api.Job;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Recipe;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.RunOptions;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.DayRange;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.connectors.storage.TableLock;
import dev.varve.runtime.Engine;
import dev.varve.runtime.compile.Folding;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.Test;

/** What a refresh redoes, and why. */
class IncrementalRefreshTest extends EngineSandbox {
    private static final String RESULT = "mart.r";
    private static final TrailingRecipe WEEKLY_SUM = trailing("app.events").measure("s", sum("x").over(days(7)));

    /** One row a day, from March 1st. */
    private void createSource(int days) {
        sql(
                "CREATE TABLE <app.events> USING delta PARTITIONED BY (day) AS SELECT date_add(DATE'2026-03-01', CAST(id AS INT)) AS day, 'a' AS who, 1 AS x FROM range("
                        + days + ")");
    }

    private void add(String day, String who, int x) {
        sql("INSERT INTO <app.events> VALUES (DATE'2026-" + day + "', '" + who + "', " + x + ")");
    }

    private TableReport run(Recipe<?> recipe) {
        return run(recipe, options());
    }

    private TableReport run(Recipe<?> recipe, RunOptions options) {
        return engine().run(job(RESULT, recipe), options).table(RESULT);
    }

    private static LocalDate day(String day) {
        return LocalDate.parse("2026-" + day);
    }

    private static void assertReplaced(TableReport report, String start, String end) {
        assertThat(report.action()).isEqualTo(Action.REFRESHED);
        assertThat(report.replaced()).containsExactly(new DayRange(day(start), day(end)));
    }

    private static void assertRebuilt(TableReport report, String reason) {
        assertThat(report.action()).isEqualTo(Action.BUILT);
        assertThat(report.reason()).contains(reason);
    }

    @Test
    void anOldChangeRepairsJustTheWindowsThatReachIt() {
        createSource(31);
        run(WEEKLY_SUM);
        sql("UPDATE <app.events> SET x = 11 WHERE day = '2026-03-05'");
        TableReport planned = engine().plan(job(RESULT, WEEKLY_SUM)).table(RESULT);
        TableReport report = run(WEEKLY_SUM);
        assertReplaced(planned, "03-05", "03-11");
        assertReplaced(report, "03-05", "03-11");
        assertThat(report.reason()).isEqualTo("app.events changed on 2026-03-05");
        assertThat(report.rowsWritten()).isEqualTo(7);
        assertThat(planned.bytesRead()).isEqualTo(report.bytesRead());
        assertThat(query("SELECT s FROM mart.r WHERE day(period) BETWEEN 4 AND 12 ORDER BY period"))
                .containsExactly("4", "15", "16", "17", "17", "17", "17", "17", "7");
    }

    @Test
    void aLongWindowOverALargeSourceReadsFiveDaysANight() {
        createSource(31);
        sql("INSERT INTO <app.events> SELECT day, concat('u', day(day) % 20), 1 FROM <app.events>");
        Engine engine = engine(Map.of(Folding.STATES_SETTING, "0"));
        Job job = job(
                RESULT,
                trailing("app.events")
                        .measure("users", Varve.countDistinct("who").over(days(14))));
        long bytesPerDay = engine.run(job).table(RESULT).bytesRead() / 31;
        for (String night : List.of("04-01", "04-02", "04-03")) {
            add(night, "u11", 1);
            assertThat(engine.run(job).table(RESULT).bytesRead()).isBetween(3 * bytesPerDay, 5 * bytesPerDay);
        }
        sql("UPDATE <app.events> SET who = 'a' WHERE day = '2026-03-24'");
        engine.run(job);
        assertThat(query("SELECT period, users FROM mart.r ORDER BY 1"))
                .hasSize(34)
                .isEqualTo(TestSpark.lines(
                        sql("SELECT d.day, count(DISTINCT e.who) FROM <app.events> d JOIN <app.events> e"
                                + " ON e.day BETWEEN d.day - 13 AND d.day GROUP BY 1 ORDER BY 1")));
    }

    @Test
    void theAsOfDayMovesOnAndGoesBackOnlyWithARebuild() {
        createSource(1);
        run(WEEKLY_SUM, options().asOf(day("03-01")));
        assertReplaced(run(WEEKLY_SUM, options().asOf(day("03-06"))), "03-02", "03-06");
        TableReport again = run(WEEKLY_SUM, options().asOf(day("03-03")));
        assertThat(again.action()).isEqualTo(Action.UNCHANGED);
        assertThat(again.warnings()).singleElement().asString().contains("stays as of 2026-03-06");
        assertThat(query("SELECT count(*) FROM mart.r")).containsExactly("6");
        run(WEEKLY_SUM, options().asOf(day("03-03")).rebuild());
        assertThat(query("SELECT count(*) FROM mart.r")).containsExactly("3");
    }

    @Test
    void allRecipesOfARunReadOneVersion() {
        createSource(2);
        AggregateRecipe total = aggregate("app.events").measure("n", count("*"));
        Job job = job("mart.one", total).table("mart.two", total);
        engine().progress((table, stage) -> {
                    if (table.equals("mart.one") && stage.equals("committed")) {
                        add("03-02", "b", 1);
                    }
                })
                .run(job);
        assertThat(query("SELECT * FROM mart.one, mart.two")).containsExactly("2 2");
        engine().run(job);
        assertThat(query("SELECT * FROM mart.one, mart.two")).containsExactly("3 3");
    }

    @Test
    void aRebuildRemovesPeriodsUnderDynamicOverwrite() {
        createSource(2);
        AggregateRecipe daily = aggregate("app.events").per(DAY).measure("n", count("*"));
        run(daily);
        sql("DELETE FROM <app.events> WHERE day = '2026-03-01'");
        run(daily, options().rebuild());
        assertThat(query("SELECT * FROM mart.r")).containsExactly("2026-03-02 1");
    }

    @Test
    void compactionOfEitherTableIsNoChange() {
        createSource(2);
        add("03-01", "b", 1);
        run(WEEKLY_SUM);
        sql("OPTIMIZE <app.events>");
        sql("OPTIMIZE <mart.r> ZORDER BY (s)");
        assertThat(engine().table("app.events").files()).isEqualTo(2);
        assertThat(run(WEEKLY_SUM).action()).isEqualTo(Action.UNCHANGED);
        sql("DELETE FROM <app.events> WHERE who = 'b'");
        assertReplaced(run(WEEKLY_SUM), "03-01", "03-02");
    }

    @Test
    void aRestoredOrRecreatedSourceIsFollowed() {
        createSource(2);
        add("03-03", "a", 5);
        run(WEEKLY_SUM);
        sql("RESTORE TABLE <app.events> TO VERSION AS OF 0");
        assertThat(run(WEEKLY_SUM).reason()).contains("was restored");
        assertThat(query("SELECT s FROM mart.r ORDER BY period")).containsExactly("1", "2");
        delete(location("app.events"));
        createSource(1);
        assertRebuilt(run(WEEKLY_SUM), "dropped and made again");
        assertThat(query("SELECT s FROM mart.r")).containsExactly("1");
    }

    @Test
    void aRestoredTargetCatchesUp() {
        createSource(2);
        run(WEEKLY_SUM);
        add("03-03", "a", 5);
        run(WEEKLY_SUM);
        sql("RESTORE TABLE <mart.r> TO VERSION AS OF 0");
        assertReplaced(run(WEEKLY_SUM), "03-03", "03-03");
        assertThat(query("SELECT s FROM mart.r ORDER BY period")).containsExactly("1", "2", "7");
    }

    @Test
    void aLateFirstRowFillsItsGroupsQuietDays() {
        createSource(22);
        add("03-20", "X", 1);
        run(WEEKLY_SUM.by("who"));
        add("03-01", "X", 1);
        run(WEEKLY_SUM.by("who"));
        assertThat(String.join("", query("SELECT s FROM mart.r WHERE who = 'X' ORDER BY period")))
                .isEqualTo("1111111" + "0".repeat(12) + "111");
    }

    @Test
    void aNewValueGivesOldRowsZeroAndNamesStayWithTheirValues() {
        createSource(1);
        PivotRecipe recipe = pivot("app.events").per(DAY).across("who").measure("n", count("*"));
        run(recipe);
        add("03-02", "A", 1);
        assertThat(run(recipe).reason()).contains("the values of who changed");
        run(recipe, options().rebuild());
        assertThat(query("SELECT period, a, A_2 FROM mart.r ORDER BY period"))
                .containsExactly("2026-03-01 1 0", "2026-03-02 0 1");
    }

    @Test
    void aReturnInALaterRunIsNoNewUser() {
        createSource(0);
        add("01-05", "u", 1);
        RetentionRecipe recipe = retention("app.events").entity("who").per(WEEK);
        run(recipe);
        add("03-02", "u", 1);
        run(recipe);
        assertThat(query("SELECT cohort, age FROM mart.r WHERE retained = 1 ORDER BY age"))
                .containsExactly("2026-01-05 0", "2026-01-05 8");
    }

    @Test
    void aNightDoesNotOpenOldFilesAndSurvivesDamagedState() throws IOException {
        createSource(30);
        Job job = job("mart.retention", retention("app.events").entity("who").per(WEEK))
                .table("mart.cohorts", cohort("app.events").entity("who").trait("big", some("x > 1")))
                .table("mart.pivot", pivot("app.events").across("who").measure("x", sum("x")))
                .table(
                        "mart.active",
                        trailing("app.events")
                                .by("who")
                                .measure("n", countDistinct("x").over(days(7))));
        engine().run(job);
        add("03-31", "b", 2);
        List<Path> old = files(location("app.events"), "day=2026-03-[01].");
        for (Path partition : old) {
            Files.move(partition, folder.resolve(partition.getFileName()));
        }
        assertThat(engine().run(job).tables()).allMatch(table -> table.action() == Action.REFRESHED);
        for (Path partition : old) {
            Files.move(folder.resolve(partition.getFileName()), partition);
        }
        assertThat(files(location("mart.retention"), "partials-.*")).hasSize(2);

        for (Path state : files(location("mart.retention").resolve("_varve"), "part-.*parquet")) {
            Files.write(state, new byte[(int) Files.size(state)]);
        }
        add("04-01", "b", 2);
        assertRebuilt(engine().run(job).table("mart.retention"), "lost or damaged");
        assertThat(files(location("mart.retention"), "partials-.*")).hasSize(1);
        engine().verify(job);
    }

    @Test
    void whateverIsUnknownLeadsToARebuildThatSaysWhy() {
        createSource(2);
        run(WEEKLY_SUM);
        sql("UPDATE <mart.r> SET s = 99");
        assertThat(failure(ErrorCode.VERIFICATION_FAILED, () -> engine().verify(job(RESULT, WEEKLY_SUM))))
                .hasMessageContainingAll("2026-03-01", "99", "rebuild");
        assertRebuilt(run(WEEKLY_SUM), "someone else wrote to mart.r (UPDATE)");
        TrailingRecipe other = WEEKLY_SUM.where("x > 0");
        assertRebuilt(run(other), "definition changed");

        sql(
                "ALTER TABLE <app.events> SET TBLPROPERTIES (delta.enableTypeWidening = true, delta.checkpointInterval = 1)");
        sql("ALTER TABLE <app.events> ADD COLUMN unused STRING");
        assertThat(run(other).action()).isEqualTo(Action.UNCHANGED);
        sql("ALTER TABLE <app.events> ALTER COLUMN x TYPE BIGINT");
        assertRebuilt(run(other), "columns that it uses changed");

        sql("DELETE FROM <app.events> WHERE day = '2026-03-01'");
        sql("ALTER TABLE <app.events> ADD COLUMN more STRING");
        files(location("app.events"), "0+[0-4]\\..*").forEach(this::delete);
        assertRebuilt(run(other), "no longer has every change");
        assertThat(query("SELECT period, s FROM mart.r")).containsExactly("2026-03-02 1");
    }

    @Test
    void aCatalogsDeltaTableIsRefreshedByChangeToo() {
        sql("CREATE TABLE default.in_catalog USING delta AS SELECT DATE'2026-03-01' AS period, 1 AS x");
        AggregateRecipe daily =
                aggregate("spark_catalog.default.in_catalog").per(DAY).measure("x", sum("x"));
        run(daily);
        assertThat(run(daily).action()).isEqualTo(Action.UNCHANGED);
        assertThat(engine().table(RESULT).version()).isZero();
        sql("INSERT INTO default.in_catalog VALUES (DATE'2026-03-02', 2)");
        assertReplaced(run(daily), "03-02", "03-02");
    }

    @Test
    void aUdfIsRecomputedUnlessItHasARevision() {
        createSource(1);
        SPARK.udf()
                .register(
                        "twice",
                        (org.apache.spark.sql.api.java.UDF1<Integer, Integer>) x -> 2 * x,
                        DataTypes.IntegerType);
        AggregateRecipe recipe = aggregate("app.events").measure("s", sum("twice(x)"));
        run(recipe);
        assertRebuilt(run(recipe), "UDF");
        run(recipe.revision(1));
        assertThat(run(recipe.revision(1)).action()).isEqualTo(Action.UNCHANGED);
    }

    @Test
    void aBackfillLeavesOtherChangesPending() {
        createSource(20);
        run(WEEKLY_SUM);
        sql("UPDATE <app.events> SET x = 11 WHERE day IN ('2026-03-02', '2026-03-18')");
        assertReplaced(run(WEEKLY_SUM, options().backfill(day("03-07"), day("03-09"))), "03-07", "03-09");
        assertThat(query("SELECT day(period) FROM mart.r WHERE s > 10 ORDER BY 1"))
                .containsExactly("7", "8");
        assertThat(run(WEEKLY_SUM).replaced()).hasToString("[2026-03-02 to 2026-03-06, 2026-03-18 to 2026-03-20]");
        engine().verify(job(RESULT, WEEKLY_SUM));
    }

    @Test
    void changesFlowDownstreamAndAFailedCheckSkipsOnlyDependants() {
        createSource(20);
        Job job = job("mart.weekly", trailing("mart.daily").measure("s", sum("x").over(days(7))))
                .table(
                        "mart.daily",
                        aggregate("app.events").per(DAY).measure("x", sum("x")).check(expect("x < 100")))
                .table("mart.other", aggregate("app.events").measure("x", sum("x")));
        engine().run(job);
        add("03-03", "a", 1);
        assertReplaced(engine().plan(job).table("mart.weekly"), "03-03", "03-09");
        RunReport report = engine().run(job);
        assertReplaced(report.table("mart.weekly"), "03-03", "03-09");
        assertThat(sql("DESCRIBE HISTORY <mart.weekly>").first().<String>getAs("userMetadata"))
                .contains(report.id());

        add("03-04", "a", 500);
        VarveException failure = failure(ErrorCode.CHECK_FAILED, () -> engine().run(job));
        assertThat(failure).hasMessageContainingAll("2026-03-04", "501");
        assertThat(failure.report().orElseThrow().tables())
                .extracting(TableReport::action)
                .containsExactly(Action.FAILED, Action.SKIPPED, Action.REFRESHED);
        assertThat(query("SELECT max(x) FROM mart.daily")).containsExactly("2");
        assertThat(engine().history().map(RunReport::status))
                .containsExactlyInAnyOrder(Status.SUCCEEDED, Status.SUCCEEDED, Status.FAILED);
    }

    @Test
    void everyKindOfCheckCanFailAlsoOnAnUnchangedTable() {
        createSource(2);
        AggregateRecipe daily =
                aggregate("app.events").per(DAY).measure("x", sum("x")).derive("nothing", "nullif(x, 1)");
        run(
                daily.check(notNull("x"))
                        .check(unique("period"))
                        .check(minRows(2))
                        .check(fresh(days(2))),
                options().asOf(day("03-04")));
        for (Check check : List.of(notNull("x", "nothing"), unique("x"), minRows(3), fresh(days(1)))) {
            failure(
                    ErrorCode.CHECK_FAILED,
                    () -> run(daily.check(check), options().asOf(day("03-04"))));
        }
    }

    @Test
    void nothingThatCannotBeRecomputedIsOverwritten() {
        createSource(1);
        sql("CREATE TABLE <mart.r> USING delta AS SELECT 1 AS precious");
        failure(ErrorCode.WOULD_LOSE_DATA, () -> run(WEEKLY_SUM));
        run(WEEKLY_SUM, options().allowLoss(RESULT));
        write("e_20260301.csv", "a\n1\n");
        engine().run(job("app.migrated", migrate("e_{yyyyMMdd}.csv")));
        failure(ErrorCode.WOULD_LOSE_DATA, () -> engine().run(job("app.migrated", WEEKLY_SUM)));
        failure(ErrorCode.WOULD_LOSE_DATA, () -> engine().run(job("app.migrated", load("e_20260301.csv"))));
        failure(ErrorCode.CYCLE, () -> engine().run(job("app.events", WEEKLY_SUM)));
        failure(ErrorCode.INVALID_JOB, () -> engine().run(job("app.all", load("warehouse/"))));
        failure(ErrorCode.INVALID_JOB, () -> engine().run(job("app...", WEEKLY_SUM)));
    }

    @Test
    void aRunWithNothingToDoAsksForNoSpark() {
        write("e_20260301.csv", "x\n1\n");
        Job job = job("app.events", migrate("e_{yyyyMMdd}.csv")).table(RESULT, WEEKLY_SUM);
        engine().run(job);
        Engine idle = Engine.onDemand(
                        () -> {
                            throw new AssertionError("Spark was asked for");
                        },
                        new Configuration())
                .warehouse(warehouse().toString())
                .clock(CLOCK);
        assertThat(idle.run(job).tables()).hasSize(2).allMatch(table -> table.action() == Action.UNCHANGED);
        assertThat(idle.tables())
                .extracting(table -> table.name() + table.version())
                .containsExactly("app.events0", "mart.r0");
        assertThat(idle.history()).hasSize(2);
    }

    @Test
    void aWriterThatLosesTheCommitOrTheLockIsBusy() {
        createSource(1);
        run(WEEKLY_SUM);
        add("03-02", "a", 1);
        failure(ErrorCode.TABLE_BUSY, () -> engine().progress((table, stage) -> {
                    if (stage.equals("committing")) {
                        sql("INSERT INTO <mart.r> SELECT * FROM <mart.r>");
                    }
                })
                .run(job(RESULT, WEEKLY_SUM)));
        try (TableLock lock =
                TableLock.take(new org.apache.hadoop.fs.Path(location(RESULT).toUri()), RESULT, Duration.ZERO)) {
            failure(ErrorCode.TABLE_BUSY, () -> run(WEEKLY_SUM));
        }
        assertRebuilt(run(WEEKLY_SUM), "someone else wrote");
    }

    @Test
    void aCheckpointOfALaterFormatIsRefused() {
        createSource(1);
        sql("CREATE TABLE <mart.r> (a INT) USING delta TBLPROPERTIES ('varve.checkpoint' = '{\"format\": 2}')");
        failure(ErrorCode.UNSUPPORTED_VERSION, () -> run(WEEKLY_SUM));
    }
}
