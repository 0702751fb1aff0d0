package dev.varve.runtime.run;

import java.util.Optional;

/** What the job's earlier tables are yet to become, by the names that read them. */
public interface Upstream {
    Upstream NONE = new Upstream() {};

    /** What a table will be like, if it has work to do. */
    default Optional<Task.Promise> promise(String name) {
        return Optional.empty();
    }

    /** In a plan, what a run would do to a table's rows, if anything. */
    default Optional<Task.Forecast> forecast(String name) {
        return Optional.empty();
    }
}
