package dev.varve.benchmarks;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Locale;
import org.apache.commons.io.FileUtils;

/** Starts whole processes, whose output goes to a log in the data folder. */
record Launcher(Path data, String javaOptions) {
    static final Path ROOT = Path.of(System.getProperty("project.root", "."));
    static final String VARVE = ROOT.resolve("bin/varve").toString();

    /** Has the launcher make its class-data archive, as its first two commands do, so that this is not timed. A cache that the caller names is taken as it is. */
    void awaitClassData() {
        if (System.getenv("VARVE_CACHE") != null) {
            return;
        }
        FileUtils.deleteQuietly(data.resolve("cache").toFile());
        FileUtils.deleteQuietly(data.resolve("first").toFile());
        launch(VARVE, "--version");
        double first = Measurement.seconds(() -> launch(
                VARVE,
                "run",
                ROOT.resolve("examples/shop/job.yaml").toString(),
                "--warehouse",
                data.resolve("first").toString()));
        System.out.printf(Locale.ROOT, "%nThe shop example before there is a class-data archive: %.1f s%n", first);
        launch(VARVE, "--version");
        launch(
                "bash",
                "-c",
                "for i in {1..300}; do ls \"$0\" | grep -qE \"jsa$|aot$\" && exit; sleep 1; done; exit 1",
                data.resolve("cache").toString());
    }

    ProcessBuilder builder(String... command) {
        ProcessBuilder process = new ProcessBuilder(command);
        process.environment().put("VARVE_JAVA_OPTS", javaOptions);
        process.environment().putIfAbsent("VARVE_CACHE", data.resolve("cache").toString());
        return process;
    }

    void launch(String... command) {
        try {
            Path log = data.resolve("process.log");
            ProcessBuilder process = builder(command).redirectErrorStream(true).redirectOutput(log.toFile());

            Workload.requireEqual(
                    "the exit code, of which " + log + " says more",
                    0,
                    process.start().waitFor());
        } catch (IOException | InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
