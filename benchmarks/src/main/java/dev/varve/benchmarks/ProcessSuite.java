package dev.varve.benchmarks;

import static dev.varve.benchmarks.Launcher.ROOT;
import static dev.varve.benchmarks.Launcher.VARVE;

import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Whole processes, start-up included. */
record ProcessSuite(Path data, Launcher launcher) {
    ProcessSuite(Path data) {
        this(data, new Launcher(data, "-Xmx4g"));
    }

    /** The shop example, and a run with nothing to do against the least that starts Spark. */
    void small() {
        Path warehouse = data.resolve("shop");
        Runnable shop = () -> launcher.launch(
                VARVE, "run", ROOT.resolve("examples/shop/job.yaml").toString(), "--warehouse", warehouse.toString());
        launcher.awaitClassData();
        Measurement built = Measurement.of(() -> FileUtils.deleteQuietly(warehouse.toFile()), shop);
        Measurement idle = Measurement.of(shop);
        Measurement query =
                Measurement.of(() -> launcher.launch(VARVE, "query", "select 1", "--warehouse", warehouse.toString()));
        Measurement.header("Whole process", "Time");
        Measurement.row("`run` of the shop example", built);
        Measurement.row("`query 'select 1'`", query);
        Measurement.row(
                "`run` of the shop example, with nothing to do", idle + ", " + idle.against(query) + " as fast");
    }

    /** A query that the cache answers, against one that Spark does and against a run with nothing to do. */
    void cachedQuery() {
        String warehouse = data.resolve("shop").toString();
        String sql = "select country, count(*) from shop.events group by 1 order by 1";
        Runnable shop = () -> launcher.launch(
                VARVE, "run", ROOT.resolve("examples/shop/job.yaml").toString(), "--warehouse", warehouse);
        launcher.awaitClassData();
        shop.run();
        Measurement.header("Whole process", "Time");
        Measurement.row("`run` of the shop example, with nothing to do", Measurement.of(shop));
        Measurement.row(
                "`query`, from the cache; in brackets, from Spark",
                Measurement.of(() -> launcher.launch(VARVE, "query", sql, "--warehouse", warehouse)));
    }

    /** Retention and 28-day active users over the usual table. {@code SPARK_SUBMIT} names a stock spark-submit. */
    void againstSubmit(Workload workload) throws IOException {
        Path events = Path.of(URI.create(workload.migrated(Workload.USUAL_DAYS, Workload.Users.LONG)
                .table(Contest.EVENTS)
                .location()));
        Path job = Files.writeString(
                data.resolve("job.yaml"),
                """
tables:
  mart.retention: {retention: {from: EVENTS, entity: user_id, per: week}}
  mart.active: {trailing: {from: EVENTS, measures: {mau: {countDistinct: user_id, over: 28 days}}}}
"""
                        .replace("EVENTS", '"' + events.toString() + '"'));
        launcher.awaitClassData();
        Path results = data.resolve("results");
        Path plain = workload.fresh("plain");
        FileUtils.copyDirectory(
                events.toFile(), plain.toFile(), file -> !file.getName().startsWith("_"));
        Measurement baseline = Measurement.of(
                () -> workload.fresh("results"),
                () -> launcher.launch(
                        Objects.requireNonNullElse(System.getenv("SPARK_SUBMIT"), "spark-submit"),
                        "--driver-memory",
                        "4g",
                        "--driver-java-options",
                        "-XX:+UseParallelGC",
                        "--conf",
                        "spark.ui.enabled=false",
                        "--conf",
                        "spark.log.level=ERROR",
                        "--conf",
                        "spark.sql.shuffle.partitions="
                                + workload.spark().conf().get("spark.sql.shuffle.partitions"),
                        "--class",
                        Baselines.class.getName(),
                        ROOT.resolve("benchmarks/target/benchmarks.jar").toString(),
                        plain.toString(),
                        results.toString()));
        List<Row> expected = answers(
                name -> workload.spark().read().parquet(results.resolve(name).toString()));
        Measurement varve = Measurement.of(
                () -> workload.fresh("results"),
                () -> launcher.launch(VARVE, "run", job.toString(), "--warehouse", results.toString()));
        Workload.requireEqual("whole processes", expected, answers(name -> workload.spark()
                .read()
                .format("delta")
                .load(results.resolve("mart/" + name).toString())));
        Measurement.header("Retention and 28-day active users, as one process", "Time", "Ratio");
        Measurement.row("`spark-submit` of the baselines, on plain Parquet", baseline, "");
        Measurement.row("`bin/varve run`", varve, varve.against(baseline));
    }

    private static List<Row> answers(Function<String, Dataset<Row>> results) {
        return List.of(
                Workload.digest(Contest.RETENTION.answer().apply(results.apply("retention"))),
                Workload.digest(Contest.ACTIVE.answer().apply(results.apply("active"))));
    }
}
