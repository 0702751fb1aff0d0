package dev.varve.jobs;

import dev.varve.api.Job;
import dev.varve.jobs.commands.Invocation;
import dev.varve.jobs.commands.Root;
import dev.varve.jobs.launch.Handover;
import dev.varve.jobs.launch.YarnDriver;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.Optional;

/**
 * The command line. A program that hands it a job gets the same commands, flags and exit codes as a job file has:
 *
 * <pre>{@code
 * public static void main(String[] args) {
 *     Cli.main(job().table("app.events", migrate("exports/events_{yyyyMMdd}")), args);
 * }
 * }</pre>
 *
 * <p>It uses the process's Spark session if there is one, so UDFs registered there work. Otherwise it starts one when
 * there is work for it, and stops it at the end.
 */
public final class Cli {
    private Cli() {}

    /** Runs one command, and ends the process with its exit code if that is not 0. */
    public static void main(String[] arguments) {
        runToTheEnd(Optional.empty(), arguments);
    }

    /** As {@link #main(String[])}, with a job for {@code run}, {@code plan} and {@code verify}. */
    public static void main(Job job, String[] arguments) {
        runToTheEnd(Optional.of(job), arguments);
    }

    /** Runs one command, and returns its exit code. */
    public static int execute(String... arguments) {
        return execute(Optional.empty(), standardError(), arguments);
    }

    /** Runs one command with a job for {@code run}, {@code plan} and {@code verify}, and returns its exit code. */
    public static int execute(Job job, String... arguments) {
        return execute(Optional.of(job), standardError(), arguments);
    }

    private static int execute(Optional<Job> job, PrintWriter err, String[] arguments) {
        return Root.execute(
                new Invocation(new PrintWriter(System.out, false, StandardCharsets.UTF_8), err, job), arguments);
    }

    private static PrintWriter standardError() {
        return new PrintWriter(System.err, true, StandardCharsets.UTF_8);
    }

    /** A cluster manager takes an explicit exit, even with 0, for a driver that ended early. */
    private static void runToTheEnd(Optional<Job> job, String[] arguments) {
        if (YarnDriver.isThisProcess()) {
            YarnDriver.run(err -> execute(job, err, arguments));
            return;
        }
        Handover.endWithFirstProcess();
        int code = execute(job, standardError(), arguments);
        if (code != 0) {
            System.exit(code);
        }
    }
}
