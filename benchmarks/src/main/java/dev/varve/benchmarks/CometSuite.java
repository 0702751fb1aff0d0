package dev.varve.benchmarks;

import dev.varve.runtime.Engine;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Apache DataFusion Comet as a peer. It scans plain Parquet natively and Delta not at all, so the baselines read the table's files directly. */
record CometSuite(Workload workload) {
    /** Comet is loaded, and is off until a row turns it on. */
    static final Map<String, String> SETTINGS = Map.of(
            "spark.plugins", "org.apache.spark.CometPlugin",
            "spark.shuffle.manager", "org.apache.spark.sql.comet.execution.shuffle.CometShuffleManager",
            "spark.memory.offHeap.enabled", "true",
            "spark.memory.offHeap.size", "4g",
            "spark.comet.enabled", "false");

    void run() throws IOException {
        Measurement.header("Work", "Baseline with Comet", "Varve", "Varve with Comet");
        Path table = Path.of(URI.create(workload.migrated(Workload.USUAL_DAYS, Workload.Users.LONG)
                .table(Contest.EVENTS)
                .location()));
        Path plain = workload.fresh("plain");
        FileUtils.copyDirectory(
                table.toFile(), plain.toFile(), file -> !file.getName().startsWith("_"));
        Engine without = workload.migrated(Workload.USUAL_DAYS, Workload.Users.LONG);
        SparkSession comet = workload.spark().newSession();
        comet.conf().set("spark.comet.enabled", "true");
        Engine with = new Workload(comet, workload.data()).migrated(Workload.USUAL_DAYS, Workload.Users.LONG);
        Stream.of(Contest.WITH_COUNTS, Contest.WITH_MONEY)
                .flatMap(List::stream)
                .filter(contest -> Measurement.wanted(contest.name()))
                .forEach(contest -> compare(
                        contest,
                        List.of(
                                () -> contest.baseline().apply(comet.read().parquet(plain.toString())),
                                () -> without.dataset(contest.recipe()),
                                () -> with.dataset(contest.recipe()))));
    }

    private static void compare(Contest contest, List<Supplier<Dataset<Row>>> sides) {
        List<Row> answers = new ArrayList<>();
        List<Object> cells = new ArrayList<>(List.of(contest.name()));
        for (Supplier<Dataset<Row>> side : sides) {
            double cold = Measurement.seconds(
                    () -> answers.add(Workload.digest(contest.answer().apply(side.get()))));
            Workload.requireEqual(contest.name(), answers.get(0), answers.get(answers.size() - 1));
            cells.add(new Measurement(cold, Measurement.warm(() -> {}, () -> Workload.discard(side.get()))));
        }
        Measurement.row(cells.toArray());
    }
}
