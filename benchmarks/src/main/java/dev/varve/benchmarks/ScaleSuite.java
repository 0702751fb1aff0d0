package dev.varve.benchmarks;

import dev.varve.runtime.Engine;
import java.io.IOException;
import java.util.List;
import java.util.stream.Stream;

/** Each recipe at the usual size, with half of all rows on one user, and at ten times the size. */
record ScaleSuite(Workload workload) {
    void run() throws IOException {
        Engine usual = workload.migrated(Workload.USUAL_DAYS, Workload.Users.LONG);
        Engine skewed = workload.migrated(Workload.USUAL_DAYS, Workload.Users.SKEWED);
        Engine large = workload.migrated(Workload.LARGE_DAYS, Workload.Users.LONG);
        Measurement.header("Work", "Usual", "One hot user", "Over usual", "Large", "Over usual");
        for (Contest contest : Contest.ALL) {
            List<Measurement> timings = Stream.of(usual, skewed, large)
                    .map(engine -> Measurement.of(() -> Workload.discard(engine.dataset(contest.recipe()))))
                    .toList();
            Measurement.row(
                    contest.name().replaceFirst(",.*", ""),
                    timings.get(0),
                    timings.get(1),
                    timings.get(0).against(timings.get(1)),
                    timings.get(2),
                    timings.get(0).against(timings.get(2)));
        }
    }
}
