package dev.varve.runtime.execute.run;

import dev.varve.api.report.RunReport;
import dev.varve.runtime.execute.Executor;
import dev.varve.runtime.execute.diff.SourceDiff;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.observe.undo.Rollback;
import dev.varve.runtime.report.Outline;
import dev.varve.runtime.report.RunRecord;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;

/** Carries out the commands that take no job. */
public final class Operations {
    private Operations() {}

    /** Says how two sources differ. Throws a failure with the report. */
    public static RunReport diff(Targets targets, Sources sources, SourceDiff diff) {
        RunRecorder recorder = new RunRecorder(targets, sources, RunRecord.Command.DIFF);
        return recorder.conduct(() -> List.of(diff), unused -> recorder.attempt(diff, diff::compare));
    }

    /** Puts back all that a run did, or throws before anything is changed. */
    public static RunReport rollBack(Targets targets, Sources sources, String run) {
        return operate(targets, sources, recorder -> {
            recorder.outline(Outline.ofRollback(run));
            Rollback rollback = new Rollback(targets, sources, run);
            recorder.outline(Outline.ofRollback(rollback.run()));
            return rollback.operations();
        });
    }

    /** Does single operations, each whether or not the others fail. Throws the first failure, with the report. */
    public static RunReport operate(Targets targets, Sources sources, Supplier<List<Operation>> operations) {
        return operate(targets, sources, recorder -> operations.get());
    }

    private static RunReport operate(
            Targets targets, Sources sources, Function<RunRecorder, List<Operation>> operations) {
        RunRecorder recorder = new RunRecorder(
                targets, sources, targets.run().isDryRun() ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE);
        return recorder.conduct(
                () -> operations.apply(recorder),
                all -> all.forEach(operation -> {
                    recorder.attempt(operation, outcome -> Executor.perform(sources, operation, outcome));
                    recorder.log(operation);
                }));
    }
}
