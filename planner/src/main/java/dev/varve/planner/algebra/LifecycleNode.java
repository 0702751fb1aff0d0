package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import java.util.List;

/** Sorts the entities of each group and period by when they were last seen, which needs all history before it. */
public record LifecycleNode(Presence input) implements Node.Walk {
    /** Its counts, in the order of their columns. */
    public static final List<String> COUNTS = List.of("active", "new", "retained", "resurrected", "churned");

    @Override
    public Days affects(Days changed) {
        return changed.onward();
    }

    @Override
    public Days needs(Days wanted) {
        return wanted.isEmpty() ? wanted : Days.ALL.upTo(wanted.last());
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.lifecycle(this);
    }
}
