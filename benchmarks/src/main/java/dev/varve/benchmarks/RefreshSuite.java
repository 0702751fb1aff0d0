package dev.varve.benchmarks;

import static dev.varve.api.Varve.*;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;

import dev.varve.api.Job;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Words;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.stream.IntStream;

/** A night's run of three results after one new day, against a rebuild of them. The new day's migration is not timed. */
record RefreshSuite(Workload workload) {
    private static final int WINDOW = 28;
    private static final Job RESULTS = job().table(
                    "mart.pivot", Contest.pivotBy("country").per(DAY))
            .table("mart.retention", Contest.RETENTION.recipe())
            .table("mart.active", Contest.ACTIVE.recipe());

    record Nights(Engine engine, double firstBuild, Measurement timing, RunReport last) {}

    void run() throws IOException {
        Measurement.header(
                "Days", "Night", "Rebuild", "Ratio", "Days of source read at night: pivot, retention, active");
        for (int days : List.of(Workload.USUAL_DAYS, Workload.LARGE_DAYS)) {
            Nights nights = nights(days);
            nights.engine.verify(RESULTS);
            Measurement rebuild = new Measurement(
                    nights.firstBuild,
                    Measurement.warm(
                            () -> {}, () -> nights.engine.run(RESULTS, options().rebuild())));

            double bytesPerDay = Files.size(
                    workload.shards(days, Workload.Users.LONG).resolve(Workload.shardName(days - 1, ".parquet")));
            List<Long> read = nights.last.tables().stream()
                    .map(table -> Math.round(table.bytesRead() / bytesPerDay))
                    .toList();
            Workload.requireEqual(
                    "whether no more days are read than a window has", true, Collections.max(read) <= WINDOW);
            Measurement.row(days, nights.timing, rebuild, nights.timing.against(rebuild), Words.some(read));
            System.err.print(nights.last);
        }
    }

    /** Builds the results, and then brings the last few of so many days one by one. */
    Nights nights(int days) throws IOException {
        Path all = workload.shards(days, Workload.Users.LONG);
        Path arrived = Files.createDirectories(workload.fresh("arrived"));
        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("refresh").toString());
        AtomicInteger present = new AtomicInteger();
        IntConsumer arrive = count -> {
            IntStream.range(0, count).forEach(unused -> link(all, arrived, present.getAndIncrement()));
            engine.run(job().table(Contest.EVENTS, migrate(arrived + Workload.PATTERN)));
        };
        arrive.accept(days - Measurement.WARM_RUNS - 1);
        double firstBuild = Measurement.seconds(() -> engine.run(RESULTS));
        List<RunReport> nights = new ArrayList<>();
        Measurement night = Measurement.of(() -> arrive.accept(1), () -> nights.add(engine.run(RESULTS)));
        return new Nights(engine, firstBuild, night, nights.get(nights.size() - 1));
    }

    static void link(Path from, Path to, int day) {
        link(from, to, Workload.shardName(day, ".parquet"));
    }

    static void link(Path from, Path to, String name) {
        try {
            Files.createLink(to.resolve(name), from.resolve(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
