package dev.varve.jobs.launch;

import dev.varve.api.spi.MoreLists;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * bin/varve starts a run in a Java without the optimising compiler, which cannot be turned on later. A run that finds much to read, which it does before it has
 * written anything or started Spark, has the launcher start it again with that compiler, and only waits.
 */
public final class Handover {
    /** Around here the compiler gains what it costs. */
    private static final long MUCH_TO_READ = 300_000_000;

    private static final String LAUNCHER = "varve.launcher";

    /** Tells the launcher that it is started for the second time, and by which name the user called it. */
    private static final String HANDED_OVER = "VARVE_HANDED_OVER";

    private static final int TERMINATED = 143;

    private Handover() {}

    public static boolean isDue(LongSupplier bytesAhead) {
        return System.getProperty(LAUNCHER) != null
                && bytesAhead.getAsLong() > Long.getLong("varve.smallBytes", MUCH_TO_READ);
    }

    /** Ends this process as the other one ends. */
    public static void to(List<String> arguments) {
        ProcessBuilder launcher = new ProcessBuilder(MoreLists.concat(List.of(System.getProperty(LAUNCHER)), arguments))
                .redirectOutput(ProcessBuilder.Redirect.INHERIT)
                .redirectError(ProcessBuilder.Redirect.INHERIT);
        launcher.environment().put(HANDED_OVER, System.getProperty("varve.command"));
        try {
            Process other = launcher.start();
            Runtime.getRuntime().addShutdownHook(new Thread(() -> {
                // Unlike the Process, its handle leaves the pipe open, so that Spark can tidy up.
                other.toHandle().destroy();
                other.onExit().join();
            }));
            System.exit(other.onExit().join().exitValue());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** In the other process. Its input is a pipe from the first, which closes however that one is killed. */
    public static void endWithFirstProcess() {
        if (System.getenv(HANDED_OVER) == null) {
            return;
        }
        Thread watcher = new Thread(
                () -> {
                    try {
                        System.in.transferTo(OutputStream.nullOutputStream());
                    } catch (IOException closed) {
                        // That is what it waits for.
                    }
                    Runtime.getRuntime().halt(TERMINATED);
                },
                "varve handover");
        watcher.setDaemon(true);
        watcher.start();
    }
}
