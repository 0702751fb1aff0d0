package dev.varve.runtime.observe.recipe;

import com.google.common.collect.Lists;
import dev.varve.api.Recipe;
import dev.varve.api.spi.Place;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.ColumnLineage;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Identify;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Project;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.privacy.Marks;
import dev.varve.runtime.observe.ciphertext.CiphertextRules;
import dev.varve.runtime.observe.ciphertext.StoredCiphertext;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.spark.flow.ExpressionFlow;
import dev.varve.runtime.spark.flow.FlowRules;
import dev.varve.runtime.spark.flow.PlanFlow;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Follows marks through a recipe, from its sources to its result. It reads no rows.
 *
 * @param <T> what a mark says
 */
public final class RecipeFlow<T> {
    private final BoundRecipe bound;
    private final FlowRules<T> rules;
    /** Those of the rows that the next node takes in. */
    private Marks<T> row;
    /** Those of a fold's columns. The SQL of the walk above it still speaks of the source's rows. */
    private Marks<T> folded = Marks.none();

    private RecipeFlow(BoundRecipe bound, FlowRules<T> rules) {
        this.bound = bound;
        this.rules = rules;
        this.row = of(bound.source);
    }

    /** {@code known} are the columns that its table has, among which are those that a pivot has discovered. */
    public static <T> Marks<T> of(
            Sources sources, Recipe<?> recipe, Place place, Upstream upstream, List<String> known, FlowRules<T> rules) {
        return new RecipeFlow<>(new BoundRecipe(sources, recipe, place, upstream, Optional.empty()), rules).pass(known);
    }

    /** Refuses a recipe that would give a wrong answer on the ciphertext in its sources, as they are stored. */
    static void checkCiphertext(Sources sources, BoundRecipe bound) {
        new RecipeFlow<>(bound, new CiphertextRules(new StoredCiphertext(sources)::of)).pass(List.of());
    }

    /** Gives the source columns that each column of a recipe's table is computed from. */
    public static Function<String, Set<String>> origins(Sources sources, Recipe<?> recipe) {
        return lineage(new BoundRecipe(sources, recipe, Place.NOWHERE, Upstream.NONE, Optional.empty()))::of;
    }

    private static ColumnLineage lineage(BoundRecipe bound) {
        Map<String, Set<String>> lookedUp = new HashMap<>();
        bound.lookups.forEach(table -> lookedUp.putAll(table.origins()));
        bound.touches.ifPresent(touches ->
                lookedUp.put(ColumnLineage.TOUCH_CHANNEL, lineage(touches).of(AttributionNode.CHANNEL)));
        return new ColumnLineage(bound.plan, bound.source.name(), bound.analyzer::fieldsOf, lookedUp);
    }

    private Marks<T> pass(List<String> known) {
        for (Node node : Lists.reverse(bound.plan.nodes())) {
            if (node instanceof Join join) {
                lookUp(join);
            } else {
                pass(node);
            }
            bound.ids.filter(ids -> ids.rows().equals(node)).ifPresent(this::link);
            if (node instanceof Node.Walk && !row.at(ValueUse.CELLS).isEmpty()) {
                Stream.concat(known.stream(), Stream.of(bound.columns(List.of()).columns()))
                        .filter(column -> !bound.plan.identity().contains(column))
                        .forEach(column -> row = row.with(column, row.at(ValueUse.CELLS)));
            }
        }
        return row;
    }

    private void pass(Node node) {
        Marks<T> before = row;
        Marks<T> made = folded;
        for (ValueUse use : ValueUse.of(node)) {
            Marks<T> value = of(node instanceof Project ? row : before, use.sql(), use.role());
            made = made.plus(use.column().map(value::as).orElse(Marks.none()));
            if (use.column().isPresent() && !(node instanceof Node.Fold)) {
                row = row.with(use.column().get(), value);
            }
        }
        folded = node instanceof Node.Fold ? made : Marks.none();
        if (ValueUse.replacesColumns(bound.plan, node)) {
            row = made;
            folded = Marks.none();
        }
        if (node instanceof Identify identified) {
            rules.identify(of(before, identified.entity(), ValueUse.Role.KEPT));
        }
        if (node instanceof AttributionNode attribution) {
            touch(attribution.entity(), of(before, attribution.entity(), ValueUse.Role.KEPT));
        }
        for (String value : ValueUse.listedValues(node)) {
            rules.compare(row.at(ValueUse.ACROSS), rules.ofText(value));
        }
        if (node instanceof Select select && select.distinct().isPresent()) {
            List<Sql> keys = select.distinct().get();
            // A key may name a column of the result, or one of the source.
            Marks<T> both = select.fields().stream()
                    .reduce(before, (all, field) -> all.with(field.name(), row.at(field.name())), Marks::plus);
            keys.forEach(key -> of(both, key, ValueUse.Role.TOLD_APART));
            rules.after(ValueUse.Role.TOLD_APART, keys.isEmpty() ? row : Marks.none());
        }
    }

    private Marks<T> of(Marks<T> columns, Sql sql, ValueUse.Role role) {
        return sql.place()
                .within(() -> rules.after(role, ExpressionFlow.over(columns, bound.analyzer.resolved(sql), rules)));
    }

    /** Matches an attribution's entity with that of its touches, and adds their channel, by whose order ties are settled. */
    private void touch(Sql entity, Marks<T> own) {
        Marks<T> touches = new RecipeFlow<>(bound.touches.orElseThrow(), rules).pass(List.of());
        Marks<T> theirs = touches.at(AttributionNode.ENTITY);
        entity.place().check(() -> rules.compare(own, rules.after(ValueUse.Role.GROUPED, theirs)));
        rules.identify(own.plus(theirs));
        Place place = bound.touches
                .orElseThrow()
                .plan
                .find(Select.class)
                .orElseThrow()
                .field(AttributionNode.CHANNEL)
                .orElseThrow()
                .place();
        row = row.with(
                AttributionNode.CHANNEL,
                place.within(() -> rules.after(ValueUse.Role.RANKED, touches.at(AttributionNode.CHANNEL))));
    }

    private void link(BoundIds ids) {
        Marks<T> user = of(row, ids.user(), ValueUse.Role.KEPT);
        rules.identify(user.plus(of(row, ids.device(), ValueUse.Role.KEPT)));
        if (!ids.linking().ignored().isEmpty()) {
            ids.user().place().check(() -> rules.ignoreSome(user));
        }
        if (bound.plan.links().isPresent()) {
            Marks<T> linked = of(bound.lookups.get(0).source).at(Linking.PERSON);
            ids.user().place().check(() -> rules.compare(user, linked));
        }
    }

    private void lookUp(Join join) {
        LookupTable table = bound.lookups.stream()
                .filter(lookup -> lookup.node.equals(join))
                .findFirst()
                .orElseThrow();
        Marks<T> theirs = of(table.source);
        for (Join.Match key : join.keys()) {
            key.own()
                    .place()
                    .check(() -> rules.compare(of(row, key.own(), ValueUse.Role.KEPT), over(theirs, key.theirs())));
        }
        if (join.columns().isEmpty()) {
            Stream.of(table.prepared.columns()).forEach(column -> row = row.with(column, theirs.at(column)));
        }
        for (Field field : join.columns()) {
            row = row.with(field.name(), field.sql().place().within(() -> over(theirs, field.sql())));
        }
    }

    private Marks<T> of(Source source) {
        Marks<T> own = rules.ofSource(source.name(), source.columns().schema());
        return source.isView() ? own.plus(PlanFlow.of(source.columns(), rules)) : own;
    }

    private Marks<T> over(Marks<T> lookedUp, Sql sql) {
        return ExpressionFlow.over(lookedUp, bound.analyzer.resolvedOverOther(sql), rules);
    }
}
