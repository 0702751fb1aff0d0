package dev.varve.jobs.yaml;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.CohortRecipe;
import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.Grain;
import dev.varve.api.GroupingRecipe;
import dev.varve.api.Measure;
import dev.varve.api.Missing;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Recipe;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Trait;
import dev.varve.api.Varve;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The keys of recipes. */
final class RecipeGrammar {
    private static final String FROM = "from";

    private RecipeGrammar() {}

    static AggregateRecipe aggregate(Yaml yaml) {
        return read(
                yaml,
                Varve::aggregate,
                RecipeGrammar.<AggregateRecipe>grouping("aggregate")
                        .key("rollup", (recipe, value) -> value.truth() ? recipe.rollup() : recipe)
                        .key("orderBy", (recipe, value) -> recipe.orderBy(String.join(", ", value.texts())))
                        .integer("limit", AggregateRecipe::limit));
    }

    static PivotRecipe pivot(Yaml yaml) {
        return read(
                yaml,
                Varve::pivot,
                RecipeGrammar.<PivotRecipe>grouping("pivot")
                        .text("across", PivotRecipe::across)
                        .key(
                                "values",
                                (recipe, values) -> values.isMap()
                                        ? values.fold(
                                                recipe,
                                                (listed, name, value) ->
                                                        listed.value(name, value.isNull() ? null : value.text()))
                                        : recipe.values(values.items().stream()
                                                .map(value -> value.isNull() ? null : value.text())
                                                .toArray()))
                        .integer("maxValues", PivotRecipe::maxValues)
                        .text("others", PivotRecipe::others)
                        .text("total", PivotRecipe::total)
                        .key("orderBy", (recipe, value) -> recipe.orderBy(String.join(", ", value.texts())))
                        .integer("limit", PivotRecipe::limit));
    }

    static CohortRecipe cohort(Yaml yaml) {
        return read(
                yaml,
                Varve::cohort,
                RecipeGrammar.<CohortRecipe>shared("cohort")
                        .text("entity", CohortRecipe::entity)
                        .each("traits", (recipe, name, trait) -> recipe.trait(name, trait(trait)))
                        .text("having", CohortRecipe::having)
                        .each("summary", (recipe, name, measure) -> recipe.summary(name, measure(measure))));
    }

    static RetentionRecipe retention(Yaml yaml) {
        return read(
                yaml,
                Varve::retention,
                RecipeGrammar.<RetentionRecipe>grouping("retention")
                        .text("entity", RetentionRecipe::entity)
                        .text("start", RetentionRecipe::start)
                        .text("returns", RetentionRecipe::returns)
                        .choice("entry", Entry.class, RetentionRecipe::entry)
                        .choice("counting", Counting.class, RetentionRecipe::counting)
                        .integer("maxAge", RetentionRecipe::maxAge));
    }

    static TrailingRecipe trailing(Yaml yaml) {
        return read(
                yaml,
                Varve::trailing,
                RecipeGrammar.<TrailingRecipe>grouping("trailing")
                        .key("quietRows", (recipe, value) -> value.truth() ? recipe : recipe.withoutQuietRows()));
    }

    private static <R> R read(Yaml yaml, Function<String, R> start, Grammar<R> grammar) {
        return grammar.read(yaml, () -> start.apply(grammar.required(yaml, FROM).text()));
    }

    private static <R extends Recipe<R>> Grammar<R> shared(String kind) {
        return new Grammar<R>(kind)
                .allow(List.of(FROM))
                .text("where", (recipe, sql) -> recipe.where(sql))
                .text("time", (recipe, sql) -> recipe.time(sql))
                .each("measures", (recipe, name, measure) -> recipe.measure(name, measure(measure)))
                .each("derive", (recipe, name, sql) -> recipe.derive(name, sql.text()));
    }

    private static <R extends GroupingRecipe<R>> Grammar<R> grouping(String kind) {
        return RecipeGrammar.<R>shared(kind)
                .choice("per", Grain.class, (recipe, grain) -> recipe.per(grain))
                .key(
                        "by",
                        (recipe, by) -> by.isMap()
                                ? by.fold(recipe, (keyed, name, sql) -> keyed.byExpression(name, sql.text()))
                                : recipe.by(by.texts()));
    }

    private static Measure measure(Yaml yaml) {
        return new Grammar<Measure>("a measure")
                .text("where", Measure::where)
                .text("over", (measure, window) -> measure.over(Spellings.window(window)))
                .text("meanOver", (measure, window) -> measure.meanOver(Spellings.window(window)))
                .key(
                        "weights",
                        (measure, weights) -> measure.weights(weights.items().stream()
                                .mapToDouble(weight -> weight.parsed("numbers", Double::parseDouble))
                                .toArray()))
                .choice("missing", Missing.class, Measure::missing)
                .read(
                        yaml,
                        Map.of(
                                "count",
                                of(Varve::count),
                                "sum",
                                of(Varve::sum),
                                "avg",
                                of(Varve::avg),
                                "min",
                                of(Varve::min),
                                "max",
                                of(Varve::max),
                                "countDistinct",
                                of(Varve::countDistinct),
                                "approxDistinct",
                                of(Varve::approxDistinct)));
    }

    private static Trait trait(Yaml yaml) {
        return new Grammar<Trait>("a trait")
                .read(yaml, Map.of("every", of(Varve::every), "some", of(Varve::some), "value", of(Varve::value)));
    }

    private static <T> Function<Yaml, T> of(Function<String, T> word) {
        return yaml -> word.apply(yaml.text());
    }
}
