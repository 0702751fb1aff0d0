package dev.varve.runtime.observe.store;

/** Leaves a table, and those that read it, for a later round of a watch. It is no failure, and its message is the reason. */
public final class Postponed extends RuntimeException {
    private static final long serialVersionUID = 1;

    public Postponed(String reason) {
        super(reason, null, /* enableSuppression= */ false, /* writableStackTrace= */ false);
    }
}
