package dev.varve.runtime.export;

import dev.varve.planner.decision.ExpectedChange;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.Upstream;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.step.WrappingTask;
import java.util.Optional;
import java.util.Set;

/** A table's own work in a trial, which must leave production's files and databases alone. It says which deliveries it leaves out. */
record WithholdingTask(Task inner, Set<Sink> sinks) implements WrappingTask {
    @Override
    public boolean isCurrent(Outcome outcome) {
        boolean current = inner.isCurrent(outcome);
        if (current) {
            warn(outcome);
        }
        return current;
    }

    @Override
    public Optional<ExpectedChange> plan(Upstream upstream, Outcome outcome) {
        warn(outcome);
        return inner.plan(upstream, outcome);
    }

    @Override
    public void run(Outcome outcome) {
        warn(outcome);
        inner.run(outcome);
    }

    private void warn(Outcome outcome) {
        sinks.forEach(sink -> outcome.warn("only a run without --defer " + sink.intent()));
    }
}
