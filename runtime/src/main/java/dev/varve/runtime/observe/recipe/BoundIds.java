package dev.varve.runtime.observe.recipe;

import dev.varve.api.Recipe;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.lowering.Lowering;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;

/**
 * The device and the user of a recipe's rows, if it makes a table of identities or names one.
 *
 * @param rows the node whose rows they are read from
 */
record BoundIds(Linking linking, Sql device, Sql user, Node rows) {
    /** That of the table which a recipe names. Throws if that is no table of identities, or if the source has a person already. */
    static Optional<Linking> named(Sources sources, Recipe<?> recipe, Place place, Source source, Upstream upstream) {
        Optional<String> table = recipe.settings().find(Keys.IDENTITIES).map(sources.run()::fill);
        boolean hasPerson = Stream.of(source.columns().columns()).anyMatch(Linking.PERSON::equalsIgnoreCase);
        if (table.isEmpty() || !Lowering.needsLinks(recipe, hasPerson)) {
            return Optional.empty();
        }
        Place at = place.at(Keys.IDENTITIES);
        Optional<Linking> linking = sources.linking(table.get());
        if (linking.isEmpty()) {
            Source other = at.within(() -> sources.expect(table.get(), upstream, UnaryOperator.identity()));
            throw ErrorCode.INVALID_JOB
                    .failure(
                            other.name() + " is no table of identities",
                            "name one that the step identities makes; to join any other table, use lookup")
                    .at(at);
        }
        if (hasPerson) {
            throw ErrorCode.INVALID_JOB
                    .failure(
                            source.name() + " has a column \"person\", and identities would add another",
                            "leave out identities, or rename that column where it is made")
                    .at(at);
        }
        return linking;
    }

    static Optional<BoundIds> of(Recipe<?> recipe, Place place, Plan plan) {
        if (plan.links().isPresent()) {
            Join join = plan.links().get();
            return Optional.of(new BoundIds(join.linking().orElseThrow(), join.place(), join.place(), join.input()));
        }
        return Linking.of(recipe)
                .map(own -> new BoundIds(
                        own,
                        place.at(Keys.DEVICE),
                        place.at(Keys.USER_ID),
                        plan.find(Filter.class).orElseThrow().input()));
    }

    private BoundIds(Linking linking, Place ofDevice, Place ofUser, Node rows) {
        this(linking, new Sql(linking.device(), ofDevice), new Sql(linking.user(), ofUser), rows);
    }

    /** Throws unless the rows have both ids, in types whose values each have one spelling. */
    void check(ExpressionAnalyzer analyzer, Dataset<Row> input) {
        for (Sql id : List.of(device, user)) {
            analyzer.value(
                    input,
                    id,
                    BoundIds::isId,
                    "text or a whole number",
                    "give the column such a type where it is migrated, or convert it in the step identities");
        }
    }

    private static boolean isId(DataType type) {
        return type instanceof StringType
                || type instanceof IntegralType
                || type instanceof NullType
                || (type instanceof DecimalType decimal && decimal.scale() == 0);
    }
}
