package dev.varve.benchmarks;

import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.options;

import dev.varve.api.spi.Words;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Recipes against their baselines and DuckDB, from the table to the computed result, planning included. */
record RecipeSuite(Workload workload) {
    void run(List<Contest> contests, Workload.Users users) throws IOException, SQLException {
        Measurement.header(
                "Work",
                "Ids",
                "Baseline",
                "Varve",
                "Ratio",
                "DuckDB",
                "Varve over DuckDB",
                "Varve with the Delta write");
        Engine engine = workload.migrated(Workload.USUAL_DAYS, users);
        String table = engine.table(Contest.EVENTS).location();
        try (Duck duck = new Duck(Path.of(URI.create(table)))) {
            for (Contest contest : contests) {
                if (Measurement.wanted(contest.name())
                        && (users == Workload.Users.LONG || !contest.name().contains("country"))) {
                    compare(engine, table, duck, contest, users);
                }
            }
        }
    }

    /** The first run of each side digests its answer; the warm ones go to Spark's noop sink. */
    private void compare(Engine engine, String table, Duck duck, Contest contest, Workload.Users users) {
        List<Supplier<Dataset<Row>>> sides = List.of(
                () -> contest.baseline()
                        .apply(workload.spark().read().format("delta").load(table)),
                () -> engine.dataset(contest.recipe()));
        List<Row> answers = new ArrayList<>();
        List<Double> cold = sides.stream()
                .map(side -> Measurement.seconds(
                        () -> answers.add(Workload.digest(contest.answer().apply(side.get())))))
                .toList();
        Workload.requireEqual(contest.name(), answers.get(0), answers.get(1));
        List<Measurement> timings = IntStream.range(0, 2)
                .mapToObj(i -> new Measurement(
                        cold.get(i),
                        Measurement.warm(
                                () -> {}, () -> Workload.discard(sides.get(i).get()))))
                .toList();
        Measurement peer = Measurement.of(() -> duck.compute(contest.duck()));
        Workload.requireEqual(
                contest.name() + " in DuckDB",
                answers.get(0),
                Workload.digest(contest.answer()
                        .apply(workload.spark().read().parquet(duck.export(workload.fresh("duck.parquet"))))));
        Measurement written = Measurement.of(() -> engine.run(
                job().table("mart.result", contest.recipe()), options().rebuild()));
        Measurement.row(
                contest.name(),
                Words.of(users),
                timings.get(0),
                timings.get(1),
                timings.get(1).against(timings.get(0)),
                peer,
                peer.against(timings.get(1)),
                written);
    }
}
