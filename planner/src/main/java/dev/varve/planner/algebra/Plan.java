package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import dev.varve.planner.time.Calendar;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * A lowered recipe.
 *
 * @param identity the columns that tell its rows apart, in the order in which they are stored
 * @param dateColumn the column that says on which day a row lies, if one does
 */
public record Plan(Node root, List<String> identity, Optional<String> dateColumn) {
    public static final String PERIOD = "period";
    public static final String COMPLETE = "complete";
    public static final String LEVEL = "level";
    public static final String COHORT = "cohort";
    public static final String AGE = "age";
    public static final String SIZE = "size";
    public static final String RETAINED = "retained";
    public static final String RATE = "rate";

    /** A plan whose rows are dated by their period, if they have one. */
    public Plan(Node root, List<String> identity) {
        this(root, identity, Optional.of(PERIOD).filter(period -> scanOf(root)
                .calendar()
                .isPresent()));
    }

    private static Scan scanOf(Node node) {
        return node instanceof Node.Unary unary ? scanOf(unary.input()) : (Scan) node;
    }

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
        return all(kind).stream().findFirst();
    }

    /** The nodes of this kind, from the scan up. */
    public <N extends Node> List<N> all(Class<N> kind) {
        List<N> found = nodes().stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .collect(Collectors.toCollection(ArrayList::new));
        Collections.reverse(found);
        return found;
    }

    public Scan scan() {
        return scanOf(root);
    }

    /** The metrics that are taken of the source's rows. */
    public List<Metric> sourceMetrics() {
        return Stream.of(
                        find(Aggregate.class).map(Aggregate::metrics),
                        find(Presence.class).map(Presence::riders),
                        find(RetentionNode.class).map(RetentionNode::metrics))
                .flatMap(Optional::stream)
                .flatMap(List::stream)
                .toList();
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
        return find(Node.Fold.class).isPresent() && needs(Days.of(0)).contains(Days.MIN);
    }

    /** Whether some days of the result can be replaced while the others stay. */
    public boolean isReplaceableByPeriod() {
        return dateColumn.isPresent() && find(Top.class).isEmpty();
    }

    /** Whether the result has a row for every period up to the as-of day, which says whether it is complete. */
    public boolean isDense() {
        return find(WindowNode.class).isPresent() || find(RetentionNode.class).isPresent();
    }

    @Override
    public String toString() {
        return PlanPrinter.print(this);
    }
}
