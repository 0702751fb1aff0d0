package dev.varve.planner.model;

import java.util.Random;

/** A place that a table in memory is delivered to. */
interface MemoryDestination {
    String name();

    boolean lacksSomething();

    void deliver(Run run);

    /** Does to it what others may between two runs. */
    void disturb(Random random);

    /** After a killed run. */
    default void recover() {}

    /** After a whole run. */
    void check();
}
