package dev.varve.runtime.refresh;

import static dev.varve.api.Varve.count;
import static dev.varve.api.Varve.days;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Capture;
import dev.varve.api.Gaps;
import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.RunOptions;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.runtime.testing.EngineSandbox;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** A row is complete only where no shard that has yet to come could change it. */
class MissingDaysTest extends EngineSandbox {
    private static final Migration SHARDS = Varve.migrate("e_{yyyyMMdd}.csv").eventTime("ts");
    private static final Migration ORIGINS =
            Varve.migrate().origin("web", "web/e_{yyyyMMdd}.csv").origin("app", "app/e_{yyyyMMdd}.csv");

    private static LocalDate march(int day) {
        return LocalDate.of(2026, 3, day);
    }

    private void shards(String folder, int... days) {
        for (int day : days) {
            write(folder + "e_202603%02d.csv".formatted(day), "u,ts\nann,%sT12:00:00Z\n".formatted(march(day)));
        }
    }

    private static TrailingRecipe daily(String source) {
        return Varve.trailing(source).measure("n", count("*"));
    }

    /** The days of the month that have a row which is not complete. */
    private String open(String table) {
        return String.join(
                " ",
                read(table).where("NOT complete").selectExpr("day(period)").distinct().collectAsList().stream()
                        .map(row -> row.getInt(0))
                        .sorted()
                        .map(String::valueOf)
                        .toList());
    }

    @Test
    void aDayWithoutAShardOpensJustTheRowsThatItCouldChange() {
        shards("", 1, 2, 4, 5, 6);
        Job job = job("app.e", SHARDS)
                .table("m.daily", daily("app.e"))
                .table(
                        "m.window",
                        Varve.trailing("app.e").measure("n", count("*").over(days(2))))
                .table("m.cohorts", Varve.retention("app.e").entity("u"))
                .table("m.kinds", Varve.lifecycle("app.e").entity("u"))
                .table(
                        "m.funnel",
                        Varve.funnel("app.e")
                                .entity("u")
                                .per(Grain.DAY)
                                .step("a", "true")
                                .step("b", "true")
                                .within(Duration.ofHours(20)))
                .table("m.visits", Varve.sessions("app.e").entity("u").gap(Duration.ofHours(12)));
        RunOptions asOf = Varve.options().asOf(march(7));
        engine().run(job, asOf);
        assertThat(open("m.daily")).isEqualTo("3 7");
        assertThat(open("m.window")).isEqualTo("1 3 4 7");
        assertThat(open("m.cohorts")).isEqualTo("3 7");
        assertThat(open("m.kinds")).isEqualTo("3 4 5 6 7");
        assertThat(open("m.funnel")).isEqualTo("2 6");
        assertThat(open("m.visits")).isEqualTo("2 6");

        write("e_20260303.csv", "u,ts\n");
        engine().run(job, asOf);
        assertThat(Stream.of("m.daily", "m.window", "m.cohorts", "m.kinds", "m.funnel", "m.visits")
                        .map(this::open))
                .containsExactly("7", "1 7", "7", "7", "6", "6");
    }

    @Test
    void aCohortThatBeginsAfterAMissingDayMayYetLoseMembers() {
        shards("", 1, 3, 4);
        write("e_20260303.csv", "u,ts\nbob,2026-03-03T12:00:00Z\n");
        engine().run(job("app.e", SHARDS)
                .table("m.cohorts", Varve.retention("app.e").entity("u")));
        assertThat(query("SELECT day(cohort), age FROM m.cohorts WHERE complete ORDER BY ALL"))
                .containsExactly("1 0", "1 2", "1 3");
    }

    @Test
    void emptyGapsAreDaysWithoutRows() {
        shards("", 1, 2, 4);
        RunOptions asOf = Varve.options().asOf(march(5));
        engine().run(job("app.e", SHARDS).table("m.daily", daily("app.e")), asOf);
        assertThat(open("m.daily")).isEqualTo("3 5");
        RunReport run = engine().run(job("app.e", SHARDS.gaps(Gaps.EMPTY)).table("m.daily", daily("app.e")), asOf);
        assertThat(run.table("app.e").action()).isEqualTo(Action.UNCHANGED);
        assertThat(run.table("app.e").warnings()).isEmpty();
        assertThat(query("SELECT n, complete FROM m.daily ORDER BY period"))
                .containsExactly("1 true", "1 true", "0 true", "1 true", "0 true");
    }

    @Test
    void missingDaysAreHandedOnByWhateverLiesBetween() {
        shards("", 1, 2, 4, 5);
        Job job = job("app.e", SHARDS)
                .table("app.selected", Varve.select("app.e"))
                .table("app.queried", Varve.sql("SELECT u, shard_date FROM app.e"))
                .table("app.grouped", Varve.view("SELECT shard_date, count(*) AS n FROM app.e GROUP BY ALL"))
                .table("app.counted", Varve.aggregate("app.e").per(Grain.DAY).measure("n", count("*")));
        List<String> sources = List.of("app.selected", "app.queried", "app.grouped", "app.counted", "e_{yyyyMMdd}.csv");
        for (int i = 0; i < sources.size(); i++) {
            job = job.table("m.t" + i, daily(sources.get(i)));
        }
        engine().run(job);
        for (int i = 0; i < sources.size(); i++) {
            assertThat(open("m.t" + i)).as(sources.get(i)).isEqualTo("3");
        }
    }

    @Test
    void aLookupByDayWaitsForItsOwnShards() {
        shards("", 1, 2, 3);
        write("plans_20260301.csv", "u,plan\nann,free\n");
        engine().run(job("app.e", SHARDS)
                .table("app.plans", Varve.migrate("plans_{yyyyMMdd}.csv").dateColumn("since"))
                .table(
                        "m.daily",
                        daily("app.e")
                                .lookup(Varve.lookup("app.plans")
                                        .key("u")
                                        .asOf("since")
                                        .of(Capture.CHANGES)
                                        .columns("plan"))
                                .by("plan")));
        assertThat(open("m.daily")).isEqualTo("2 3");
    }

    @Test
    void aMissingShardOpensBothDaysThatItsRowsLieOnInAnotherZone() {
        for (int day : new int[] {1, 2, 4, 5}) {
            write(
                    "e_2026030%d.csv".formatted(day),
                    "u,ts\nann,%1$sT12:00:00Z\nbob,%1$sT23:30:00Z\n".formatted(march(day)));
        }
        engine().run(job("app.e", SHARDS)
                .zone(ZoneId.of("Europe/Rome"))
                .table("m.daily", daily("app.e").time("ts")));
        assertThat(open("m.daily")).isEqualTo("3 4 6");
    }

    @Test
    void anOriginThatLagsKeepsItsDaysOpenUntilItIsSaidToHaveEnded() {
        shards("web/", 1, 2, 3, 4, 5);
        shards("app/", 1, 2);
        RunOptions asOf = Varve.options().asOf(march(5));
        assertThat(failure(ErrorCode.MISSING_SHARDS, () -> engine().run(job("app.e", ORIGINS.gaps(Gaps.FAIL)), asOf)))
                .hasMessageContaining("2026-03-03 to 2026-03-05 of app");
        assertThat(failure(ErrorCode.CHECK_FAILED, () -> engine().run(
                                job("app.e", ORIGINS.check(Varve.fresh(days(1)))), asOf)))
                .hasMessageContaining("the origin app");
        engine().run(job("app.e", ORIGINS).table("m.daily", daily("app.e")), asOf);
        assertThat(open("m.daily")).isEqualTo("3 4 5");

        Migration ended = ORIGINS.until("app", march(2)).gaps(Gaps.FAIL).check(Varve.fresh(days(1)));
        engine().run(job("app.e", ended).table("m.daily", daily("app.e")), asOf);
        assertThat(open("m.daily")).isEmpty();
    }

    @Test
    void anAgeOfNoDaysAsksForTheAsOfDaysOwnShard() {
        shards("", 9, 10);
        Job job = job("app.e", SHARDS.check(Varve.fresh(days(0))));
        assertThat(failure(ErrorCode.CHECK_FAILED, () -> engine().run(
                                job, Varve.options().asOf(march(11)))))
                .hasMessageContaining("no row of 2026-03-11");
        assertThat(engine().run(job, Varve.options().asOf(march(10)))
                        .table("app.e")
                        .action())
                .isEqualTo(Action.BUILT);
        failure(ErrorCode.INVALID_JOB, () -> count("*").over(days(0)));
    }

    @Test
    void rowsThatAnotherTimeDatesAfterTheirTablesAsOfDayCount() {
        write("e_20260301.csv", "u,ts\nann,2026-03-01T10:00:00Z\nbob,2026-03-01T23:30:00Z\n");
        engine().run(job("app.e", SHARDS)
                .zone(ZoneId.of("Europe/Rome"))
                .table("m.seen", Varve.aggregate("app.e").per(Grain.DAY).by("u").measure("seen", Varve.max("ts")))
                .table("m.daily", daily("m.seen").time("seen")));
        assertThat(query("SELECT day(period), n, complete FROM m.daily ORDER BY period"))
                .containsExactly("1 1 true", "2 1 false");
    }

    @Test
    void theDaysAfterTheLastRowOfAFileOrALoadAreOpen() {
        write("orders.csv", "day\n2026-03-01\n2026-03-03\n");
        Job job = job("app.orders", Varve.load("orders.csv"))
                .table("m.loaded", daily("app.orders").time("day"))
                .table("m.direct", daily("orders.csv").time("day"));
        RunOptions asOf = Varve.options().asOf(march(5));
        engine().run(job, asOf);
        assertThat(Stream.of("m.loaded", "m.direct").map(this::open)).containsOnly("4 5");
        write("orders.csv", "day\n2026-03-01\n2026-03-03\n2026-03-05\n");
        engine().run(job, asOf);
        assertThat(Stream.of("m.loaded", "m.direct").map(this::open)).containsOnly("");
    }

    @Test
    void theFirstShardWithoutAnyTimeIsRefused() {
        shards("", 1);
        write("e_20260302.csv", "u,ts\nann,2026-03-02T12:00:00Z\nbob,\n");
        Job job = job("app.e", SHARDS).table("m.daily", daily("app.e").time("ts"));
        engine().run(job);
        write("e_20260303.csv", "u,ts\nann,\nbob,\n");
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(job))).hasMessageContaining("2026-03-03");
        engine().run(job, Varve.options().allowLoss("m.daily"));
        shards("", 4);
        engine().run(job);
        assertThat(query("SELECT n FROM m.daily ORDER BY period")).containsExactly("1", "1", "0", "1");
    }

    @Test
    void daysAfterALoadsLastRowAreOpenWhateverLiesBetween() {
        shards("", 1, 2);
        Job job = job("app.l", Varve.load("e_*.csv"))
                .table("app.e", SHARDS.gaps(Gaps.EMPTY))
                .table("app.l_query", Varve.sql("select * from app.l"))
                .table("app.l_select", Varve.select("app.l_query"))
                .table("app.l_view", Varve.view("select distinct * from app.l"))
                .table("app.e_query", Varve.sql("select * from app.e"));
        for (String source : List.of("l_select", "l_view", "e_query")) {
            job = job.table("m." + source, daily("app." + source).time("ts"));
        }
        engine().run(job, Varve.options().asOf(march(4)));
        assertThat(Stream.of("m.l_select", "m.l_view", "m.e_query").map(this::open))
                .containsExactly("3 4", "3 4", "");
    }
}
