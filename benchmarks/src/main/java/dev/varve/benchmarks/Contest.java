package dev.varve.benchmarks;

import static dev.varve.api.Varve.aggregate;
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
import org.apache.spark.sql.Column;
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

    static final Contest RETENTION = inSql(
            "Weekly retention",
            retention(EVENTS).entity("user_id").per(Grain.WEEK),
            Baselines.RETENTION,
            rows -> rows.where("retained > 0").select("cohort", "period", "retained"));

    static final Contest ACTIVE = inSql(
            "1/7/28-day active users, against the 28-day count alone",
            trailing(EVENTS)
                    .measure("dau", countDistinct("user_id"))
                    .measure("wau", countDistinct("user_id").over(days(7)))
                    .measure("mau", countDistinct("user_id").over(days(28))),
            Baselines.MONTHLY_ACTIVE,
            rows -> rows.select("period", "mau"));

    /** Where a pivot's group lacks a value, Varve's sum is 0, and the others have NULL or no row. */
    static final List<Contest> WITH_COUNTS = List.of(
            RETENTION,
            ACTIVE,
            inSql(
                    "Pivot by country, against the long form alone",
                    pivotBy("country"),
                    Baselines.PIVOT_BY_COUNTRY,
                    rows -> longForm(rows).where("cents <> 0")),
            new Contest(
                    "Pivot by user",
                    pivotBy("user_id"),
                    events -> events.groupBy("user_id").pivot("event_name").sum("cents"),
                    "PIVOT events ON event_name USING sum(cents)::BIGINT GROUP BY user_id",
                    rows -> rows.na().fill(0)),
            inSql(
                    "Every/some cohort",
                    cohort(EVENTS)
                            .entity("user_id")
                            .trait("only_home", every("country = '0'"))
                            .trait("buyer", some("event_name = '40'")),
                    Baselines.COHORTS,
                    rows -> rows));

    static final List<Contest> WITH_MONEY = List.of(
            inSql(
                    "Retention with a decimal sum",
                    retention(EVENTS).entity("user_id").per(Grain.WEEK).measure("amount", sum("amount")),
                    Baselines.RETENTION_WITH_SUM,
                    rows -> rows.where("retained > 0")
                            .selectExpr("cohort", "period", "retained", "amount::DECIMAL(38, 2)")),
            inSql(
                    "Revenue and distinct users by day and country",
                    aggregate(EVENTS)
                            .per(Grain.DAY)
                            .by("country")
                            .measure("amount", sum("amount"))
                            .measure("users", countDistinct("user_id")),
                    Baselines.REVENUE,
                    rows -> rows.selectExpr("period", "country", "amount::DECIMAL(38, 2)", "users")));

    static PivotRecipe pivotBy(String key) {
        return pivot(EVENTS).by(key).across("event_name").measure("cents", sum("cents"));
    }

    static Contest inSql(String name, Recipe<?> recipe, String query, UnaryOperator<Dataset<Row>> answer) {
        return new Contest(name, recipe, events -> Baselines.inSpark(events, query), query, answer);
    }

    /** Varve names the column of the value 7 {@code _7}. */
    private static Dataset<Row> longForm(Dataset<Row> rows) {
        return List.of(rows.columns()).contains("event_name")
                ? rows
                : rows.unpivot(new Column[] {rows.col("country")}, "name", "cents")
                        .selectExpr("country", "substr(name, 2) AS event_name", "cents");
    }
}
