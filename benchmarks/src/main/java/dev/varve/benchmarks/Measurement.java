package dev.varve.benchmarks;

import java.util.Arrays;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The seconds that some work took: its first run apart, and the median of the three after it. */
record Measurement(double cold, double warm) {
    /** With 0, answers are compared and there is no warm time. */
    static final int WARM_RUNS = Integer.getInteger("benchmark.runs", 3);

    /** Whether a row is among those asked for, which by default all are. */
    static boolean wanted(String name) {
        return Pattern.compile(System.getProperty("benchmark.only", ""))
                .matcher(name)
                .find();
    }

    static Measurement of(Runnable work) {
        return of(() -> {}, work);
    }

    /** {@code prepare} runs before each run, and is not timed. */
    static Measurement of(Runnable prepare, Runnable work) {
        prepare.run();
        double cold = seconds(work);
        return new Measurement(cold, warm(prepare, work));
    }

    /** Of runs that were timed in turn with others, the cold one first. */
    static Measurement ofRuns(double[] runs) {
        double[] warm = Arrays.stream(runs).skip(1).sorted().toArray();
        return new Measurement(runs[0], warm.length == 0 ? Double.NaN : warm[warm.length / 2]);
    }

    static double warm(Runnable prepare, Runnable work) {
        return WARM_RUNS == 0 ? Double.NaN : median(prepare, work);
    }

    /** Runs the work at least once. */
    static double median(Runnable prepare, Runnable work) {
        double[] runs = new double[Math.max(1, WARM_RUNS)];
        for (int i = 0; i < runs.length; i++) {
            prepare.run();
            runs[i] = seconds(work);
        }
        Arrays.sort(runs);
        return runs[runs.length / 2];
    }

    static double seconds(Runnable work) {
        long start = System.nanoTime();
        work.run();
        return (System.nanoTime() - start) / 1e9;
    }

    /** How many times as fast as {@code other} this is. */
    String against(Measurement other) {
        return String.format(Locale.ROOT, "%.1fx", other.warm / warm);
    }

    static String text(double seconds) {
        return String.format(Locale.ROOT, "%.1f s", seconds);
    }

    /** Prints a row of two times and their ratio. */
    static void compared(String work, double varve, double baseline) {
        row(work, text(varve), text(baseline), String.format(Locale.ROOT, "%.2f", varve / baseline));
    }

    static void header(String... cells) {
        System.out.println();
        row((Object[]) cells);
        System.out.println("|---".repeat(cells.length) + "|");
    }

    static void row(Object... cells) {
        System.out.println(Stream.of(cells).map(String::valueOf).collect(Collectors.joining(" | ", "| ", " |")));
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%.1f s (%.1f)", warm, cold);
    }
}
