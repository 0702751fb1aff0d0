package dev.varve.connectors.delta;

/** Asks Delta for its version, and touches nothing else that another version might lack. */
public final class DeltaVersion {
    private DeltaVersion() {}

    public static String onClassPath() {
        return io.delta.package$.MODULE$.VERSION();
    }
}
