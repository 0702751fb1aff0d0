package dev.varve.api;

/** Hears what a run is doing, on the thread that called the engine. */
@FunctionalInterface
public interface Progress {
    /** Work on a table has reached a stage, named for people: {@code "computing"}, say. The names may change. */
    void reached(String table, String stage);
}
