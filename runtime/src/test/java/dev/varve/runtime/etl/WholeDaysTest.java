package dev.varve.runtime.etl;

import static dev.varve.api.Varve.lookup;
import static dev.varve.api.Varve.select;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.spi.MoreLists;
import dev.varve.connectors.spark.Rows;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import dev.varve.runtime.vectorized.stage.Stages;
import java.time.Instant;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkEnv;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;

/** A select in tasks that have whole days, and parameters by key, against the plain path and against loops over the rows. */
class WholeDaysTest extends EngineSandbox {
    private static final String EVENTS = "app.events";
    private static final String SPILL_AFTER = "spark.shuffle.spill.numElementsForceSpillThreshold";
    private static final StructType COLUMNS = StructType.fromDDL(
            "day DATE, ts TIMESTAMP, id STRING, score DOUBLE,"
                    + " params ARRAY<STRUCT<key: STRING, value: STRUCT<string_value: STRING, int_value: BIGINT, double_value: DOUBLE>>>");
    private static final LocalDate FIRST = LocalDate.of(2026, 3, 1);

    /** For each time that a row was computed, whether that was on its way to a shuffle. */
    private static final List<Boolean> COMPUTED = new CopyOnWriteArrayList<>();

    /** Files have several row groups and pages, whose dictionaries differ and overflow. */
    private void append(List<Row> rows) {
        Map<String, String> small = Map.of(
                "parquet.block.row.count.limit",
                "90",
                "parquet.page.row.count.limit",
                "20",
                "parquet.dictionary.page.size",
                "600");
        Rows.under(small, TestSpark.SPARK.createDataFrame(rows, COLUMNS).coalesce(1))
                .write()
                .format("delta")
                .mode("append")
                .partitionBy("day")
                .save(location(EVENTS).toString());
    }

    private static List<Row> events(Random random, int count, int days) {
        List<Row> rows = new ArrayList<>();
        while (rows.size() < count) {
            Row row = RowFactory.create(
                    orNull(random, FIRST.plusDays(random.nextInt(days))),
                    orNull(random, Instant.ofEpochSecond(random.nextInt(40))),
                    orNull(random, "u" + random.nextInt(25)),
                    orNull(random, List.of(0.0, 1.5, Double.NaN).get(random.nextInt(3))),
                    orNull(
                            random,
                            Stream.generate(() -> parameter(random))
                                    .limit(random.nextInt(5))
                                    .toList()));
            rows.addAll(Collections.nCopies(1 + random.nextInt(2), row));
        }
        Collections.shuffle(rows, random);
        return rows;
    }

    private static Row parameter(Random random) {
        String key = random.nextInt(3) == 0
                ? "rare-" + random.nextInt(900)
                : List.of("a", "b", "A", "").get(random.nextInt(4));
        Row value = RowFactory.create(
                random.nextBoolean() ? "page-" + random.nextInt(400) : null,
                orNull(random, (long) random.nextInt(3)),
                null);
        return orNull(random, RowFactory.create(orNull(random, key), orNull(random, value)));
    }

    private static <T> T orNull(Random random, T value) {
        return random.nextInt(8) == 0 ? null : value;
    }

    /** A field of the value of the first parameter with a key. */
    private static Object parameter(Row event, String key, int field) {
        for (Row entry : event.get(4) == null ? List.<Row>of() : event.<List<Row>>getAs(4)) {
            if (entry != null && key.equals(entry.get(0))) {
                return entry.isNullAt(1) ? null : entry.getStruct(1).get(field);
            }
        }
        return null;
    }

    private static Object text(Row event, String key) {
        return parameter(event, key, 0) == null ? parameter(event, key, 1) : parameter(event, key, 0);
    }

    private static String line(Object... values) {
        return RowFactory.create(values).mkString(" ");
    }

    private Job selects(String dataset) {
        return job(
                        dataset + ".all",
                        select(EVENTS)
                                .column("a", "params['a'].int_value")
                                .column("b", "params['b']")
                                .where("params['A'].string_value IS NULL"))
                .table(
                        dataset + ".once",
                        select(EVENTS)
                                .columns("score")
                                .column("a", "params['a'].int_value")
                                .column("m", "map(1, id)")
                                .distinct())
                .table(
                        dataset + ".flat",
                        select(EVENTS)
                                .columns("id")
                                .column("score", "if(second(ts) < 20 AND score = 0, -score, score)")
                                .distinct())
                .table(
                        dataset + ".earliest",
                        select(EVENTS)
                                .columns("id")
                                .column("at", "unix_seconds(ts)")
                                .distinct("id")
                                .per(Grain.DAY)
                                .time("day"));
    }

    private void assertSelects(String dataset, List<Row> rows) {
        assertRows(
                dataset + ".all",
                List.of("a", "b", "day"),
                rows.stream()
                        .filter(row -> parameter(row, "A", 0) == null)
                        .map(row -> line(parameter(row, "a", 1), text(row, "b"), row.get(0))));
        assertRows(
                dataset + ".once",
                List.of("score", "a", "m[1]", "day"),
                rows.stream()
                        .map(row -> line(row.get(3), parameter(row, "a", 1), row.get(2), row.get(0)))
                        .distinct());
        assertRows(
                dataset + ".flat",
                List.of("id", "abs(score)", "day"),
                rows.stream()
                        .map(row -> line(row.get(2), row.get(3), row.get(0)))
                        .distinct());
        Map<String, Row> earliest = new HashMap<>();
        rows.stream()
                .sorted(Comparator.comparing(
                        row -> row.<Instant>getAs(1), Comparator.nullsLast(Comparator.naturalOrder())))
                .forEach(row -> earliest.putIfAbsent(line(row.get(0), row.get(2)), row));
        assertRows(
                dataset + ".earliest",
                List.of("id", "timestamp_seconds(at)", "day"),
                earliest.values().stream().map(row -> line(row.get(2), row.get(1), row.get(0))));
    }

    private void assertRows(String table, List<String> columns, Stream<String> expected) {
        assertThat(TestSpark.lines(read(table).selectExpr(columns.toArray(String[]::new))).stream()
                        .sorted()
                        .toList())
                .as(table)
                .isEqualTo(expected.sorted().toList());
    }

    @Test
    void answersAreTheSameWhetherDaysAreWholeSpilledOrSplit() {
        Random random = new Random(29);
        List<Row> rows = events(random, 900, 3);
        append(rows.subList(0, 600));
        append(rows.subList(600, rows.size()));

        SparkEnv.get().conf().set(SPILL_AFTER, "100");
        try {
            Map<String, String> tight = new HashMap<>(TestSpark.GENERATED_CODE);
            tight.put(Stages.MEMORY_SETTING, "1k");
            engine(tight).run(selects("whole"));
        } finally {
            SparkEnv.get().conf().remove(SPILL_AFTER);
        }
        assertSelects("whole", rows);
        engine(Map.of("spark.sql.files.maxPartitionBytes", "3k")).run(selects("split"));
        assertSelects("split", rows);

        List<Row> late = events(random, 40, 1);
        append(late);
        engine().run(selects("whole"));
        assertSelects("whole", MoreLists.concat(rows, late));
        for (String table : List.of("whole.all", "whole.once", "whole.earliest", "split.once")) {
            assertThat(read(table).inputFiles())
                    .as("a file for each day of %s, and one for no day", table)
                    .hasSize(4);
        }
    }

    @Test
    void eachRowIsComputedOnceAndNotShuffled() {
        List<Row> rows = events(new Random(1), 60, 3);
        append(rows);
        write("users.csv", "id,channel\nu1,ads\n");
        TestSpark.SPARK.udf().register("noted", (UDF1<String, String>) WholeDaysTest::noted, DataTypes.StringType);
        engine().run(job("dim.users", Varve.load("users.csv"))
                .table(
                        "app.once",
                        select(EVENTS)
                                .lookup(lookup("dim.users").match("id", "id"))
                                .column("who", "noted(id)")
                                .columns("channel")
                                .distinct()));

        assertThat(COMPUTED).hasSameSizeAs(rows).containsOnly(false);
        assertRows(
                "app.once",
                List.of("who", "channel", "day"),
                rows.stream()
                        .map(row -> line(row.get(2), "u1".equals(row.get(2)) ? "ads" : null, row.get(0)))
                        .distinct());
    }

    @Test
    void aFilterOnALargerLookupLeavesEachDaysRepeatsOut() {
        append(List.of(
                RowFactory.create(FIRST, null, "u1", 1.5, null), RowFactory.create(FIRST, null, "u2", 1.5, null)));
        sql("SELECT concat('u', id) AS id, id % 2 AS country, 'pro' AS plan FROM range(20000)")
                .write()
                .format("delta")
                .partitionBy("country")
                .save(location("dim.users").toString());
        engine().run(job(
                "app.once",
                select(EVENTS)
                        .lookup(lookup("dim.users").match("id", "id"))
                        .where("plan = 'pro'")
                        .columns("score")
                        .distinct()));
        assertRows("app.once", List.of("score", "day"), Stream.of(line(1.5, FIRST)));
    }

    private static String noted(String value) {
        COMPUTED.add(Stream.of(new Throwable().getStackTrace())
                .anyMatch(frame -> frame.getClassName().endsWith("ShuffleMapTask")));
        return value;
    }

    @Test
    void aParameterReadsOnlyItsOwnFieldAndIsFoldedAsAnyColumn() {
        List<Row> rows = events(new Random(2), 400, 2);
        append(rows);
        Dataset<Row> numbers = engine().query("SELECT params['a'].int_value FROM app.events");
        assertThat(numbers.queryExecution()
                        .executedPlan()
                        .collectLeaves()
                        .head()
                        .schema()
                        .catalogString())
                .contains("params:array<struct<key:string,value:struct<int_value:bigint>>>");

        Map<String, Long> counts = rows.stream()
                .collect(Collectors.groupingBy(
                        row -> line(parameter(row, "a", 1), text(row, "")), Collectors.counting()));
        assertThat(TestSpark.lines(engine(TestSpark.GENERATED_CODE)
                        .dataset(Varve.aggregate(EVENTS)
                                .byExpression("a", "params['a'].int_value")
                                .byExpression("blank", "params['']")
                                .measure("n", Varve.count("*")))))
                .containsExactlyInAnyOrderElementsOf(counts.entrySet().stream()
                        .map(count -> line(count.getKey(), count.getValue()))
                        .toList());
    }
}
