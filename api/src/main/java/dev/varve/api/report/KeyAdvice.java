package dev.varve.api.report;

import java.util.List;

/** How a row key would spread a table's writes over Bigtable's tablets. */
public interface KeyAdvice {
    /** For each node, in the order of the keys, the share of the newest day's rows that its tablets would take. */
    List<Double> shares();

    /** The number of salt buckets that evens the writes out; 0 if the key needs none. */
    int salt();

    /** Why, in sentences for people. */
    List<String> reasons();

    /** What would keep the table from being published by this key. */
    List<String> warnings();
}
