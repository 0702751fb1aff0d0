package dev.varve.runtime.run;

import dev.varve.planner.decision.ExpectedChange;
import dev.varve.runtime.source.ExpectedSchema;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import dev.varve.runtime.table.Target;
import dev.varve.runtime.source.Upstream;
import java.util.Optional;
/** A task that also waits for the tables beneath the views that it reads, whether or not the run has those views. */
record ThroughViews(Task inner, List<String> inputs) implements Task {
    static Task around(Sources sources, Task task) {
        List<String> all = sources.views().through(task.inputs());
        return all.size() == task.inputs().size() ? task : new ThroughViews(task, all);
    }

    @Override
    public Target target() {
        return inner.target();
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        return inner.isCurrent(outcome);
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        return inner.check(upstream);
    }

    @Override
    public Optional<ExpectedChange> plan(Upstream upstream, Outcome outcome) {
        return inner.plan(upstream, outcome);
    }

    @Override
    public void run(Outcome outcome) {
        inner.run(outcome);
    }

    @Override
    public void verify(Outcome outcome) {
        inner.verify(outcome);
    }
}
