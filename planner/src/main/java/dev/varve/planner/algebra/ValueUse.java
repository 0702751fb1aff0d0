package dev.varve.planner.algebra;

import dev.varve.api.spi.Aggregation;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * What a node does with the value of some SQL.
 *
 * @param column the one that it makes of it, if any
 */
public record ValueUse(Sql sql, Role role, Optional<String> column) {
    /** Stands for the names of a pivot's columns. */
    public static final String ACROSS = "_varve_across";
    /** Stands for the values in those columns. */
    public static final String CELLS = "_varve_cells";

    /** What is done with a value. */
    public enum Role {
        /** It is passed on, alone or as a part. */
        KEPT,
        /** It only matters whether it is there. */
        COUNTED,
        /** Equal values are brought together, and passed on. */
        GROUPED,
        /** The different values are counted. */
        TOLD_APART,
        /** Its order decides which rows or values are taken. */
        RANKED,
        /** A number is made of it, which is the same for equal values. */
        HASHED,
        /** A UDF gets it, which may hold its key. */
        HANDED_OVER,
        /** Anything else is computed from it. */
        CALCULATED
    }

    /** Those of a node, but for a lookup's keys and columns, which speak of two tables. */
    public static List<ValueUse> of(Node node) {
        return Stream.concat(own(node), metrics(node).flatMap(metric -> of(metric, metric.name())))
                .toList();
    }

    /** Whether only the columns that it makes, with the fold beneath it, are left after a node. */
    public static boolean replacesColumns(Plan plan, Node node) {
        if (node instanceof Select select) {
            return select.allBut().isEmpty();
        }
        return node instanceof Node.Walk
                || node instanceof Node.Sequence
                || (node instanceof Node.Fold && plan.walk().isEmpty());
    }

    /** The texts that a pivot's values are compared with. */
    public static List<String> listedValues(Node node) {
        return node instanceof PivotNode pivot
                ? pivot.values().stream()
                        .flatMap(value -> value.text().stream())
                        .toList()
                : List.of();
    }

    private static Stream<ValueUse> own(Node node) {
        boolean groups = !(node instanceof Project || node instanceof Flatten || node instanceof Select);
        List<Field> fields = node instanceof Project project ? project.fields() : ColumnLineage.fields(node);
        return Stream.concat(made(groups ? Role.GROUPED : Role.KEPT, fields), others(node));
    }

    /** Those beside its keys, its fields and its metrics. */
    private static Stream<ValueUse> others(Node node) {
        if (node instanceof Scan scan) {
            return all(
                    Role.RANKED,
                    Stream.of(scan.time().stream(), scan.order().stream(), scan.ties().stream())
                            .flatMap(part -> part));
        }
        if (node instanceof Filter filter) {
            return all(Role.COUNTED, Stream.of(filter.condition()));
        }
        if (node instanceof Identify identify) {
            return all(Role.GROUPED, Stream.of(identify.entity()));
        }
        if (node instanceof Top top) {
            return all(top.limit().isPresent() ? Role.RANKED : Role.GROUPED, top.order().stream());
        }
        if (node instanceof Presence presence) {
            Stream<Sql> tracked = presence.tracks().stream()
                    .flatMap(track -> Stream.concat(Stream.of(track.entity()), track.condition().stream()));
            return all(Role.TOLD_APART, tracked);
        }
        if (node instanceof FunnelNode funnel) {
            Stream<Sql> others = Stream.concat(funnel.steps().stream(), funnel.same().stream())
                    .map(Field::sql);
            return all(Role.TOLD_APART, Stream.concat(others, funnel.exclude().stream()));
        }
        if (node instanceof AttributionNode attribution) {
            Stream<ValueUse> value = attribution.value().stream()
                    .map(sql -> new ValueUse(sql, Role.CALCULATED, Optional.of(AttributionNode.VALUE)));
            return Stream.concat(all(Role.GROUPED, Stream.of(attribution.entity())), value);
        }
        if (node instanceof PivotNode pivot) {
            return Stream.concat(
                    made(Role.GROUPED, List.of(new Field(ACROSS, pivot.across().sql()))),
                    pivot.input().metrics().stream().flatMap(metric -> of(metric, CELLS)));
        }
        return Stream.empty();
    }

    private static Stream<Metric> metrics(Node node) {
        return node instanceof WindowNode window
                ? window.slides().stream().map(WindowNode.Slide::metric)
                : node.metrics().stream();
    }

    private static Stream<ValueUse> of(Metric metric, String column) {
        return Stream.concat(
                metric.argument().stream()
                        .map(sql -> new ValueUse(sql, roleIn(metric.function()), Optional.of(column))),
                all(Role.COUNTED, metric.condition().stream()));
    }

    private static Role roleIn(Aggregation function) {
        return switch (function) {
            case COUNT -> Role.COUNTED;
            case COUNT_DISTINCT, APPROX_DISTINCT -> Role.TOLD_APART;
            case FIRST, LAST -> Role.KEPT;
            case MIN, MAX -> Role.RANKED;
            default -> Role.CALCULATED;
        };
    }

    private static Stream<ValueUse> made(Role role, List<Field> fields) {
        return fields.stream().map(field -> new ValueUse(field.sql(), role, Optional.of(field.name())));
    }

    private static Stream<ValueUse> all(Role role, Stream<Sql> values) {
        return values.map(sql -> new ValueUse(sql, role, Optional.empty()));
    }
}
