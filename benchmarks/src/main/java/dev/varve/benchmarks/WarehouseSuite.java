package dev.varve.benchmarks;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Lookup;
import dev.varve.api.Varve;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.function.IntFunction;
import java.util.function.LongFunction;
import java.util.stream.IntStream;

/** A job of many tables: how much of the source each reads after a change, and how planning grows with their number. */
record WarehouseSuite(Workload workload) {
    private static final String USERS = "dim.users";
    private static final Lookup CHANNEL = Varve.lookup(USERS).key("user_id");
    private static final Job MARTS = Varve.job()
            .table(
                    "mart.daily",
                    Varve.aggregate(Contest.EVENTS)
                            .lookup(CHANNEL)
                            .per(Grain.DAY)
                            .by("channel")
                            .measure("cents", Varve.sum("cents")))
            .table(
                    "mart.weekly",
                    Varve.trailing(Contest.EVENTS)
                            .lookup(CHANNEL)
                            .by("channel")
                            .measure("cents", Varve.sum("cents").over(Varve.days(7))))
            .table(
                    "mart.sql",
                    Varve.sql(
                                    "SELECT shard_date, sum(sum(cents)) OVER (ORDER BY shard_date RANGE 6 PRECEDING) AS cents FROM "
                                            + Contest.EVENTS + " GROUP BY 1")
                            .time("shard_date")
                            .reach(Contest.EVENTS, 6, 0))
            .table("mart.sessions", SequenceContests.SESSIONS)
            .table("mart.funnel", SequenceContests.FUNNEL.per(Grain.DAY));

    /** The dimension has every user so far, and is written whole each time. */
    void daysRead() throws IOException {
        Path all = workload.shards(Workload.USUAL_DAYS, Workload.Users.LONG);
        Path arrived = Files.createDirectories(workload.fresh("arrived"));
        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("marts").toString());
        LongFunction<RunReport> run =
                moved -> engine.run(MARTS.table(Contest.EVENTS, Varve.migrate(arrived + Workload.PATTERN))
                        .table(
                                USERS,
                                Varve.sql("SELECT DISTINCT user_id, if(user_id = " + moved
                                        + ", 'moved', string(user_id % 5)) AS channel FROM " + Contest.EVENTS)));
        int last = Workload.USUAL_DAYS - 1;
        IntStream.range(0, last).forEach(day -> RefreshSuite.link(all, arrived, day));
        Workload.requireEqual(
                "the first run", Action.BUILT, run.apply(-1).table(USERS).action());
        RefreshSuite.link(all, arrived, last);
        RunReport night = run.apply(-1);
        long user = engine.query("SELECT user_id FROM " + Contest.EVENTS
                        + " GROUP BY 1 HAVING count(DISTINCT shard_date) = 3 ORDER BY 1 DESC")
                .first()
                .getLong(0);
        RunReport moved = run.apply(user);
        double bytesPerDay = Files.size(all.resolve(Workload.shardName(last, ".parquet")));
        Measurement.header(
                "Table", "Days read after a new day with its users", "After a change to a user who has rows on 3 days");
        night.tables().stream()
                .map(TableReport::table)
                .filter(name -> name.startsWith("mart."))
                .forEach(name -> Measurement.row(
                        name,
                        Math.round(night.table(name).bytesRead() / bytesPerDay),
                        Math.round(moved.table(name).bytesRead() / bytesPerDay)));
        engine.verify(MARTS, Varve.options().select("mart.daily").select("mart.weekly"));
    }

    /** Each table reads the one of half its number. */
    void manyTables() {
        String warehouse = workload.fresh("many").toString();
        Engine engine = Engine.on(workload.spark()).warehouse(warehouse);
        IntFunction<Job> job = tables -> IntStream.range(1, tables)
                .boxed()
                .reduce(
                        Varve.job()
                                .name("many")
                                .table("mart.t0", Varve.sql("SELECT DATE '2026-03-01' AS period, 1 AS n")),
                        (some, i) -> some.table(
                                "mart.t" + i,
                                Varve.aggregate("mart.t" + i / 2).per(Grain.DAY).measure("n", Varve.sum("n"))),
                        (one, other) -> other);
        engine.plan(job.apply(100));
        Measurement.header("Tables", "Plan");
        IntStream.of(50, 100, 200)
                .forEach(tables -> Measurement.row(tables, Measurement.of(() -> engine.plan(job.apply(tables)))));
        engine.run(job.apply(200));
        Engine idle = Engine.onDemand(
                        () -> {
                            throw new IllegalStateException("An idle run asked for Spark");
                        },
                        workload.spark().sessionState().newHadoopConf())
                .warehouse(warehouse);
        Measurement.row("200, in an idle run without Spark", Measurement.of(() -> idle.run(job.apply(200))));
    }
}
