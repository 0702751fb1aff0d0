package dev.varve.planner.lowering;

import dev.varve.api.Ages;
import dev.varve.api.AttributionRecipe;
import dev.varve.api.FunnelRecipe;
import dev.varve.api.IdentitiesRecipe;
import dev.varve.api.LatestStep;
import dev.varve.api.Measure;
import dev.varve.api.Recipe;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.SelectRecipe;
import dev.varve.api.SessionsRecipe;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.planner.algebra.SessionNode;
import dev.varve.planner.algebra.Sql;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** What a recipe asks of the time of its source's rows. */
public final class RowOrder {
    private RowOrder() {}

    /** Whether it measures the time between rows, and so needs a timestamp. */
    public static boolean needsInstants(Recipe<?> recipe) {
        return recipe instanceof SessionsRecipe
                || recipe instanceof FunnelRecipe
                || recipe instanceof AttributionRecipe
                || isOfTouches(recipe)
                || recipe.settings().get(Keys.AGES) == Ages.ROLLING;
    }

    /** Whether it stands for the touches of an attribution. */
    public static boolean isOfTouches(Recipe<?> recipe) {
        return recipe.kind().equals(Keys.TOUCHES.word());
    }

    /** Whether its result depends on which of some rows is the earliest. */
    public static boolean matters(Recipe<?> recipe) {
        Settings said = recipe.settings();
        return hasFirstOrLast(said, Keys.MEASURES)
                || recipe instanceof IdentitiesRecipe
                || said.find(Keys.DISTINCT)
                        .filter(columns -> !columns.isEmpty())
                        .isPresent()
                || (recipe instanceof RetentionRecipe && said.states(Keys.BY));
    }

    static boolean hasFirstOrLast(Settings recipe, Key<List<Named<Measure>>> key) {
        return recipe.get(key).stream()
                .map(measure -> measure.value().settings().get(Keys.FUNCTION))
                .anyMatch(function -> function == Aggregation.FIRST || function == Aggregation.LAST);
    }

    /**
     * The SQL that dates a recipe's rows, if any does.
     *
     * @param dateColumn the one that dates the source's rows
     */
    public static Optional<Sql> time(
            Recipe<?> recipe, Place place, Optional<String> dateColumn, Optional<EventTime> eventTime) {
        Place from = place.at(Keys.FROM);
        Optional<Sql> time = Lowering.sql(recipe.settings(), Keys.TIME, place)
                .or(() -> dateColumn.filter(column -> !needsInstants(recipe)).map(column -> Sql.column(column, from)))
                .or(() -> eventTime
                        .filter(order -> !(recipe instanceof SelectRecipe))
                        .map(order -> order.sql(from).get(0)));
        if (time.isEmpty() && needsInstants(recipe)) {
            throw ErrorCode.INVALID_JOB
                    .failure(
                            whatNeedsInstants(recipe)
                                    + " needs the timestamp of each row, and "
                                    + recipe.settings().get(Keys.FROM) + " has no eventTime",
                            "add time here, with that column; or add eventTime where the table is migrated or loaded")
                    .at(place.at(Keys.TIME));
        }
        return time;
    }

    private static String whatNeedsInstants(Recipe<?> recipe) {
        if (isOfTouches(recipe)) {
            return "attribution";
        }
        return recipe instanceof RetentionRecipe ? "a rolling age" : recipe.kind();
    }

    /** The order of a step's table, given that of its source. A select may turn out not to have all the columns that it names. */
    public static Optional<EventTime> eventTimeOf(Step<?> step, Optional<EventTime> ofSource) {
        if (step instanceof SelectRecipe) {
            return ofSource.flatMap(
                    order -> order.through(sql -> holding(step.settings(), sql).findFirst()));
        }
        if (step instanceof LatestStep) {
            return step.settings().states(Keys.TIME) ? Optional.empty() : ofSource;
        }
        if (step instanceof SessionsRecipe) {
            return Optional.of(EventTime.ofColumn(SessionNode.STARTED));
        }
        return Optional.of(step.settings().get(Keys.EVENT_TIME))
                .filter(terms -> !terms.isEmpty())
                .map(EventTime::new);
    }

    /** The columns of a select that hold the value of some SQL over its source. The last may be one that it does not keep. */
    public static Stream<String> holding(Settings select, String sql) {
        List<Named<String>> columns = select.get(Keys.COLUMNS);
        List<Named<String>> elements = select.get(Keys.FLATTEN);
        SqlWords words = new SqlWords(sql);
        if (words.quotedColumns().stream().anyMatch(column -> names(elements, column))) {
            return Stream.empty();
        }
        return Stream.concat(
                columns.stream()
                        .filter(column -> SqlWords.same(column.value(), sql))
                        .map(Named::name),
                words.column().filter(column -> !names(columns, column)).stream());
    }

    private static boolean names(List<Named<String>> fields, String column) {
        return fields.stream().anyMatch(field -> field.name().equalsIgnoreCase(column));
    }

    /** Whether each key of its {@code distinct} must come on one day only. */
    public static boolean keepsKeysOnce(Recipe<?> recipe) {
        return recipe instanceof SelectRecipe
                && matters(recipe)
                && !recipe.settings().states(Keys.DISTINCT_PER);
    }
}
