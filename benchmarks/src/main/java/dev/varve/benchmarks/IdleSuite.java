package dev.varve.benchmarks;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Whole processes: a run with nothing to do, against the least that starts Spark. */
final class IdleSuite {
    private static final Path ROOT = Path.of(System.getProperty("project.root", "."));

    private IdleSuite() {}

    static void run(Path data) {
        String warehouse = data.resolve("idle").toString();
        FileUtils.deleteQuietly(new File(warehouse));
        Runnable shop =
                () -> varve("run", ROOT.resolve("examples/shop/job.yaml").toString(), "--warehouse", warehouse);
        double built = Measurement.seconds(shop);
        Measurement idle = Measurement.of(shop);
        Measurement query = Measurement.of(() -> varve("query", "select 1", "--warehouse", warehouse));
        Measurement.header("Whole process", "Time");
        Measurement.row("`run` of the shop example, building it", String.format(Locale.ROOT, "%.1f s, once", built));
        Measurement.row("`query 'select 1'`", query);
        Measurement.row(
                "`run` of the shop example, with nothing to do", idle + ", " + idle.against(query) + " as fast");
    }

    private static void varve(String... arguments) {
        try {
            Process process = new ProcessBuilder(
                            Stream.concat(Stream.of(ROOT.resolve("bin/varve").toString()), Stream.of(arguments))
                                    .toList())
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .redirectError(ProcessBuilder.Redirect.INHERIT)
                    .start();
            Workload.requireEqual("the exit code", 0, process.waitFor());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
