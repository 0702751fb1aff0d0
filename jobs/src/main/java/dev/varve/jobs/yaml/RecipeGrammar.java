package dev.varve.jobs.yaml;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.CohortRecipe;
import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.Grain;
import dev.varve.api.GroupingRecipe;
import dev.varve.api.Lookup;
import dev.varve.api.Measure;
import dev.varve.api.Missing;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Recipe;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.SelectRecipe;
import dev.varve.api.SqlStep;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Trait;
import dev.varve.api.Varve;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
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

    static SelectRecipe select(Yaml yaml) {
        return read(
                yaml,
                Varve::select,
                RecipeGrammar.<SelectRecipe>rows("select")
                        .key(
                                "columns",
                                (recipe, columns) ->
                                        columns(recipe, columns, SelectRecipe::columns, SelectRecipe::column))
                        .key(
                                "distinct",
                                (recipe, value) -> !value.isTruth()
                                        ? recipe.distinct(value.texts())
                                        : value.truth() ? recipe.distinct() : recipe));
    }

    static SqlStep sql(Yaml yaml) {
        Grammar<SqlStep> grammar = new Grammar<SqlStep>("sql")
                .allow(List.of("query"))
                .each("inputs", (step, name, source) -> step.input(name, source.text()));
        return yaml.isMap()
                ? grammar.read(
                        yaml, () -> Varve.sql(grammar.required(yaml, "query").text()))
                : Varve.sql(yaml.text());
    }

    private static <R> R read(Yaml yaml, Function<String, R> start, Grammar<R> grammar) {
        return grammar.read(yaml, () -> start.apply(grammar.required(yaml, FROM).text()));
    }

    /** The keys that say which rows a recipe sees. */
    private static <R extends Recipe<R>> Grammar<R> rows(String kind) {
        return new Grammar<R>(kind)
                .allow(List.of(FROM))
                .text("where", (recipe, sql) -> recipe.where(sql))
                .text("time", (recipe, sql) -> recipe.time(sql))
                .key(
                        "flatten",
                        (recipe, arrays) -> columns(
                                recipe,
                                arrays,
                                (on, names) -> on.flatten(names),
                                (on, name, array) -> on.flattenAs(name, array)))
                .key(
                        "lookup",
                        (recipe, lookups) -> lookups.foldItems(recipe, (on, lookup) -> on.lookup(lookup(lookup))));
    }

    private interface Naming<T> {
        T apply(T value, String name, String sql);
    }

    /** Reads columns given as a list, as a map of name to SQL, or as a list that has both. */
    private static <T> T columns(T start, Yaml yaml, BiFunction<T, String[], T> plain, Naming<T> named) {
        return yaml.foldItems(
                start,
                (value, item) -> item.isMap()
                        ? item.fold(value, (on, name, sql) -> named.apply(on, name, sql.text()))
                        : plain.apply(value, item.texts()));
    }

    private static Lookup lookup(Yaml yaml) {
        return read(
                yaml,
                Varve::lookup,
                new Grammar<Lookup>("a lookup")
                        .allow(List.of(FROM))
                        .key("key", (lookup, keys) -> columns(lookup, keys, Lookup::key, Lookup::match))
                        .key(
                                "columns",
                                (lookup, columns) -> columns(lookup, columns, Lookup::columns, Lookup::column)));
    }

    private static <R extends Recipe<R>> Grammar<R> shared(String kind) {
        return RecipeGrammar.<R>rows(kind)
                .each("measures", (recipe, name, measure) -> recipe.measure(name, measure(measure)))
                .each("derive", (recipe, name, sql) -> recipe.derive(name, sql.text()));
    }

    private static <R extends GroupingRecipe<R>> Grammar<R> grouping(String kind) {
        return RecipeGrammar.<R>shared(kind)
                .choice("per", Grain.class, (recipe, grain) -> recipe.per(grain))
                .key(
                        "by",
                        (recipe, by) -> columns(
                                recipe,
                                by,
                                (on, names) -> on.by(names),
                                (on, name, sql) -> on.byExpression(name, sql)));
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
                .text("offset", (measure, window) -> measure.offset(Spellings.window(window)))
                .key("cumulative", (measure, value) -> value.truth() ? measure.cumulative() : measure)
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
                                of(Varve::approxDistinct),
                                "first",
                                of(Varve::first),
                                "last",
                                of(Varve::last)));
    }

    private static Trait trait(Yaml yaml) {
        return new Grammar<Trait>("a trait")
                .read(yaml, Map.of("every", of(Varve::every), "some", of(Varve::some), "value", of(Varve::value)));
    }

    private static <T> Function<Yaml, T> of(Function<String, T> word) {
        return yaml -> word.apply(yaml.text());
    }
}
