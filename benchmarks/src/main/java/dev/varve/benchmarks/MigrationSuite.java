package dev.varve.benchmarks;

import static dev.varve.api.Varve.*;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;

import dev.varve.api.Migration;
import dev.varve.api.spi.Named;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.apache.spark.sql.Row;

/** Whole migrations, Varve's with their proof. */
record MigrationSuite(Workload workload) {
    private static final String WAREHOUSE = "migration";
    private static final int SMALL_ROWS = 100;

    void parquet() throws IOException {
        Path shards = workload.shards(Workload.USUAL_DAYS, Workload.Users.LONG);
        Path table = workload.data().resolve(WAREHOUSE + "/app/events");
        Measurement baseline = Measurement.of(
                () -> workload.fresh(WAREHOUSE), () -> Baselines.migrate(workload.spark(), shards, table));
        Row expected = digest(table);
        Measurement.header("Migration of 180 Parquet shards", "Time", "Ratio");
        Measurement.row("Baseline: one `partitionBy` write, unverified", baseline, "");
        Migration copied = migrate(shards + Workload.PATTERN);
        for (Named<Migration> way : List.of(
                new Named<>("copied", copied),
                new Named<>("rewritten, to rename a column", copied.rename("page", "url")))) {
            Measurement timing = time(way.value());
            Workload.requireEqual(way.name(), expected, digest(table));
            Measurement.row("Varve, " + way.name(), timing, timing.against(baseline));
        }
    }

    void smallShards() throws IOException {
        Measurement.header("Small CSV shards", "Time");
        for (int days : List.of(365, 3650)) {
            Path folder = Files.createDirectories(workload.fresh("small-shards"));
            Random random = new Random(days);
            for (int day = 0; day < days; day++) {
                Files.writeString(
                        folder.resolve(Workload.shardName(day, ".csv")),
                        random.ints(SMALL_ROWS, 0, 1_000_000)
                                .mapToObj(n -> n + ",event " + n % 40 + "," + n / 100.0 + "\n")
                                .collect(Collectors.joining("", "user_id,name,amount\n", "")));
            }
            Measurement timing = time(migrate(folder + "/events_{yyyyMMdd}.csv"));
            Workload.requireEqual(
                    "rows",
                    (long) days * SMALL_ROWS,
                    digest(workload.data().resolve(WAREHOUSE + "/app/events")).getLong(0));
            Measurement.row(days, timing);
        }
    }

    private Measurement time(Migration migration) {
        Engine engine = Engine.on(workload.spark())
                .warehouse(workload.data().resolve(WAREHOUSE).toString());
        return Measurement.of(() -> workload.fresh(WAREHOUSE), () -> engine.run(job().table("app.events", migration)));
    }

    private Row digest(Path table) {
        return Workload.digest(workload.spark().read().format("delta").load(table.toString()));
    }
}
