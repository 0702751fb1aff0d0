package dev.varve.benchmarks;

import dev.varve.api.Capture;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.Varve;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;

/**
 * A night of {@code latest} and of {@code history} over keys of which 1% change each day, against Delta's own MERGE and against a window
 * query over all days. The new day's migration is not timed. Every answer is compared.
 */
record KeyedSuite(Supplier<SparkSession> sessions, Path data) {
    private static final int KEYS = Integer.getInteger("benchmark.keys", 1_000_000);
    private static final int NIGHTS = Measurement.WARM_RUNS + 1;

    /** With "shards" or "build", it stops after that stage, which a later run then finds done. */
    private static final String STOP = System.getProperty("benchmark.stopAfter", "");

    private static final String SOURCE = "raw.users";
    private static final String RESULTS = "app.";

    private static final String LATEST =
            """
            SELECT id, lsn, plan, mrr, shard_date FROM (SELECT *, row_number() OVER (PARTITION BY id ORDER BY lsn DESC) AS n FROM days) AS ranked WHERE n = 1""";
    private static final String HISTORY =
            """
            SELECT id, plan, mrr, shard_date AS valid_from, lead(shard_date) OVER (PARTITION BY id ORDER BY shard_date) AS valid_to
            FROM (SELECT id, plan, mrr, shard_date, lag(plan) OVER turn AS old_plan, lag(mrr) OVER turn AS old_mrr FROM days WINDOW turn AS (PARTITION BY id ORDER BY shard_date)) AS paired
            WHERE plan IS DISTINCT FROM old_plan OR mrr IS DISTINCT FROM old_mrr""";
    private static final String MERGE_LATEST =
            """
            MERGE INTO %s AS old USING today ON old.id = today.id
            WHEN MATCHED AND today.lsn > old.lsn THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *""";
    private static final String MERGE_HISTORY =
            """
            MERGE INTO %1$s AS old USING (
              SELECT explode(array(today.id, NULL)) AS ends, today.* FROM today LEFT ANTI JOIN %1$s AS held
              ON held.id = today.id AND held.valid_to IS NULL AND held.plan <=> today.plan AND held.mrr <=> today.mrr) AS changed
            ON old.id = changed.ends AND old.valid_to IS NULL
            WHEN MATCHED THEN UPDATE SET valid_to = changed.shard_date
            WHEN NOT MATCHED AND changed.ends IS NULL THEN INSERT (id, plan, mrr, valid_from) VALUES (changed.id, changed.plan, changed.mrr, changed.shard_date)""";

    private record Kind(String name, Step<?> step, String window, String merge) {}

    void run() throws IOException, SQLException {
        Measurement.header(
                "Source and days",
                "Step",
                "Night",
                "Delta's MERGE",
                "Window query in Spark",
                "In DuckDB",
                "First build");
        // The longer history comes first, so that a warmer Java does not flatter it.
        for (String source : List.of("changes 900", "changes 90", "snapshots 90")) {
            if (Measurement.wanted(source)) {
                run(
                        source,
                        source.startsWith("changes") ? Capture.CHANGES : Capture.SNAPSHOTS,
                        Integer.parseInt(source.replaceAll("\\D", "")));
            }
        }
    }

    private void run(String source, Capture of, int days) throws IOException, SQLException {
        Path home = Files.createDirectories(data.resolve("keyed-" + KEYS + "-" + source.replace(' ', '-')));
        Path all = shards(home, of, days);
        if (STOP.equals("shards")) {
            return;
        }
        List<Kind> kinds = new ArrayList<>(List.of(
                new Kind("history", Varve.history(SOURCE).of(of).key("id").order("lsn"), HISTORY, MERGE_HISTORY)));
        if (of == Capture.CHANGES) {
            kinds.add(new Kind("latest", Varve.latest(SOURCE).of(of).key("id").order("lsn"), LATEST, MERGE_LATEST));
        }
        Path work = home.resolve("work");
        Path arrived = work.resolve("arrived");
        SparkSession spark = sessions.get();
        Engine engine = Engine.on(spark).warehouse(work.toString());
        Job migration = Varve.job().table(SOURCE, Varve.migrate(arrived + Workload.PATTERN));
        Path built = work.resolve("built");
        if (!Files.exists(built)) {
            FileUtils.deleteDirectory(work.toFile());
            Files.createDirectories(arrived);
            IntStream.range(0, days - NIGHTS).forEach(day -> RefreshSuite.link(all, arrived, day));
            engine.run(migration);
            Files.write(
                    built,
                    kinds.stream()
                            .map(kind -> Measurement.text(Measurement.seconds(() -> engine.run(jobOf(kind)))))
                            .toList());
        }
        if (STOP.equals("build")) {
            return;
        }
        List<String> firstBuilds = Files.readAllLines(built);
        Files.delete(built);
        kinds.forEach(kind -> rowsOf(engine, kind)
                .write()
                .format("delta")
                .save(work.resolve(kind.name).toString()));

        double[][] nights = new double[kinds.size()][NIGHTS];
        double[][] merges = new double[kinds.size()][NIGHTS];
        for (int night = 0; night < NIGHTS; night++) {
            int day = days - NIGHTS + night;
            RefreshSuite.link(all, arrived, day);
            engine.run(migration);
            spark.read()
                    .parquet(all.resolve(Workload.shardName(day, ".parquet")).toString())
                    .withColumn("shard_date", functions.lit(Workload.FIRST_DAY.plusDays(day)))
                    .createOrReplaceTempView("today");
            for (int i = 0; i < kinds.size(); i++) {
                Kind kind = kinds.get(i);
                nights[i][night] = Measurement.seconds(() -> engine.run(jobOf(kind)));
                merges[i][night] = Measurement.seconds(() -> spark.sql(kind.merge.formatted(merged(work, kind))));
            }
        }
        for (int i = 0; i < kinds.size(); i++) {
            Kind kind = kinds.get(i);
            System.err.println(source + ", " + kind.name + ": nights of " + Arrays.toString(nights[i]));
            Row answer = Workload.digest(rowsOf(engine, kind));
            Workload.requireEqual("MERGE", Workload.digest(spark.table(merged(work, kind))), answer);
            spark.read()
                    .format("delta")
                    .load(work.resolve("raw/users").toString())
                    .createOrReplaceTempView("days");
            double window = Measurement.seconds(
                    () -> Workload.requireEqual("the window query", Workload.digest(spark.sql(kind.window)), answer));
            Measurement.row(
                    source,
                    kind.name,
                    Measurement.ofRuns(nights[i]),
                    Measurement.ofRuns(merges[i]),
                    Measurement.text(window),
                    Measurement.text(inDuckDb(spark, work, kind, answer)),
                    firstBuilds.get(i));
        }
    }

    private static Job jobOf(Kind kind) {
        return Varve.job().table(RESULTS + kind.name, kind.step);
    }

    private static Dataset<Row> rowsOf(Engine engine, Kind kind) {
        return engine.query("SELECT * FROM " + RESULTS + kind.name);
    }

    private static String merged(Path work, Kind kind) {
        return "delta.`" + work.resolve(kind.name) + "`";
    }

    private static double inDuckDb(SparkSession spark, Path work, Kind kind, Row answer) throws SQLException {
        Path result = work.resolve(kind.name + ".parquet");
        long start = System.nanoTime();
        duck(
                "SET temp_directory = '" + work.resolve("spill") + "'",
                "SET memory_limit = '3GB'",
                "CREATE VIEW days AS FROM read_parquet('" + work.resolve("raw/users/shard_date=*/*.parquet")
                        + "', hive_partitioning = true)",
                "COPY (" + kind.window + ") TO '" + result + "'");
        double seconds = (System.nanoTime() - start) / 1e9;
        Workload.requireEqual("DuckDB", Workload.digest(spark.read().parquet(result.toString())), answer);
        return seconds;
    }

    /** Each key changes on every hundredth day. Of changes, the first day has every key. */
    private static Path shards(Path home, Capture of, int days) throws IOException, SQLException {
        Path folder = home.resolve("shards");
        if (!Files.exists(folder)) {
            Path parts = Files.createDirectories(home.resolve("generating"));
            List<String> statements = new ArrayList<>(
                    List.of("CREATE TABLE users AS SELECT range AS id, (hash(range) % 100)::INT AS phase FROM range("
                            + KEYS + ")"));
            for (int day = 0; day < days; day++) {
                statements.add(
                        """
                        COPY (SELECT id, lsn, ['free', 'pro', 'team'][1 + (id + lsn) %% 3] AS plan, (hash(id, lsn) %% 10000)::BIGINT AS mrr
                              FROM (SELECT id, ((phase + %1$d) // 100)::BIGINT AS lsn FROM users WHERE %2$b OR (phase + %1$d) %% 100 = 0)) TO '%3$s'"""
                                .formatted(
                                        day,
                                        day == 0 || of == Capture.SNAPSHOTS,
                                        parts.resolve(Workload.shardName(day, ".parquet"))));
            }
            duck(statements.toArray(String[]::new));
            Files.move(parts, folder);
        }
        return folder;
    }

    private static void duck(String... statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection("jdbc:duckdb:");
                Statement statement = connection.createStatement()) {
            for (String one : statements) {
                statement.execute(one);
            }
        }
    }
}
