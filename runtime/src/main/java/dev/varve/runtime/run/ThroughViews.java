package dev.varve.runtime.run;

import dev.varve.runtime.source.Sources;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.step.WrappingTask;
import java.util.List;

/** A task that also waits for the tables beneath the views that it reads, whether or not the run has those views. */
record ThroughViews(Task inner, List<String> inputs) implements WrappingTask {
    static Task around(Sources sources, Task task) {
        List<String> all = sources.views().through(task.inputs());
        return all.size() == task.inputs().size() ? task : new ThroughViews(task, all);
    }

    @Override
    public boolean readsOnlyItsInputs() {
        return false;
    }
}
