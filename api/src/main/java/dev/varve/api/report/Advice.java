package dev.varve.api.report;

import dev.varve.api.Layout;
import java.util.List;
import java.util.Optional;

/** A layout that would suit a table. */
public interface Advice {
    /** The layout to give to a relayout, unless the table is best left as it is. */
    Optional<Layout> layout();

    /** Why, in sentences for people. */
    List<String> reasons();

    /** What may hurt: tiny partitions, and hot keys. */
    List<String> warnings();
}
