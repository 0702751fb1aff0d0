package dev.varve.benchmarks;

import dev.varve.runtime.Engine;
import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Each recipe at the usual size, with half of all rows on one user, and at ten times the size. */
record ScaleSuite(Workload workload) {
    void run() throws IOException {
        Engine usual = workload.migrated(Workload.USUAL_DAYS, Workload.Users.LONG);
        Engine skewed = workload.migrated(Workload.USUAL_DAYS, Workload.Users.SKEWED);
        Engine large = workload.migrated(Workload.LARGE_DAYS, Workload.Users.LONG);
        Measurement.header("Work", "Usual", "One hot user", "Large");
        for (Contest contest : Stream.of(Contest.WITH_COUNTS, Contest.WITH_MONEY, SequenceContests.ALL)
                .flatMap(List::stream)
                .filter(one -> Measurement.wanted(one.name()))
                .toList()) {
            Measurement base = Measurement.of(computing(usual, contest));
            Measurement.row(
                    contest.name().replaceFirst(",.*", ""),
                    base,
                    over(base, computing(skewed, contest)),
                    over(base, computing(large, contest)));
        }
    }

    private static Runnable computing(Engine engine, Contest contest) {
        return () -> Workload.discard(engine.dataset(contest.recipe()));
    }

    /** The runs at the usual size have warmed the same code, so no run here is cold. */
    private static String over(Measurement usual, Runnable work) {
        double seconds = Measurement.warm(() -> {}, work);
        return String.format(Locale.ROOT, "%.1f s, %.1f times as long", seconds, seconds / usual.warm());
    }
}
