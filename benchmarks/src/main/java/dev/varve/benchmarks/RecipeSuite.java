package dev.varve.benchmarks;

import static dev.varve.api.Varve.*;

import dev.varve.api.PivotRecipe;
import dev.varve.api.Recipe;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Recipes against their baselines, from the table to the computed result, planning included. */
record RecipeSuite(Workload workload) {
    static final String EVENTS = "app.events";
    static final Recipe<?> RETENTION = retention(EVENTS).entity("user_id").per(WEEK);
    static final Recipe<?> ACTIVE = trailing(EVENTS)
            .measure("dau", countDistinct("user_id"))
            .measure("wau", countDistinct("user_id").over(days(7)))
            .measure("mau", countDistinct("user_id").over(days(28)));

    static PivotRecipe pivotBy(String key) {
        return pivot(EVENTS).by(key).across("event_name").measure("cents", sum("cents"));
    }

    void run() throws IOException {
        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("recipes").toString());
        engine.run(job().table(EVENTS, migrate(workload.shards(Workload.USUAL_DAYS) + Workload.PATTERN)));
        Measurement.header("Work", "Baseline", "Varve", "Ratio", "Varve, with the Delta write");
        compare(engine, "Weekly retention", Baselines::weeklyRetention, RETENTION, rows -> rows.where("retained > 0")
                .select("cohort", "period", "retained"));
        compare(
                engine,
                "1/7/28-day active users, against the 28-day count alone",
                Baselines::monthlyActiveUsers,
                ACTIVE,
                rows -> rows.select("period", "mau"));
        // Where a group lacks a value, Varve's sum is 0 and Spark's NULL.
        compare(
                engine,
                "Pivot by country",
                events -> Baselines.pivot(events, "country"),
                pivotBy("country"),
                rows -> rows.na().fill(0));
        compare(
                engine,
                "Pivot by user",
                events -> Baselines.pivot(events, "user_id"),
                pivotBy("user_id"),
                rows -> rows.na().fill(0));
        compare(
                engine,
                "Every/some cohort",
                Baselines::cohorts,
                cohort(EVENTS)
                        .entity("user_id")
                        .trait("only_home", every("country = '0'"))
                        .trait("buyer", some("event_name = '40'")),
                rows -> rows);
    }

    /** The first run of each side digests its answer; the warm ones go to Spark's noop sink. */
    private void compare(
            Engine engine,
            String work,
            UnaryOperator<Dataset<Row>> baseline,
            Recipe<?> recipe,
            UnaryOperator<Dataset<Row>> answer) {
        String table = engine.table(EVENTS).location();
        List<Supplier<Dataset<Row>>> sides = List.of(
                () -> baseline.apply(workload.spark().read().format("delta").load(table)),
                () -> engine.dataset(recipe));
        List<Row> answers = new ArrayList<>();
        List<Double> cold = sides.stream()
                .map(side -> Measurement.seconds(() -> answers.add(Workload.digest(answer.apply(side.get())))))
                .toList();
        Workload.requireEqual(work, answers.get(0), answers.get(1));
        List<Measurement> timings = IntStream.range(0, 2)
                .mapToObj(i -> new Measurement(cold.get(i), Measurement.warm(() -> {}, () -> sides.get(i)
                        .get()
                        .write()
                        .format("noop")
                        .mode("overwrite")
                        .save())))
                .toList();
        Measurement written = Measurement.of(
                () -> engine.run(job().table("mart.result", recipe), options().rebuild()));
        Measurement.row(work, timings.get(0), timings.get(1), timings.get(1).against(timings.get(0)), written);
    }
}
