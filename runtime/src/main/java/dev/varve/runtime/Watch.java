package dev.varve.runtime;

import dev.varve.api.error.VarveException;
import dev.varve.api.report.RunReport;
import dev.varve.runtime.observe.store.WatchState;
import java.util.function.Consumer;
import java.util.function.Supplier;

/**
 * A job that is run round after round, each time on what has changed. Files that are still being written are left for a later round,
 * and a round that does nothing leaves no record. One thread runs the rounds, and any may stop them.
 *
 * <pre>{@code
 * engine.watch(job, options(), Duration.ofSeconds(10)).repeat(report -> log(report));
 * }</pre>
 */
public final class Watch {
    private final WatchState state;
    private final Supplier<RunReport> run;

    Watch(WatchState state, Supplier<RunReport> run) {
        this.state = state;
        this.run = run;
    }

    /** Runs one round now. If that fails, the failure is in its report. */
    public RunReport round() {
        try {
            return run.get();
        } catch (VarveException e) {
            return e.report().orElseThrow(() -> e);
        } finally {
            state.endRound();
        }
    }

    /** Runs rounds, with a pause after each, until the watch is stopped or the thread is interrupted. The listener hears of all, idle ones too. */
    public void repeat(Consumer<RunReport> listener) {
        try {
            while (!state.isStopped()) {
                listener.accept(round());
                state.pause();
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Ends the watch: a change to a table that has begun is still committed, and no other begins. It does not wait for that. */
    public void stop() {
        state.stop();
    }
}
