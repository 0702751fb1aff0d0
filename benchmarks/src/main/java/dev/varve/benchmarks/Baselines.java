package dev.varve.benchmarks;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.regexp_extract;
import static org.apache.spark.sql.functions.to_date;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * The fastest queries known for each piece of work, in SQL that both Spark and DuckDB read. Unlike Varve, they know which
 * days the usual table has. They read a view named events, which also numbers each row's day and week from 0.
 */
public final class Baselines {
    private static final String FIRST_DAY = "DATE '" + Workload.FIRST_DAY + "'";
    /** The first day is a Wednesday. */
    private static final int DAYS_SINCE_MONDAY = 2;

    private static final String FIRST_MONDAY = "DATE '" + Workload.FIRST_DAY.minusDays(DAYS_SINCE_MONDAY) + "'";
    private static final int WEEKS = (Workload.USUAL_DAYS + DAYS_SINCE_MONDAY + 6) / 7;

    /** A bit for each of a user's weeks, of which the lowest is the cohort. No join, and no distinct count. */
    static final String RETENTION =
            """
WITH users AS (SELECT bit_or(1::BIGINT << week_no) AS weeks FROM events GROUP BY user_id),
cohorts AS (SELECT bit_count((weeks & -weeks) - 1)::INT AS first_week, %1$s FROM users GROUP BY 1)
SELECT %3$s + 7 * first_week AS cohort, %3$s + 7 * substr(name, 2)::INT AS period, retained::BIGINT AS retained
FROM cohorts UNPIVOT (retained FOR name IN (%2$s))"""
                    .formatted(
                            list(WEEKS, week -> "sum((weeks >> %1$d) & 1) AS w%1$d".formatted(week)),
                            list(WEEKS, week -> "w" + week),
                            FIRST_MONDAY);

    /** A sum by user and week, then the user's first week by a window. */
    static final String RETENTION_WITH_SUM =
            """
WITH weeks AS (SELECT user_id, week_no, sum(amount) AS amount FROM events GROUP BY 1, 2),
cells AS (SELECT first_week, week_no, count(*) AS retained, sum(amount) AS amount
  FROM (SELECT min(week_no) OVER (PARTITION BY user_id) AS first_week, week_no, amount FROM weeks) GROUP BY 1, 2)
SELECT %1$s + 7 * first_week AS cohort, %1$s + 7 * week_no AS period, retained, amount FROM cells"""
                    .formatted(FIRST_MONDAY);

    /**
     * A bit for each of a user's days, in words of 60. Each block of 30 days gets a word that has the 30 before it too, so
     * that a day's window is one mask.
     */
    static final String MONTHLY_ACTIVE =
            """
WITH users AS (SELECT %s FROM events GROUP BY user_id),
blocks AS (SELECT %s FROM users),
counts AS (SELECT block, %s FROM blocks UNPIVOT (bits FOR block IN (%s)) WHERE bits <> 0 GROUP BY block)
SELECT %s + (30 * substr(block, 2)::INT + substr(name, 2)::INT) AS period, mau
FROM counts UNPIVOT (mau FOR name IN (%s))"""
                    .formatted(
                            list(Workload.USUAL_DAYS / 60, Baselines::word),
                            list(Workload.USUAL_DAYS / 30, block -> block(block) + " AS b" + block),
                            list(30, day -> "count(CASE WHEN (bits & %d) <> 0 THEN 1 END) AS d%d"
                                    .formatted(((1L << 28) - 1) << (day + 3), day)),
                            list(Workload.USUAL_DAYS / 30, block -> "b" + block),
                            FIRST_DAY,
                            list(30, day -> "d" + day));

    static final String REVENUE =
            "SELECT shard_date AS period, country, sum(amount) AS amount, count(DISTINCT user_id) AS users FROM events GROUP BY 1, 2";

    /** The long form alone, since the wide one costs more. */
    static final String PIVOT_BY_COUNTRY =
            "SELECT country, event_name, sum(cents)::BIGINT AS cents FROM events GROUP BY 1, 2";

    static final String COHORTS =
            """
SELECT only_home, buyer, count(*) AS size
FROM (SELECT bool_and(country = '0') AS only_home, bool_or(event_name = '40') AS buyer FROM events GROUP BY user_id) GROUP BY 1, 2""";

    /** Spark's own, which DuckDB lacks. */
    static final String SESSION_WINDOW =
            "SELECT user_id, min(ts) AS started, max(ts) AS ended, count(*) AS events FROM events GROUP BY user_id, session_window(ts, '30 minutes')";

    static final String SESSIONS_BY_LAG =
            """
        WITH marked AS (SELECT user_id, ts, coalesce(epoch_us(ts) - lag(epoch_us(ts)) OVER (PARTITION BY user_id ORDER BY ts) > 1800000000, true) AS starts FROM events),
        numbered AS (SELECT user_id, ts, sum(starts::INT) OVER (PARTITION BY user_id ORDER BY ts, NOT starts ROWS UNBOUNDED PRECEDING) AS number FROM marked)
        SELECT user_id, min(ts) AS started, max(ts) AS ended, count(*) AS events FROM numbered GROUP BY user_id, number""";

    /** Only the steps' rows are shuffled, and each user's are passed over from the last. It gives counts alone, and takes the function for microseconds. */
    static final String FUNNEL =
            """
        WITH steps AS (SELECT user_id, %s(ts) AS t, event_name::INT AS step FROM events WHERE event_name IN ('1', '2', '3')),
        third AS (SELECT *, min(CASE WHEN step = 3 THEN t END) OVER (PARTITION BY user_id ORDER BY t DESC, step DESC ROWS UNBOUNDED PRECEDING) AS c FROM steps),
        ways AS (SELECT user_id, t, step, min(CASE WHEN step = 2 THEN t END) OVER later AS b, min(CASE WHEN step = 2 THEN c END) OVER later AS c
            FROM third WINDOW later AS (PARTITION BY user_id ORDER BY t DESC, step DESC ROWS UNBOUNDED PRECEDING)),
        best AS (SELECT min(b - t) AS to_second, min(c - t) AS to_third FROM ways WHERE step = 1 GROUP BY user_id),
        counts AS (SELECT count(*) AS a, count(CASE WHEN to_second <= 604800000000 THEN 1 END) AS b, count(CASE WHEN to_third <= 604800000000 THEN 1 END) AS c FROM best)
        SELECT name, reached FROM counts UNPIVOT (reached FOR name IN (a, b, c))""";

    /**
     * Only the conversions are hashed, so no touch is shuffled. Their pairs are folded by channel before one window finds each conversion's
     * totals. It settles no ties, and takes the function for microseconds.
     */
    static final String ATTRIBUTION =
            """
        WITH sales AS (SELECT user_id, %1$s(ts) AS t, cents, shard_date FROM events WHERE event_name = '39'),
        touches AS (SELECT user_id, %1$s(ts) AS t, country FROM events),
        paths AS (SELECT /*+ BROADCAST(s) */ s.user_id, s.t, cents, shard_date, country, count(*) AS n, min(v.t) AS earliest, max(v.t) AS latest,
                sum(exp((v.t - s.t) * (ln(2) / 604800e6))) AS weight
            FROM touches v JOIN sales s ON v.user_id = s.user_id AND v.t <= s.t AND v.t >= s.t - 2592000000000 GROUP BY ALL),
        ends AS (SELECT cents, shard_date, country, n, sum(n) OVER sale AS total, weight / sum(weight) OVER sale AS by_decay,
                (earliest = min(earliest) OVER sale)::INT AS is_first, (latest = max(latest) OVER sale)::INT AS is_last,
                max(CASE WHEN country <> '0' THEN latest END) OVER sale AS last_other, latest
            FROM paths WINDOW sale AS (PARTITION BY user_id, t)),
        shares AS (SELECT *, coalesce((latest = last_other)::INT, 1) AS is_last_other, n / total AS evenly,
                CASE WHEN total <= 2 THEN n / total ELSE 0.4e0 * (is_first + is_last) + 0.2e0 * (n - is_first - is_last) / (total - 2) END AS by_place FROM ends),
        cells AS (SELECT shard_date, country, %2$s FROM shares GROUP BY 1, 2)
        SELECT shard_date AS period, model, country AS channel, conversions, value FROM cells
        UNPIVOT ((conversions, value) FOR model IN ((n0, v0) AS `first`, (n1, v1) AS `last`, (n2, v2) AS lastNonDirect, (n3, v3) AS linear, (n4, v4) AS `position`, (n5, v5) AS decay))
        WHERE conversions > 0"""
                    .replace(
                            "%2$s",
                            list(6, model -> "sum(%2$s)::DOUBLE AS n%1$d, sum(%2$s * cents)::DOUBLE AS v%1$d"
                                    .formatted(
                                            model,
                                            List.of(
                                                            "is_first",
                                                            "is_last",
                                                            "is_last_other",
                                                            "evenly",
                                                            "by_place",
                                                            "by_decay")
                                                    .get(model))));

    /** From the same bits as {@link #RETENTION}, the resurrected alone. */
    static final String LIFECYCLE =
            """
        WITH users AS (SELECT bit_or(1::BIGINT << week_no) AS weeks FROM events GROUP BY user_id),
        counts AS (SELECT %1$s FROM (SELECT (weeks & (weeks - 1)) & ~(weeks << 1) AS back FROM users))
        SELECT %3$s + 7 * substr(name, 2)::INT AS period, resurrected::BIGINT AS resurrected FROM counts UNPIVOT (resurrected FOR name IN (%2$s))"""
                    .formatted(
                            list(WEEKS, week -> "sum((back >> %1$d) & 1) AS w%1$d".formatted(week)),
                            list(WEEKS, week -> "w" + week),
                            FIRST_MONDAY);

    private Baselines() {}

    /** For spark-submit: reads Parquet events from one folder, and writes retention and active users into another. */
    public static void main(String[] folders) {
        SparkSession spark = SparkSession.builder().getOrCreate();
        Dataset<Row> events = spark.read().parquet(folders[0]);
        inSpark(events, RETENTION).write().parquet(folders[1] + "/retention");
        inSpark(events, MONTHLY_ACTIVE).write().parquet(folders[1] + "/active");
        spark.stop();
    }

    static Dataset<Row> inSpark(Dataset<Row> events, String query) {
        String day = "datediff(shard_date, " + FIRST_DAY + ")";
        events.selectExpr("*", day + " AS day_no", "int((" + day + " + " + DAYS_SINCE_MONDAY + ") DIV 7) AS week_no")
                .createOrReplaceTempView("events");
        return events.sparkSession().sql(query);
    }

    /** The columns of DuckDB's view. */
    static String duckColumns() {
        return "*, (shard_date - " + FIRST_DAY + ")::INT AS day_no, (day_no + " + DAYS_SINCE_MONDAY
                + ") // 7 AS week_no";
    }

    private static String word(int word) {
        return "bit_or(CASE WHEN day_no >= %1$d AND day_no < %1$d + 60 THEN 1::BIGINT << (day_no - %1$d) ELSE 0 END) AS w%2$d"
                .formatted(60 * word, word);
    }

    private static String block(int block) {
        if (block % 2 == 1) {
            return "w" + block / 2;
        }
        String own = "((w%d & %d) << 30)".formatted(block / 2, (1 << 30) - 1);
        return block == 0 ? own : own + " | (w%d >> 30)".formatted(block / 2 - 1);
    }

    private static String list(int size, IntFunction<String> item) {
        return IntStream.range(0, size).mapToObj(item).collect(Collectors.joining(", "));
    }

    /** Each shard's file copied into its partition, and a log without statistics made for them, unverified. */
    static void copy(SparkSession spark, Path shards, Path table) {
        IntStream.range(0, Workload.USUAL_DAYS).parallel().forEach(day -> {
            String name = Workload.shardName(day, ".parquet");
            try {
                Path partition =
                        Files.createDirectories(table.resolve("shard_date=" + Workload.FIRST_DAY.plusDays(day)));
                Files.copy(shards.resolve(name), partition.resolve(name));
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        });
        spark.sql("CONVERT TO DELTA parquet.`" + table + "` NO STATISTICS PARTITIONED BY (shard_date DATE)");
    }

    /** One write of all shards, unverified. */
    static void rewrite(SparkSession spark, Path shards, Path table) {
        spark.read()
                .parquet(shards.toString())
                .withColumn("shard_date", to_date(regexp_extract(col("_metadata.file_name"), "\\d{8}", 0), "yyyyMMdd"))
                .write()
                .format("delta")
                .partitionBy("shard_date")
                .save(table.toString());
    }
}
