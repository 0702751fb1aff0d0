package dev.varve.benchmarks;

import static dev.varve.api.Varve.jdbc;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;

import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.function.Consumer;
import org.apache.commons.io.FileUtils;

/** A table of 180 days to PostgreSQL, by Varve and by Spark's own JDBC writer. {@code url} has the user and the password. */
record PublishSuite(Workload workload, String url) {
    private static final String BY_SPARK = "benchmark_spark";
    private static final String BY_VARVE = "benchmark_varve";

    void run() throws IOException {
        Path shards = workload.fresh("publish-shards");
        FileUtils.copyDirectory(
                workload.shards(Workload.USUAL_DAYS, Workload.Users.LONG).toFile(), shards.toFile());
        Path warehouse = workload.fresh("publish");
        Engine engine = Engine.on(workload.spark()).warehouse(warehouse.toString());
        Migration migration = migrate(shards + Workload.PATTERN);
        engine.run(job().table(Contest.EVENTS, migration));
        Job publishing = job().table(Contest.EVENTS, migration.publish(jdbc(url).table(BY_VARVE)));
        Consumer<Map<String, String>> bySpark = options -> workload.spark()
                .read()
                .format("delta")
                .load(warehouse.resolve("app/events").toString())
                .write()
                .options(options)
                .jdbc(url, BY_SPARK, new Properties());
        Map<String, String> tuned = Map.of("batchsize", "10000", "reWriteBatchedInserts", "true");

        Measurement usual = Measurement.of(() -> drop(BY_SPARK), () -> bySpark.accept(Map.of()));
        Measurement fastest = Measurement.of(() -> drop(BY_SPARK), () -> bySpark.accept(tuned));
        Measurement created = Measurement.of(() -> drop(BY_VARVE), () -> engine.run(publishing));
        Workload.requireEqual("a new table", sums(BY_SPARK), sums(BY_VARVE));
        Measurement refilled = Measurement.of(() -> ask("TRUNCATE " + BY_VARVE), () -> engine.run(publishing));
        Workload.requireEqual("an emptied table", sums(BY_SPARK), sums(BY_VARVE));
        Measurement.header(
                ask("SELECT count(*) FROM " + BY_VARVE) + " rows to PostgreSQL", "Time", "Against the tuned writer");
        Measurement.row("Spark's JDBC writer", usual, usual.against(fastest));
        Measurement.row("The same, with rewritten batches of 10,000", fastest, fastest.against(fastest));
        Measurement.row("Varve, into a new table", created, created.against(fastest));
        Measurement.row("Varve, into a table that exists", refilled, refilled.against(fastest));

        Files.copy(
                shards.resolve(Workload.shardName(0, ".parquet")),
                shards.resolve(Workload.shardName(Workload.USUAL_DAYS / 2, ".parquet")),
                StandardCopyOption.REPLACE_EXISTING);
        engine.run(job().table(Contest.EVENTS, migration));
        List<String> details = new ArrayList<>();
        double day = Measurement.seconds(() ->
                details.addAll(engine.run(publishing).table(Contest.EVENTS).details()));
        double idle = Measurement.seconds(() -> engine.run(publishing));
        drop(BY_SPARK);
        bySpark.accept(tuned);
        Workload.requireEqual("a changed day", sums(BY_SPARK), sums(BY_VARVE));
        Measurement.header("Then", "Time");
        Measurement.row(
                "One changed day: " + String.join(", ", details).replaceFirst(" to .*", ""),
                String.format(Locale.ROOT, "%.1f s", day));
        Measurement.row("No change", String.format(Locale.ROOT, "%.1f s", idle));
        drop(BY_SPARK);
        drop(BY_VARVE);
    }

    private void drop(String table) {
        ask("DROP TABLE IF EXISTS " + table);
    }

    private String sums(String table) {
        return ask(
                "SELECT count(*) || ' ' || sum(hashtext(concat_ws(' ', ts, user_id, event_name, country, cents, page, amount,"
                        + " shard_date))) FROM " + table);
    }

    /** A query's one value, or empty text for another statement. */
    private String ask(String sql) {
        try (Connection connection = DriverManager.getConnection(url);
                Statement statement = connection.createStatement()) {
            return statement.execute(sql) && statement.getResultSet().next()
                    ? statement.getResultSet().getString(1)
                    : "";
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }
}
