package dev.varve.runtime.run;

import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.storage.TableLock;
import dev.varve.runtime.report.History;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.RunRecord;
import dev.varve.runtime.report.TableRecord;
import dev.varve.runtime.sql.SparkErrors;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.apache.logging.log4j.CloseableThreadContext;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** Takes a job's tables through a run, a plan or a verification. A table that fails skips those that read it. */
public final class Runner {
    private static final Logger LOG = LogManager.getLogger("dev.varve");
    private static final Duration LOCK_PATIENCE = Duration.ofSeconds(5);

    private final Workspace workspace;
    private final RunRecord.Command command;
    private final Map<Task, Outcome> outcomes = new LinkedHashMap<>();
    private final Map<Task, Task.Promise> promises = new HashMap<>();
    private final List<VarveException> failures = new ArrayList<>();

    private Runner(Workspace workspace, RunRecord.Command command) {
        this.workspace = workspace;
        this.command = command;
    }

    /** Throws the first failure, with the report. */
    public static RunReport execute(Workspace workspace, RunRecord.Command command) {
        try (CloseableThreadContext.Instance logged = CloseableThreadContext.put("run", workspace.id())) {
            return new Runner(workspace, command).execute();
        }
    }

    private RunReport execute() {
        try {
            Tasks.of(workspace)
                    .forEach(
                            task -> outcomes.put(task, new Outcome(task.target().name())));
            record(Status.UNFINISHED);
            switch (command) {
                case RUN -> run();
                case PLAN -> plan();
                case VERIFY -> outcomes.forEach((task, outcome) -> attempt(task, () -> task.verify(outcome)));
            }
        } catch (Exception e) {
            failures.add(0, SparkErrors.translate(e));
            outcomes.values().stream()
                    .filter(outcome -> outcome.action() != Action.FAILED)
                    .forEach(outcome -> outcome.decide(Action.SKIPPED, "the job was refused"));
        }
        Status status = failures.isEmpty() ? Status.SUCCEEDED : Status.FAILED;
        try {
            record(status);
        } catch (UncheckedIOException e) {
            failures.add(SparkErrors.translate(e));
        }
        if (!failures.isEmpty()) {
            throw failures.get(0).ending(report(Status.FAILED));
        }
        return report(status);
    }

    /** Checks every table that has work to do, before any is written. A fault in the job itself refuses all of it. */
    private void check() {
        outcomes.forEach((task, outcome) -> {
            Optional<Task.Promise> input = inputOf(task).map(promises::get);
            attemptUnlessBlocked(task, () -> {
                if (input.isPresent() || workspace.options().get(Keys.EXPLAIN) || !task.isCurrent(outcome)) {
                    task.target().reached("checking");
                    promises.put(task, task.check(input));
                }
            });
            failures.stream()
                    .filter(failure -> failure.code().exitCode() == 2)
                    .findFirst()
                    .ifPresent(failure -> {
                        throw failure;
                    });
        });
    }

    private void run() {
        check();
        outcomes.forEach((task, outcome) -> {
            if (promises.containsKey(task)) {
                attemptUnlessBlocked(task, () -> write(task, outcome));
            }
            TableRecord table = outcome.record();
            try (CloseableThreadContext.Instance logged = CloseableThreadContext.put("table", table.table())) {
                table.warnings().forEach(LOG::warn);
                LOG.info(
                        "{}: {}; {} rows written in {} ms",
                        Words.of(table.action()),
                        table.reason(),
                        table.rowsWritten(),
                        table.millis());
            }
        });
    }

    private void write(Task task, Outcome outcome) {
        Target target = task.target();
        try (TableLock lock = TableLock.take(target.location(), target.name(), LOCK_PATIENCE)) {
            // The folder marks the place as Varve's, whatever a killed first run leaves in it.
            workspace
                    .storage()
                    .at(target.location(), files -> files.mkdirs(target.state().path(".")));
            workspace.unpin(target.location());
            task.run(outcome);
        }
    }

    private void plan() {
        check();
        Map<Task, Task.Forecast> forecasts = new HashMap<>();
        outcomes.forEach((task, outcome) -> {
            if (promises.containsKey(task)) {
                attemptUnlessBlocked(task, () -> task.plan(inputOf(task).map(forecasts::get), outcome)
                        .ifPresent(forecast -> forecasts.put(task, forecast)));
            }
        });
    }

    private void attemptUnlessBlocked(Task task, Runnable work) {
        inputOf(task)
                .filter(input -> Set.of(Action.FAILED, Action.SKIPPED)
                        .contains(outcome(input).action()))
                .ifPresentOrElse(
                        input -> outcome(task)
                                .decide(
                                        Action.SKIPPED,
                                        "it reads " + input.target().name() + ", which is not up to date"),
                        () -> attempt(task, work));
    }

    private void attempt(Task task, Runnable work) {
        long start = System.nanoTime();
        try (CloseableThreadContext.Instance logged =
                CloseableThreadContext.put("table", task.target().name())) {
            try {
                work.run();
            } catch (Exception e) {
                // Scala throws checked exceptions without declaring them.
                VarveException failure =
                        SparkErrors.translate(e).at(Place.table(task.target().name()));
                LOG.error(failure.getMessage(), e);
                failures.add(failure);
                outcome(task).decide(Action.FAILED, failure.problem());
            }
        } finally {
            outcome(task).took(System.nanoTime() - start);
        }
    }

    private Outcome outcome(Task task) {
        return Objects.requireNonNull(outcomes.get(task));
    }

    private Optional<Task> inputOf(Task task) {
        return Tasks.inputOf(task, outcomes.keySet());
    }

    private RunRecord report(Status status) {

        return new RunRecord(
                workspace.id(),
                workspace.started(),
                command,
                status,
                status == Status.UNFINISHED
                        ? List.of()
                        : outcomes.values().stream()
                                .<TableReport>map(Outcome::record)
                                .toList(),
                failures.stream().findFirst());
    }

    private void record(Status status) {
        RunRecord report = report(status);
        if (command == RunRecord.Command.RUN) {
            new History(workspace.storage(), workspace.warehouse().root()).record(report);
        }
        workspace.options().find(Keys.RESULT).ifPresent(uri -> workspace
                .storage()
                .write(workspace.storage().resolve(uri), (report.json() + "\n").getBytes(StandardCharsets.UTF_8)));
    }
}
