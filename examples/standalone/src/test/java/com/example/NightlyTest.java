package com.example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.varve.runtime.Engine;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** A recipe is a value, so a temporary view is all that its test needs. */
class NightlyTest {
    @Test
    void onlyPurchasesCountAsReturns() {
        SparkSession spark = SparkSession.builder()
                .master("local")
                .config("spark.driver.host", "127.0.0.1")
                .config("spark.ui.enabled", false)
                .config("spark.log.level", "ERROR")
                .config("spark.sql.shuffle.partitions", 1)
                .getOrCreate();
        spark.sql(
                """
                CREATE TEMPORARY VIEW events (shard_date, user_id, name) AS VALUES
                    (DATE'2026-03-02', 1, 'sign_up'), (DATE'2026-03-03', 2, 'sign_up'),
                    (DATE'2026-03-09', 1, 'purchase'), (DATE'2026-03-10', 2, 'view')""");

        Dataset<Row> cells = Engine.on(spark).dataset(Nightly.buyers("events"));

        assertEquals(
                List.of("0 2 0", "1 2 1"),
                cells.orderBy("age").select("age", "size", "retained").collectAsList().stream()
                        .map(row -> row.mkString(" "))
                        .toList());
    }
}
