package dev.varve.benchmarks;

import static dev.varve.api.Varve.cohort;
import static dev.varve.api.Varve.countDistinct;
import static dev.varve.api.Varve.days;
import static dev.varve.api.Varve.every;
import static dev.varve.api.Varve.pivot;
import static dev.varve.api.Varve.retention;
import static dev.varve.api.Varve.some;
import static dev.varve.api.Varve.sum;
import static dev.varve.api.Varve.trailing;

import dev.varve.api.Grain;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Recipe;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * One piece of work, said three ways.
 *
 * @param duck DuckDB's query over a view named events
 * @param answer brings Varve's rows and the baseline's to a form in which they are equal
 */
record Contest(
        String name,
        Recipe<?> recipe,
        UnaryOperator<Dataset<Row>> baseline,
        String duck,
        UnaryOperator<Dataset<Row>> answer) {
    static final String EVENTS = "app.events";

    static final Contest RETENTION = new Contest(
            "Weekly retention",
            retention(EVENTS).entity("user_id").per(Grain.WEEK),
            Baselines::weeklyRetention,
            """
WITH weeks AS (SELECT DISTINCT user_id, date_trunc('week', shard_date)::DATE AS period FROM events)
SELECT cohort, period, count(*) AS retained
FROM weeks JOIN (SELECT user_id, min(period) AS cohort FROM weeks GROUP BY 1) USING (user_id) GROUP BY 1, 2""",
            rows -> rows.where("retained > 0").select("cohort", "period", "retained"));

    static final Contest ACTIVE = new Contest(
            "1/7/28-day active users, against the 28-day count alone",
            trailing(EVENTS)
                    .measure("dau", countDistinct("user_id"))
                    .measure("wau", countDistinct("user_id").over(days(7)))
                    .measure("mau", countDistinct("user_id").over(days(28))),
            Baselines::monthlyActiveUsers,
            """
WITH spans AS (
  SELECT shard_date AS opens, least(shard_date + 28, lead(shard_date) OVER (PARTITION BY user_id ORDER BY shard_date)) AS closes
  FROM (SELECT DISTINCT user_id, shard_date FROM events)),
changes AS (SELECT period, sum(change) AS change, max(change) AS has_start
  FROM (SELECT unnest([opens, closes]) AS period, unnest([1, -1]) AS change FROM spans) GROUP BY 1)
SELECT period, (sum(change) OVER (ORDER BY period))::BIGINT AS mau FROM changes QUALIFY has_start = 1""",
            rows -> rows.select("period", "mau"));

    static final List<Contest> ALL = List.of(
            RETENTION,
            ACTIVE,
            ofPivot("Pivot by country", "country"),
            ofPivot("Pivot by user", "user_id"),
            new Contest(
                    "Every/some cohort",
                    cohort(EVENTS)
                            .entity("user_id")
                            .trait("only_home", every("country = '0'"))
                            .trait("buyer", some("event_name = '40'")),
                    Baselines::cohorts,
                    """
SELECT only_home, buyer, count(*) AS size
FROM (SELECT bool_and(country = '0') AS only_home, bool_or(event_name = '40') AS buyer FROM events GROUP BY user_id) GROUP BY 1, 2""",
                    rows -> rows));

    static PivotRecipe pivotBy(String key) {
        return pivot(EVENTS).by(key).across("event_name").measure("cents", sum("cents"));
    }

    /** Where a group lacks a value, Varve's sum is 0 and the others' NULL. */
    private static Contest ofPivot(String name, String key) {
        return new Contest(
                name,
                pivotBy(key),
                events -> Baselines.pivot(events, key),
                "PIVOT events ON event_name USING sum(cents)::BIGINT GROUP BY " + key,
                rows -> rows.na().fill(0));
    }
}
