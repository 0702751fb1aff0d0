package dev.varve.runtime.run;

import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Keys;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.RunRecord;
import dev.varve.runtime.source.Footprint;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Takes a job's tables through a run, a plan or a verification. A table that fails skips those that read it. */
public final class Runner {
    private final Workspace workspace;
    private final RunRecorder recorder;
    private final List<Task> tasks = new ArrayList<>();
    private final Map<Task, Task.Promise> promises = new HashMap<>();
    private final Map<Task, Task.Forecast> forecasts = new HashMap<>();

    private Runner(Workspace workspace, RunRecord.Command command) {
        this.workspace = workspace;
        this.recorder = new RunRecorder(workspace, command);
    }

    /** Throws the first failure, with the report. */
    public static RunReport execute(Workspace workspace, RunRecord.Command command) {
        Runner runner = new Runner(workspace, command);
        return runner.recorder.conduct(() -> Tasks.of(workspace), tasks -> {
            runner.tasks.addAll(tasks);
            switch (command) {
                case VERIFY -> tasks.forEach(task -> runner.recorder.attempt(task, task::verify));
                case PLAN -> {
                    runner.check();
                    runner.plan(UnaryOperator.identity());
                }
                default -> runner.run();
            }
        });
    }

    /** Does single operations, each whether or not the others fail. Throws the first failure, with the report. */
    public static RunReport operate(Workspace workspace, Supplier<List<Operation>> operations) {
        RunRecorder recorder = new RunRecorder(
                workspace, workspace.isDryRun() ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE);
        return recorder.conduct(
                operations,
                all -> all.forEach(operation -> {
                    recorder.attempt(operation, outcome -> recorder.perform(operation, outcome));
                    recorder.log(operation);
                }));
    }

    /** Checks every table that has work to do, before any is written. A fault in the job itself refuses all of it. */
    private void check() {
        for (Task task : tasks) {
            attemptUnlessBlocked(task, outcome -> {
                if (inputsOf(task).anyMatch(promises::containsKey)
                        || workspace.options().get(Keys.EXPLAIN)
                        || !task.isCurrent(outcome)) {
                    task.target().reached("checking");
                    promises.put(task, task.check(upstream()));
                }
            });
            recorder.refuseFaultyJob();
        }
    }

    private void run() {
        check();
        if (workspace.options().states(Keys.MAX_BYTES)) {
            workspace.asDryRun(() -> plan(outcome -> new Outcome("")));
        }
        for (Task task : tasks) {
            if (promises.containsKey(task)) {
                attemptUnlessBlocked(task, outcome -> recorder.perform(task, outcome));
            }
            recorder.log(task);
        }
    }

    /** {@code reportIn} gives the report that each table's plan goes into. */
    private void plan(UnaryOperator<Outcome> reportIn) {
        List<Outcome> planned = new ArrayList<>();
        for (Task task : tasks) {
            if (promises.containsKey(task)) {
                attemptUnlessBlocked(task, outcome -> {
                    planned.add(reportIn.apply(outcome));
                    task.plan(upstream(), planned.get(planned.size() - 1))
                            .ifPresent(forecast -> forecasts.put(task, forecast));
                });
            }
        }
        Footprint.checkLimit(
                workspace.options(),
                planned.stream()
                        .mapToLong(outcome -> outcome.record().bytesRead())
                        .sum(),
                "the run");
    }

    private void attemptUnlessBlocked(Task task, Consumer<Outcome> work) {
        if (recorder.outcome(task).action() == Action.FAILED) {
            return;
        }
        inputsOf(task)
                .filter(input -> Set.of(Action.FAILED, Action.SKIPPED)
                        .contains(recorder.outcome(input).action()))
                .findFirst()
                .ifPresentOrElse(
                        input -> recorder.outcome(task)
                                .decide(
                                        Action.SKIPPED,
                                        "it reads " + input.target().name() + ", which is not up to date"),
                        () -> recorder.attempt(task, work));
    }

    private Stream<Task> inputsOf(Task task) {
        return task.inputs().stream().flatMap(name -> Tasks.writersOf(name, tasks));
    }

    private Upstream upstream() {
        return new Upstream() {
            @Override
            public Optional<Task.Promise> promise(String name) {
                return Tasks.writersOf(name, tasks)
                        .map(promises::get)
                        .filter(Objects::nonNull)
                        .findFirst();
            }

            @Override
            public Optional<Task.Forecast> forecast(String name) {
                return Tasks.writersOf(name, tasks)
                        .map(forecasts::get)
                        .filter(Objects::nonNull)
                        .findFirst();
            }
        };
    }
}
