package dev.varve.runtime.execute.run;

import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunContext;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Postponed;
import dev.varve.runtime.observe.store.WatchState;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.History;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.Outline;
import dev.varve.runtime.report.ResultFile;
import dev.varve.runtime.report.RunRecord;
import dev.varve.runtime.report.TableRecord;
import dev.varve.runtime.report.page.Page;
import dev.varve.runtime.spark.SparkErrors;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.apache.hadoop.fs.FSError;
import org.apache.logging.log4j.CloseableThreadContext;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

/** One run as it goes: each table's outcome, the failures, the log, and the record that is kept of it. */
final class RunRecorder {
    private static final Logger LOG = LogManager.getLogger("dev.varve");

    private final Targets targets;
    private final Sources sources;
    private final RunContext run;
    private final Storage storage;
    private final Optional<WatchState> watch;
    private final RunRecord.Command command;
    private final Map<Target, Outcome> outcomes = new LinkedHashMap<>();
    private final List<VarveException> failures = Collections.synchronizedList(new ArrayList<>());
    private final Map<VarveException, Target> failedTables = new ConcurrentHashMap<>();

    private Outline outline = Outline.NONE;

    RunRecorder(Targets targets, Sources sources, RunRecord.Command command) {
        this.sources = sources;
        this.targets = targets;
        this.run = targets.run();
        this.storage = targets.catalog().storage();
        this.command = command;
        this.watch = targets.catalog().watch();
    }

    /** Finds the work and has it done. Throws the first failure, with the report. */
    <T extends Operation> RunReport conduct(Supplier<List<T>> find, Consumer<List<T>> work) {
        try (CloseableThreadContext.Instance logged = CloseableThreadContext.put("run", run.id())) {
            List<T> all = find.get();
            all.forEach(operation -> outcomes.put(
                    operation.target(), new Outcome(operation.target().name())));
            if (watch.isEmpty()) {
                record(report(Status.UNFINISHED, List.of()));
            }
            work.accept(all);
        } catch (Exception | FSError | OutOfMemoryError | LinkageError e) {
            failures.add(0, SparkErrors.translate(e));
            outcomes.values().stream()
                    .filter(outcome -> outcome.action() != Action.FAILED)
                    .forEach(outcome -> outcome.decide(Action.SKIPPED, "the job was refused"));
        }
        RunRecord report = report(status(), outcomes.values());
        try {
            conclude(report);

        } catch (Exception e) {
            failures.add(SparkErrors.translate(e));
        }
        if (!failures.isEmpty()) {
            throw failures.get(0).ending(report(Status.FAILED, outcomes.values()));
        }
        return report;
    }

    /** Comes before a rename, which precedes the run's other work, so that a killed one is in the history too. */
    void beginRename() {
        history().record(report(Status.UNFINISHED, List.of()));
    }

    /** Comes before the first table is written. Only then does a round of a watch get a record. */
    void beginWork() {
        if (watch.isPresent()) {
            history().record(report(Status.UNFINISHED, List.of()));
        }
    }

    private Status status() {
        if (!failures.isEmpty()) {
            return Status.FAILED;
        }
        boolean cutShort = watch.filter(WatchState::isStopped).isPresent()
                && outcomes.values().stream().anyMatch(outcome -> outcome.action() == Action.SKIPPED);
        return cutShort ? Status.UNFINISHED : Status.SUCCEEDED;
    }

    /** A round that did nothing leaves no record, and writes its result only over one that says otherwise. */
    private void conclude(RunRecord report) {
        boolean turns = watch.isPresent() && watch.get().turnsTo(report.status());
        if (watch.isPresent() && report.isIdle()) {
            history().forget(run.id());
            if (turns) {
                writeResult(report);
                show(report);
            }
            return;
        }

        record(report);
        watch.flatMap(state -> state.recorded(run.id())).ifPresent(history()::forget);
        show(report);
    }

    private History history() {
        return new History(storage, targets.catalog().warehouse().root());
    }

    Outcome outcome(Operation operation) {
        return Objects.requireNonNull(outcomes.get(operation.target()));
    }

    List<VarveException> failures() {
        return List.copyOf(failures);
    }

    /** Throws if anything so far has shown that the job must be changed. */
    void refuseFaultyJob() {
        failures.stream()
                .filter(failure -> failure.code().exitCode() == 2)
                .findFirst()
                .ifPresent(failure -> {
                    throw failure;
                });
    }

    /** Lists the failures of some work by the order of their tables, whichever came first. */
    void inOrder(Runnable work) {
        int before = failures.size();
        List<Target> order = List.copyOf(outcomes.keySet());
        work.run();
        failures.subList(before, failures.size())
                .sort(Comparator.comparingInt(failure -> order.indexOf(failedTables.get(failure))));
    }

    /** A failure becomes the table's outcome. */
    void attempt(Operation operation, Consumer<Outcome> work) {
        long start = System.nanoTime();
        String name = operation.target().name();
        try (CloseableThreadContext.Instance logged =
                CloseableThreadContext.put("run", run.id()).put("table", name)) {
            try {

                work.accept(outcome(operation));
                for (VarveException failure : outcome(operation).takeUndelivered()) {
                    fail(operation, failure, failure);
                }
            } catch (Postponed e) {
                outcome(operation).decide(Action.SKIPPED, String.valueOf(e.getMessage()));
            } catch (Exception | FSError | OutOfMemoryError | LinkageError e) {
                // Scala throws checked exceptions without declaring them, and Hadoop an Error when a local disk is
                // full.
                VarveException failure =
                        SparkErrors.translate(e).at(operation instanceof JobTable ? Place.table(name) : Place.NOWHERE);
                fail(operation, failure, e);
                outcome(operation).decide(Action.FAILED, failure.problem());
            }
        } finally {
            operation.target().warnings().forEach(outcome(operation)::warn);
            outcome(operation).took(System.nanoTime() - start);
        }
    }

    /** A failure of this work fails the run, and leaves each table's outcome as it is. */
    void attemptBeyondTables(Runnable work) {
        try {
            work.run();
        } catch (Exception | FSError e) {
            VarveException failure = SparkErrors.translate(e);
            LOG.error(failure.getMessage(), e);
            failures.add(failure);
        }
    }

    private void fail(Operation operation, VarveException failure, Throwable cause) {
        LOG.error(failure.getMessage(), cause);
        failedTables.put(failure, operation.target());
        failures.add(failure);
    }

    void log(Operation operation) {
        TableRecord table = outcome(operation).record();
        try (CloseableThreadContext.Instance logged =
                CloseableThreadContext.put("run", run.id()).put("table", table.table())) {
            table.warnings().forEach(LOG::warn);
            LOG.info(
                    "{}: {}; {} rows written in {} ms",
                    Words.of(table.action()),
                    table.reason(),
                    table.rowsWritten(),
                    table.millis());
        }
    }

    private RunRecord report(Status status, Collection<Outcome> ended) {
        List<TableReport> tables =
                ended.stream().<TableReport>map(Outcome::record).toList();

        return new RunRecord(
                run.id(),
                run.started(),
                command,
                status,
                tables,
                failures.stream().findFirst(),
                outline);
    }

    void outline(Outline ofJob) {
        outline = ofJob;
    }

    private void record(RunRecord report) {
        if (command == RunRecord.Command.RUN || command == RunRecord.Command.OPERATE) {
            // A move that is saved at once cannot later be claimed by a copy.
            targets.catalog().identity();
            history().record(report);
        }
        writeResult(report);
    }

    private void writeResult(RunRecord report) {
        run.options().find(Keys.RESULT).ifPresent(uri -> ResultFile.write(storage.configuration(), uri, report.json()));
    }

    private void show(RunReport report) {
        if (command == RunRecord.Command.RUN || command == RunRecord.Command.DIFF) {
            run.options().find(Keys.REPORT).ifPresent(uri -> {
                targets.progress().reached(uri, "drawing");
                // Of all that a diff writes, only its page may last.
                new Storage(storage.configuration())
                        .write(
                                storage.resolve(uri),
                                Page.of(targets, sources, report).getBytes(StandardCharsets.UTF_8));
            });
        }
    }
}
