package dev.varve.benchmarks;

import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.options;

import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.util.Locale;
import java.util.stream.Stream;

/**
 * Varve alone, for holding one build against another: migrations, each recipe with its write, and a night. Each row has a
 * digest of its answer. The build under test writes every table that it reads.
 */
record OwnSuite(Workload workload) {
    private static final String RESULT = "mart.result";

    void run() throws IOException {
        Measurement.header("Work", "Seconds", "Cold", "Answer");
        MigrationSuite migrations = new MigrationSuite(workload);
        migration(migrations, "Migration, rewritten", migrations.rewritten());
        migration(migrations, "Migration, copied", migrations.copied());

        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("own").toString());
        for (Contest contest : Contest.WITH_COUNTS) {
            String name = contest.name().replaceFirst(", against.*", "");
            if (Measurement.wanted(name)) {
                engine.run(job().table(Contest.EVENTS, migrations.copied()));
                Job job = job().table(RESULT, contest.recipe());
                Measurement timing =
                        Measurement.of(() -> engine.run(job, options().rebuild()));
                row(name, timing, engine, Stream.of(RESULT));
            }
        }
        if (Measurement.wanted("Night")) {
            RefreshSuite.Nights nights = new RefreshSuite(workload).nights(Workload.USUAL_DAYS);
            row(
                    "Night",
                    nights.timing(),
                    nights.engine(),
                    nights.last().tables().stream().map(TableReport::table).sorted());
        }
    }

    private static void migration(MigrationSuite suite, String name, Migration migration) {
        if (Measurement.wanted(name)) {
            row(name, suite.time(migration), suite.engine(), Stream.of(Contest.EVENTS));
        }
    }

    private static void row(String name, Measurement timing, Engine engine, Stream<String> tables) {
        Measurement.row(
                name,
                String.format(Locale.ROOT, "%.2f", timing.warm()),
                String.format(Locale.ROOT, "%.2f", timing.cold()),
                Integer.toHexString(tables.map(table -> Workload.digest(engine.query("SELECT * FROM " + table))
                                .mkString(" "))
                        .toList()
                        .hashCode()));
    }
}
