package dev.varve.jobs.commands;

import dev.varve.api.Job;
import dev.varve.api.RunOptions;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.jobs.output.Terminal;
import dev.varve.runtime.Engine;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that take a job. */
final class JobCommands {
    private JobCommands() {}

    abstract static class OnJob extends BaseCommand {
        @Parameters(
                arity = "0..1",
                paramLabel = "JOB",
                description = "The job file, as a path or URI. A program that brings its own job needs none.")
        @Nullable
        String location;

        @Option(names = "--select", paramLabel = "TABLE", split = ",", description = "Work only on this table.")
        List<String> selected = new ArrayList<>();

        @Option(
                names = "--var",
                paramLabel = "NAME=VALUE",
                description = "Fill $${NAME} in names and paths, and bind :NAME in SQL.")
        Map<String, String> variables = new LinkedHashMap<>();

        Job job() {
            return location != null
                    ? read(location)
                    : root.invocation
                            .job()
                            .orElseThrow(() -> new VarveException(
                                    ErrorCode.INVALID_JOB,
                                    "no job file is given",
                                    "name one, as in: varve run job.yaml"));
        }

        RunOptions options() {
            RunOptions options = options(variables);
            for (String table : selected) {
                options = options.select(table);
            }
            return options;
        }
    }

    abstract static class OnRun extends OnJob {
        @Option(
                names = "--as-of",
                paramLabel = "DAY",
                description = "The last day that recipes cover. Default: each source's latest, up to today.")
        @Nullable
        LocalDate asOf;

        @Option(
                names = "--start",
                paramLabel = "DAY",
                description = "With --end: redo just these days, and leave other changes pending.")
        @Nullable
        LocalDate start;

        @Option(names = "--end", paramLabel = "DAY", description = "The last day of a backfill.")
        @Nullable
        LocalDate end;

        @Option(names = "--rebuild", description = "Redo everything. Migrated tables keep rows whose shard is gone.")
        boolean rebuild;

        @Option(
                names = "--max-bytes",
                paramLabel = "N",
                description = "Refuse, before any work, to read more than this, such as 20GB.")
        @Nullable
        String maxBytes;

        @Override
        RunOptions options() {
            if ((start == null) != (end == null)) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB, "a backfill needs both --start and --end", "give the other too");
            }
            RunOptions options = rebuild ? super.options().rebuild() : super.options();
            options = Flags.limited(Flags.ifGiven(options, asOf, RunOptions::asOf), maxBytes);
            return start == null || end == null ? options : options.backfill(start, end);
        }
    }

    @Command(
            name = "run",
            description = "Bring every table of a job up to date, redoing only what changed.",
            footer = {
                "  varve run job.yaml --report report.html",
                "  varve run job.yaml --select mart.active --as-of 2026-03-01",
                "  varve run job.yaml --start 2026-01-01 --end 2026-01-31"
            })
    static final class Run extends OnRun {
        @Option(
                names = "--result",
                paramLabel = "URI",
                description = "Also write the run's JSON here, whether it succeeds or fails.")
        @Nullable
        String result;

        @Option(
                names = "--report",
                paramLabel = "FILE.html",
                description = "Also write a page that shows the run and its results.")
        @Nullable
        String page;

        @Override
        void execute(Engine engine) {
            RunOptions options =
                    Flags.ifGiven(Flags.ifGiven(options(), result, RunOptions::result), page, RunOptions::report);
            Job job = job();
            report(engine, on -> on.run(job, options));
            if (page != null && !root.json) {
                out().println(Terminal.line("The report is in " + page));
            }
        }
    }

    @Command(
            name = "plan",
            description = "Check a job, and say what a run would read and replace, and why. Writes nothing.",
            footer = {"  varve plan job.yaml", "  varve plan job.yaml --select mart.active --explain"})
    static final class Plan extends OnRun {
        @Option(names = "--explain", description = "Add the logical and the Spark plans.")
        boolean explain;

        @Override
        void execute(Engine engine) {
            Job job = job();
            report(engine, on -> on.plan(job, explain ? options().explain() : options()));
        }
    }

    @Command(
            name = "verify",
            description = "Compare migrated tables with their shards, and results with a rebuild.",
            footer = {"  varve verify job.yaml", "  varve verify job.yaml --select app.events"})
    static final class Verify extends OnJob {
        @Override
        void execute(Engine engine) {
            Job job = job();
            report(engine, on -> on.verify(job, options()));
        }
    }
}
