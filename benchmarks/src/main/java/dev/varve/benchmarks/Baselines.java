package dev.varve.benchmarks;

import static org.apache.spark.sql.functions.*;
import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count_distinct;
import static org.apache.spark.sql.functions.date_add;
import static org.apache.spark.sql.functions.every;
import static org.apache.spark.sql.functions.inline;
import static org.apache.spark.sql.functions.lead;
import static org.apache.spark.sql.functions.least;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.max;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.regexp_extract;
import static org.apache.spark.sql.functions.some;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.to_date;
import static org.apache.spark.sql.functions.trunc;

import java.nio.file.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.expressions.Window;

/** The Spark that an expert would write by hand. */
public final class Baselines {
    private Baselines() {}

    /** For spark-submit: reads Parquet events from one folder, and writes retention and active users into another. */
    public static void main(String[] folders) {
        SparkSession spark = SparkSession.builder().getOrCreate();
        Dataset<Row> events = spark.read().parquet(folders[0]);
        weeklyRetention(events).write().parquet(folders[1] + "/retention");
        monthlyActiveUsers(events).write().parquet(folders[1] + "/active");
        spark.stop();
    }

    /** Each user's first week, joined back, and a distinct count. */
    static Dataset<Row> weeklyRetention(Dataset<Row> events) {
        Dataset<Row> weeks =
                events.select(col("user_id"), trunc(col("shard_date"), "week").as("period"));
        return weeks.join(weeks.groupBy("user_id").agg(min("period").as("cohort")), "user_id")
                .groupBy("cohort", "period")
                .agg(count_distinct(col("user_id")).as("retained"));
    }

    /** User-days, made into intervals with {@code lead}, and a running sum of their starts and ends. */
    static Dataset<Row> monthlyActiveUsers(Dataset<Row> events) {
        Column day = col("shard_date");
        Column end = least(
                date_add(day, 28),
                lead(day, 1).over(Window.partitionBy("user_id").orderBy(day)));
        return events.select("user_id", "shard_date")
                .distinct()
                .withColumn("end", end)
                .select(inline(array(
                        struct(day.as("period"), lit(1).as("change")),
                        struct(col("end").as("period"), lit(-1).as("change")))))
                .groupBy("period")
                .agg(sum("change").as("change"), max("change").as("has_start"))
                .withColumn("mau", sum("change").over(Window.orderBy("period")))
                .where("has_start = 1")
                .select("period", "mau");
    }

    static Dataset<Row> pivot(Dataset<Row> events, String key) {
        return events.groupBy(key).pivot("event_name").sum("cents");
    }

    /** The plain two-level aggregate. */
    static Dataset<Row> cohorts(Dataset<Row> events) {
        return events.groupBy("user_id")
                .agg(
                        every(col("country").equalTo("0")).as("only_home"),
                        some(col("event_name").equalTo("40")).as("buyer"))
                .groupBy("only_home", "buyer")
                .count();
    }

    /** One write of all shards, unverified. */
    static void migrate(SparkSession spark, Path shards, Path table) {
        spark.read()
                .parquet(shards.toString())
                .withColumn("shard_date", to_date(regexp_extract(col("_metadata.file_name"), "\\d{8}", 0), "yyyyMMdd"))
                .write()
                .format("delta")
                .partitionBy("shard_date")
                .save(table.toString());
    }
}
