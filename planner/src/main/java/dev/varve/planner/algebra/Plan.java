package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import dev.varve.planner.time.Calendar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A lowered recipe.
 *
 * @param identity the columns that tell its rows apart, in the order in which they are stored
 */
public record Plan(Node root, List<String> identity) {
    public static final String PERIOD = "period";
    public static final String COMPLETE = "complete";
    public static final String LEVEL = "level";
    public static final String COHORT = "cohort";
    public static final String AGE = "age";
    public static final String SIZE = "size";
    public static final String RETAINED = "retained";
    public static final String RATE = "rate";

    /** From the root down to the scan. */
    public List<Node> nodes() {
        List<Node> nodes = new ArrayList<>(List.of(root));
        for (Node node = root; node instanceof Node.Unary unary; node = unary.input()) {
            nodes.add(unary.input());
        }
        return nodes;
    }

    /** The node of this kind that is nearest to the scan. */
    public <N extends Node> Optional<N> find(Class<N> kind) {
        return nodes().stream().filter(kind::isInstance).map(kind::cast).reduce((upper, lower) -> lower);
    }

    public Scan scan() {
        return find(Scan.class).orElseThrow();
    }

    public Optional<Calendar> calendar() {
        return scan().calendar();
    }

    /** The result's days that a change to these source days can alter. */
    public Days affects(Days changed) {
        List<Node> nodes = nodes();
        Days days = changed;
        for (int i = nodes.size() - 1; i >= 0; i--) {
            days = nodes.get(i).affects(days);
        }
        return days;
    }

    /** The source days that these days of the result are computed from. */
    public Days needs(Days wanted) {
        Days days = wanted;
        for (Node node : nodes()) {
            days = node.needs(days);
        }
        return days;
    }

    /** Whether any one day of the result needs all history, so that partial states are worth storing. */
    public boolean needsAllHistory() {
        return needs(Days.of(0)).contains(Days.MIN);
    }

    /** Whether some days of the result can be replaced while the others stay. */
    public boolean isReplaceableByPeriod() {
        return calendar().isPresent() && find(Top.class).isEmpty();
    }

    /** Whether the result has a row for every period up to the as-of day, which says whether it is complete. */
    public boolean isDense() {
        return find(Trail.class).isPresent() || find(Follow.class).isPresent();
    }

    @Override
    public String toString() {
        return PlanPrinter.print(this);
    }
}
