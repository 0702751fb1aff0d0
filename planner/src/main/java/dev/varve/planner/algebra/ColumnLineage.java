package dev.varve.planner.algebra;

import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.SafeNames;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Which columns of its sources each column of a plan's result is computed from. */
public final class ColumnLineage {
    /** Stands for the channel of an attribution's touches, among the columns that are looked up. */
    public static final String TOUCH_CHANNEL = "_varve_channel";

    private final String source;
    private final Function<Sql, Set<String>> fieldsOf;
    private final Map<String, Set<String>> known;

    /** What the columns that a recipe names by itself are made of. */
    private final Set<String> own = new TreeSet<>();

    private final boolean groupsRows;

    /**
     * Names are in lower case.
     *
     * @param fieldsOf the columns and nested fields that some SQL reads
     * @param lookedUp the origins of the columns that lookups add
     */
    public ColumnLineage(
            Plan plan, String source, Function<Sql, Set<String>> fieldsOf, Map<String, Set<String>> lookedUp) {
        this.source = source;
        this.fieldsOf = fieldsOf;
        this.known = new HashMap<>(lookedUp);
        this.groupsRows = plan.groupsRows();
        Set<String> time = origins(plan.scan().time().stream());
        plan.all(Node.class).forEach(this::pass);
        if (groupsRows && plan.calendar().isPresent()) {
            own.addAll(time);
            Stream.of(Plan.PERIOD, Plan.COMPLETE).forEach(name -> known.put(name, time));
        }
    }

    public Set<String> of(String column) {
        String name = SafeNames.fold(column);
        return known.getOrDefault(name, groupsRows ? own : Set.of(source + "." + name));
    }

    private void pass(Node node) {
        if (node instanceof Project project) {
            for (Field field : project.fields()) {
                Stream<String> roots = fieldsOf.apply(field.sql()).stream().map(path -> path.replaceFirst("\\..*", ""));
                known.put(
                        SafeNames.fold(field.name()),
                        roots.flatMap(name -> of(name).stream()).collect(Collectors.toSet()));
            }
            return;
        }
        List<Metric> metrics = node instanceof WindowNode window
                ? window.slides().stream().map(WindowNode.Slide::metric).toList()
                : node instanceof Presence ? List.of() : node.metrics();
        Map<String, Set<String>> made = new HashMap<>();
        fields(node).forEach(field -> made.put(SafeNames.fold(field.name()), origins(Stream.of(field.sql()))));
        metrics.forEach(metric -> made.put(
                SafeNames.fold(metric.name()),
                origins(Stream.concat(metric.argument().stream(), metric.condition().stream()))));
        if (node instanceof Identify identify) {
            own.addAll(origins(Stream.of(identify.entity())));
        } else if (node instanceof FunnelNode funnel) {
            own.addAll(origins(funnel.steps().stream().map(Field::sql)));
        } else if (node instanceof AttributionNode attribution) {
            own.addAll(origins(Stream.of(attribution.entity())));
            made.put(AttributionNode.VALUE, origins(attribution.value().stream()));
            made.put(AttributionNode.CHANNEL, known.getOrDefault(TOUCH_CHANNEL, Set.of()));
        }
        if (node instanceof PivotNode pivot) {
            Stream.concat(
                            Stream.of(pivot.across().name()),
                            pivot.input().metrics().stream().map(Metric::name))
                    .forEach(name -> own.addAll(of(name)));
        }
        known.putAll(made);
    }

    /** The columns that a node computes from one row of its input. */
    static List<Field> fields(Node node) {
        if (node instanceof SessionNode sessions) {
            return MoreLists.prepend(sessions.entity(), sessions.keys());
        } else if (node instanceof Flatten flatten) {
            return List.of(flatten.element());
        } else if (node instanceof Select select) {
            return select.fields();
        } else if (node instanceof Aggregate aggregate) {
            return aggregate.keys();
        } else if (node instanceof Presence presence) {
            return presence.keys();
        } else if (node instanceof RetentionNode retention) {
            return retention.keys();
        } else if (node instanceof AttributionNode attribution) {
            return attribution.keys();
        }
        return node instanceof FunnelNode funnel ? funnel.keys() : List.of();
    }

    private Set<String> origins(Stream<Sql> expressions) {
        return expressions
                .flatMap(sql -> fieldsOf.apply(sql).stream())
                .flatMap(path ->
                        known.getOrDefault(path.replaceFirst("\\..*", ""), Set.of(source + "." + path)).stream())
                .collect(Collectors.toCollection(TreeSet::new));
    }
}
