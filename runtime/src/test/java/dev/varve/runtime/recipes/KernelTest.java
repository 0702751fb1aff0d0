package dev.varve.runtime.recipes;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.runtime.Engine;
import dev.varve.runtime.compile.Folding;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;

/** The kernel over real files and in generated code, against Spark's own SQL. */
class KernelTest extends EngineSandbox {
    /** Many days, one hot user, long ids that differ only at their end, and more names than a batch keeps decoded. */
    private static final String EVENTS =
            """
            SELECT date_add(DATE'2026-01-01', int(id % 12) * 9) AS day, if(id % 2 = 0, 'hot', concat(repeat('x', 30), id % 1999)) AS who,
                if(id % 11 = 0, NULL, concat('é', id % 301)) AS name, id % 1000 - 500 AS amount
            FROM range(60000)""";

    private Engine engineWith(String memory) {
        Map<String, String> settings = new HashMap<>(TestSpark.GENERATED_CODE);
        settings.putAll(Map.of(Folding.MEMORY_SETTING, memory, "spark.sql.files.maxPartitionBytes", "20k"));
        return engine(settings);
    }

    private void assertSame(Dataset<Row> made, String plain) {
        assertThat(TestSpark.lines(made).stream().sorted().toList())
                .isNotEmpty()
                .isEqualTo(TestSpark.lines(sql(plain)).stream().sorted().toList());
    }

    @Test
    void answersDoNotDependOnMemoryOrOnHowFilesAreDealtOut() {
        sql(EVENTS)
                .repartition(1)
                .write()
                .format("delta")
                .partitionBy("day")
                .save(location("app.events").toString());
        String events = TestSpark.view(EVENTS);
        for (String memory : List.of("0", "2k")) {
            Engine engine = engineWith(memory);
            assertSame(
                    engine.dataset(aggregate("app.events")
                            .by("who", "name")
                            .where("name IS NULL OR name <> 'é7'")
                            .measure("total", sum("amount"))
                            .measure("first", min("day"))),
                    "SELECT who, name, sum(amount), min(day) FROM " + events
                            + " WHERE name IS NULL OR name <> 'é7' GROUP BY 1, 2");
            // The hot user's group alone is many times the smaller memory.
            assertSame(
                    engine.dataset(retention("app.events").entity("who").measure("names", countDistinct("name")))
                            .where("retained > 0")
                            .select("cohort", "period", "retained", "names"),
                    "SELECT cohort, day, count(DISTINCT who), count(DISTINCT name) FROM (SELECT *, min(day) OVER (PARTITION BY who) AS cohort FROM "
                            + events + ") GROUP BY 1, 2");
        }
    }

    @Test
    void cachedAndBucketedSourcesKeepTheirOwnTasks() {
        String bucketed = "bucketed_" + UUID.randomUUID().toString().replace("-", "");
        sql("SELECT id % 50 AS who FROM range(0, 1000, 1, 3)")
                .write()
                .bucketBy(8, "who")
                .saveAsTable(bucketed);
        Dataset<Row> cached = TestSpark.SPARK
                .read()
                .parquet(TestSpark.SPARK.table(bucketed).inputFiles())
                .where("who >= 0")
                .cache();
        assertThat(cached.count()).isEqualTo(1000);
        Map.of(TestSpark.view("SELECT DISTINCT who FROM " + bucketed), "50", TestSpark.view(cached), "1000")
                .forEach((view, rows) -> assertThat(TestSpark.lines(
                                engineWith("0").dataset(aggregate(view).measure("n", count("who")))))
                        .containsExactly(rows));
        cached.unpersist();
    }
}
