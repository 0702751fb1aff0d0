package dev.varve.benchmarks;

import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;
import static org.apache.spark.sql.functions.*;

import dev.varve.api.spi.Words;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.LocalDate;
import java.time.format.DateTimeFormatter;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Seeded events in daily Parquet shards. New users are the most active, and a few names and countries the most common. */
record Workload(SparkSession spark, Path data) {
    static final int USUAL_DAYS = 180;
    static final int LARGE_DAYS = 1800;
    static final LocalDate FIRST_DAY = LocalDate.of(2020, 1, 1);
    static final String PATTERN = "/events_{yyyyMMdd}.parquet";

    private static final long ROWS_PER_DAY = Long.getLong("benchmark.rows", 110_000);
    private static final long MICROS_PER_DAY = 86_400_000_000L;

    /** What {@code user_id} is: a number, a string of 20 characters, or a number that is the same in half of all rows. */
    enum Users {
        LONG,
        STRING,
        SKEWED
    }

    static String shardName(int day, String extension) {
        return "events_" + FIRST_DAY.plusDays(day).format(DateTimeFormatter.BASIC_ISO_DATE) + extension;
    }

    /** The folder of so many days' shards. It is generated if it is not there. */
    Path shards(int days, Users users) throws IOException {
        Path folder = data.resolve("shards-" + days + "x" + ROWS_PER_DAY + "-" + Words.of(users));
        if (!Files.exists(folder)) {
            Path parts = fresh("generating");
            events(days, users).write().parquet(parts.toString());
            try (Stream<Path> files = Files.list(parts)) {
                for (Path part : files.filter(
                                file -> file.getFileName().toString().startsWith("part-"))
                        .toList()) {
                    Files.move(
                            part,
                            parts.resolve(shardName(
                                    Integer.parseInt(
                                            part.getFileName().toString().substring(5, 10)),
                                    ".parquet")));
                }
            }
            Files.move(parts, folder);
        }
        return folder;
    }

    /** Makes the shards of the usual size ahead of the suites. */
    void generate() throws IOException {
        shards(USUAL_DAYS, Users.LONG);
        shards(USUAL_DAYS, Users.STRING);
    }

    /** An engine whose warehouse has these shards as a table. They are migrated if they are not there. */
    Engine migrated(int days, Users users) throws IOException {
        Engine engine = Engine.on(spark)
                .warehouse(data.resolve("warehouse-" + days + "x" + ROWS_PER_DAY + "-" + Words.of(users))
                        .toString());
        engine.run(job().table(Contest.EVENTS, migrate(shards(days, users) + PATTERN)));
        return engine;
    }

    /** Computes rows for Spark's noop sink. */
    static void discard(Dataset<Row> rows) {
        rows.write().format("noop").mode("overwrite").save();
    }

    /** One partition for each day. */
    private Dataset<Row> events(int days, Users ids) {
        spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS");
        Column day = floor(col("id").divide(ROWS_PER_DAY));
        Column users = day.plus(30).multiply(5000);
        Column number = users.minus(floor(pow(uniform01(2), 4).multiply(users)));
        Column user =
                switch (ids) {
                    case LONG -> number;
                    case STRING -> format_string("%09d.%010d", number, pmod(xxhash64(number), lit(10_000_000_000L)));
                    case SKEWED -> when(uniform01(7).lt(0.5), 0).otherwise(number);
                };
        return spark.range(0, days * ROWS_PER_DAY, 1, days)
                .select(
                        timestamp_micros(day.plus(FIRST_DAY.toEpochDay())
                                        .multiply(MICROS_PER_DAY)
                                        .plus(floor(uniform01(1).multiply(MICROS_PER_DAY))))
                                .as("ts"),
                        user.as("user_id"),
                        rint(pow(uniform01(3), 2).multiply(40))
                                .cast("int")
                                .cast("string")
                                .as("event_name"),
                        rint(pow(uniform01(4), 3).multiply(50))
                                .cast("int")
                                .cast("string")
                                .as("country"),
                        floor(uniform01(5).multiply(10_000)).as("cents"),
                        concat(
                                        lit("https://shop.example/p/"),
                                        floor(uniform01(6).multiply(50_000)).cast("string"))
                                .as("page"))
                .withColumn(
                        "amount", col("cents").cast("decimal(9, 0)").divide(100).cast("decimal(9, 2)"));
    }

    private static Column uniform01(int stream) {
        return shiftrightunsigned(xxhash64(col("id"), lit(stream)), 11).divide(Math.pow(2, 53));
    }

    /** A path in the data folder at which nothing is. */
    Path fresh(String name) {
        FileUtils.deleteQuietly(data.resolve(name).toFile());
        return data.resolve(name);
    }

    /** The number of rows and the sum of their hashes, for comparing answers. */
    static Row digest(Dataset<Row> rows) {
        return rows.select(xxhash64(col("*")).as("hash"))
                .agg(count("hash"), bit_xor(col("hash")), sum(shiftright(col("hash"), 32)))
                .first();
    }

    static void requireEqual(String work, Object baseline, Object varve) {
        if (!baseline.equals(varve)) {
            throw new IllegalStateException(work + ": the baseline gives " + baseline + ", and Varve " + varve);
        }
    }
}
