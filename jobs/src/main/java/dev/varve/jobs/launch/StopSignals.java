package dev.varve.jobs.launch;

import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.spark.util.SignalUtils;
import org.jspecify.annotations.Nullable;

/** Turns the first SIGTERM or SIGINT into a request to stop. A second one, or one after this is closed, ends the process as usual. */
public final class StopSignals implements AutoCloseable {
    private final AtomicReference<@Nullable Runnable> pending;

    public StopSignals(Runnable stop) {
        this.pending = new AtomicReference<>(stop);
        for (String signal : List.of("TERM", "INT")) {
            SignalUtils.register(signal, this::handle);
        }
    }

    private boolean handle() {
        Runnable stop = pending.getAndSet(null);
        if (stop != null) {
            stop.run();
        }
        return stop != null;
    }

    @Override
    public void close() {
        pending.set(null);
    }
}
