package dev.varve.planner.algebra;

import dev.varve.api.spi.Aggregation;
import java.util.EnumSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Tells from what a recipe does with {@code person} when that must be known. */
public final class PersonUses {
    private static final Set<ValueUse.Role> AS_KEY =
            EnumSet.of(ValueUse.Role.GROUPED, ValueUse.Role.TOLD_APART, ValueUse.Role.COUNTED);

    private PersonUses() {}

    /**
     * Whether rows can be folded by user and device, and those states merged by person afterwards. They can where the person
     * is only ever a whole key. No stored state then depends on a link.
     *
     * @param fieldsOf the columns and nested fields that some SQL reads, in lower case
     * @param pathOf the one that it is, if it is no more than that
     */
    public static boolean allowStatesByDevice(
            Plan plan, Function<Sql, Set<String>> fieldsOf, Function<Sql, Optional<String>> pathOf) {
        if (plan.links().isEmpty() || !plan.hasStates()) {
            return false;
        }
        Predicate<Sql> readsPerson = sql -> fieldsOf.apply(sql).contains(Linking.PERSON);
        Predicate<ValueUse> isKey = use -> AS_KEY.contains(use.role())
                && pathOf.apply(use.sql()).isPresent()
                && !use.column().equals(Optional.of(ValueUse.ACROSS));
        Stream<Sql> lookedUp = plan.all(Join.class).stream()
                .flatMap(join -> join.keys().stream())
                .map(Join.Match::own);
        Stream<Sql> sketched = plan.sourceMetrics().stream()
                .filter(metric -> metric.function() == Aggregation.APPROX_DISTINCT)
                .flatMap(metric -> metric.argument().stream());
        Stream<Sql> computedWith = overPeople(plan).stream()
                .flatMap(node -> ValueUse.of(node).stream())
                .filter(isKey.negate())
                .map(ValueUse::sql);
        return Stream.of(lookedUp, sketched, computedWith).flatMap(part -> part).noneMatch(readsPerson);
    }

    /** The nodes whose SQL speaks of source rows that have a person. */
    private static List<Node> overPeople(Plan plan) {
        List<Node> nodes = plan.all(Node.class);
        Node last = plan.walk().<Node>map(walk -> walk).or(plan::fold).orElseThrow();
        // The node after the join is the one that makes the person.
        return nodes.subList(nodes.indexOf(plan.links().orElseThrow()) + 2, nodes.indexOf(last) + 1);
    }
}
