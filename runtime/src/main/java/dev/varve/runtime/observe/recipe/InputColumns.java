package dev.varve.runtime.observe.recipe;

import dev.varve.api.Entry;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Sql;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.spark.ColumnsRead;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Which columns of its inputs a recipe's result depends on. A change to any other leaves the result as it is. */
final class InputColumns {
    private final BoundRecipe recipe;
    private final Settings settings;
    private final Source source;
    private final Plan plan;

    InputColumns(BoundRecipe recipe, Settings settings) {
        this.recipe = recipe;
        this.settings = settings;
        this.source = recipe.source;
        this.plan = recipe.plan;
    }

    /** Whether a column of the source, or one that a lookup adds, can reach the result. */
    boolean reads(String column) {
        return plan.keepsAllColumns()
                || recipe.fields.paths().stream()
                        .map(InputColumns::root)
                        .anyMatch(root(SafeNames.fold(column))::equals);
    }

    /** Whether a column of an input's Delta table can make any difference. A lookup finds its changed keys by itself. */
    boolean dependsOn(String input, String column) {
        return recipe.inputs().stream()
                .filter(read -> read.name().equals(input))
                .anyMatch(read -> {
                    if (read.equals(source)) {
                        return sourceMatters(column);
                    }
                    return recipe.touches
                            .filter(rows -> rows.source.equals(read))
                            .map(rows -> rows.inputColumns.sourceMatters(column))
                            .orElse(true);
                });
    }

    private boolean sourceMatters(String column) {
        if (plan.keepsAllColumns()) {
            return true;
        }
        // An order may be used in a way that compiles no SQL.
        Stream<Sql> ordering = Stream.of(
                        plan.scan().time().stream(), plan.scan().order().stream(), plan.scan().ties().stream())
                .flatMap(terms -> terms);
        Set<String> ordered = ordering.flatMap(term -> {
                    recipe.analyzer.value(source.columns(), term);
                    return recipe.analyzer.fieldsOf(term).stream();
                })
                .map(InputColumns::root)
                .collect(Collectors.toSet());
        Predicate<String> used = name -> reads(name) || ordered.contains(SafeNames.fold(name));
        if (!source.isView()) {
            return used.test(column);
        }
        Dataset<Row> rows = source.rows();
        return ColumnsRead.by(rows.select(
                        Rows.columns(Stream.of(rows.columns()).filter(used).toList())))
                .test(source.table().orElseThrow(), column);
    }

    /** Changes when the time does, or the type of a column that the recipe reads. */
    String fingerprint(Predicate<String> lookedUp) {
        Set<String> used =
                recipe.fields.paths().stream().map(InputColumns::root).collect(Collectors.toSet());
        return Fingerprint.of(Stream.of(
                        plan.scan().time().stream(),
                        source
                                .order()
                                .map(order -> order.timestampColumn()
                                        .orElse(order.terms().get(0)))
                                .filter(column ->
                                        plan.scan().order().isPresent() || settings.get(Keys.ENTRY) == Entry.FIRST_EVER)
                                .map(column -> "in order of " + column)
                                .stream(),
                        plan.scan().ties().stream().map(tie -> "then " + tie),
                        plan.links().flatMap(Join::linking).map(Linking::person).stream(),
                        Stream.of(source.columns().schema().fields())
                                .filter(field -> used.contains(root(SafeNames.fold(field.name()))))
                                .map(field -> field.name() + " "
                                        + field.dataType().catalogString() + " " + DeltaTables.physicalName(field))
                                .sorted(),
                        recipe.lookups.stream()
                                .map(table -> table.used(lookedUp).catalogString()),
                        recipe.touches.map(rows -> rows.inputColumns.fingerprint(rows.inputColumns::reads)).stream(),
                        Stream.of(recipe.checked.schema().catalogString()).filter(all -> !plan.groupsRows()))
                .flatMap(part -> part));
    }

    static String root(String path) {
        return path.replaceFirst("\\..*", "");
    }
}
