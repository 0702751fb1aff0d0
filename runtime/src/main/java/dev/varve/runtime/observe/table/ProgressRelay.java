package dev.varve.runtime.observe.table;

import com.google.common.base.Throwables;
import dev.varve.api.Progress;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.LongSupplier;

/** Has the thread that called the engine do what other threads ask of it, so that a listener hears of all tables there, one at a time. */
public final class ProgressRelay implements Progress {
    private final Progress listener;
    private final Thread caller = Thread.currentThread();
    private final BlockingQueue<Runnable> inbox = new LinkedBlockingQueue<>();

    public ProgressRelay(Progress listener) {
        this.listener = listener;
    }

    /** Waits until the listener has heard, and throws what it throws. */
    @Override
    public void reached(String table, String stage) {
        if (Thread.currentThread().equals(caller)) {
            listener.reached(table, stage);
            return;
        }
        try {
            CompletableFuture.runAsync(() -> listener.reached(table, stage), this::post)
                    .join();
        } catch (CompletionException e) {
            Throwables.throwIfUnchecked(Objects.requireNonNull(e.getCause()));
            throw e;
        }
    }

    @Override
    public void begins(LongSupplier bytesAhead) {
        listener.begins(bytesAhead);
    }

    public void post(Runnable request) {
        inbox.add(request);
    }

    /** On the caller's thread: waits for one request, and does it. */
    public void serve() throws InterruptedException {
        inbox.take().run();
    }
}
