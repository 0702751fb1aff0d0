package dev.varve.planner.algebra;

import dev.varve.api.spi.Days;
import dev.varve.planner.time.Calendar;
import dev.varve.planner.time.Horizon;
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

    /** Whether the result's rows are made of several of the source's. If not, they are the source's own. */
    public boolean groupsRows() {
        return fold().isPresent() || sequence().isPresent();
    }

    public Optional<Node.Sequence> sequence() {
        return find(Node.Sequence.class);
    }

    /** The join to a table of identities. It comes before those of lookups. */
    public Optional<Join> links() {
        return find(Join.class).filter(join -> join.linking().isPresent());
    }

    /** Whether stored states can stand for the source's rows. */
    public boolean hasStates() {
        return fold().isPresent() && walk().filter(Node.Walk::needsRows).isEmpty();
    }

    /** The fold nearest to the source, whose states can be stored. */
    public Optional<Node.Fold> fold() {
        return find(Node.Fold.class);
    }

    public Optional<Node.Walk> walk() {
        return find(Node.Walk.class);
    }

    /** The metrics that are taken of the source's rows. */
    public List<Metric> sourceMetrics() {
        return Stream.of(fold(), walk(), sequence())
                .flatMap(Optional::stream)
                .flatMap(node -> node.metrics().stream())
                .toList();
    }

    /** The last node before rows are grouped or lose their columns. */
    public Node sourceRows() {
        return fold().<Node.Unary>map(fold -> fold)
                .or(this::sequence)
                .or(() -> find(Select.class))
                .orElseThrow()
                .input();
    }

    /** The filter on the source's rows, after they are flattened and joined. */
    public Optional<Sql> where() {
        Node rows = sourceRows() instanceof Identify identified ? identified.input() : sourceRows();
        return rows instanceof Filter filter ? Optional.of(filter.condition()) : Optional.empty();
    }

    /** Whether the result has source columns that no SQL of the recipe names. */
    public boolean keepsAllColumns() {
        return find(Select.class).flatMap(Select::allBut).isPresent();
    }

    /** Whether its rows come in an order of the user's own. */
    public boolean isOrdered() {
        return find(Top.class).filter(top -> !top.perPeriod()).isPresent();
    }

    public boolean discoversColumns() {
        return walk().flatMap(Node.Walk::discovered).isPresent();
    }

    public boolean followsGroups() {
        return walk().filter(Node.Walk::followsGroups).isPresent();
    }

    /** The source days, up to the as-of day, that these days of the result are computed from. */
    public Days needs(Days wanted, Horizon horizon) {
        return needs(wanted).intersect(covered(horizon));
    }

    /** The source days that count at all. */
    public Days covered(Horizon horizon) {
        return calendar().isEmpty() ? Days.ALL : Days.between(Days.UNDATED + 1, horizon.asOf());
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

    /** The days of the result whose rows come to be complete, or cease to, when the first open day passes over these. */
    public Days closedBy(Days days) {
        return Days.unionOf(nodes().stream().map(node -> node.closedBy(days)));
    }

    /** Whether its rows say whether they are complete. */
    public boolean flagsComplete() {
        return calendar().isPresent() && (isDense() || sequence().isPresent());
    }

    /** The days of a result with periods on which rows may yet change, though no closed day of the source does. */
    public Days unfinished(Horizon horizon) {
        Days covered = calendar().orElseThrow().enclosing(horizon.days()).onward();
        return affects(horizon.missing()).intersect(covered).union(Days.from(unfinishedFrom(horizon)));
    }

    private int unfinishedFrom(Horizon horizon) {
        Calendar calendar = calendar().orElseThrow();
        Days open = Days.of(horizon.openFrom());
        int first = calendar.firstDayOf(horizon.firstOpenPeriod(calendar));
        Days reaching = sequence().map(node -> node.affects(open)).orElseGet(() -> calendar.enclosing(closedBy(open)));
        return reaching.isEmpty()
                ? first
                : Math.min(
                        first,
                        Math.max(
                                reaching.first(),
                                calendar.enclosing(Days.of(horizon.firstDay())).first()));
    }

    /** Whether its states of one day may go into the rows of another. */
    public boolean spansDays() {
        return isDense() || all(Node.Fold.class).stream().anyMatch(Node.Fold::spansDays);
    }

    /** Whether any one day of the result needs all history, so that partial states are worth storing. */
    public boolean needsAllHistory() {
        return groupsRows() && needs(Days.of(0)).contains(Days.MIN);
    }

    /** Whether some days of the result can be replaced while the others stay. */
    public boolean isReplaceableByPeriod() {
        return dateColumn.isPresent() && !isOrdered();
    }

    /** Whether the result has a row for every period up to the as-of day, which says whether it is complete. */
    public boolean isDense() {
        return walk().filter(Node.Walk::isDense).isPresent();
    }

    @Override
    public String toString() {
        return PlanPrinter.print(this);
    }
}
