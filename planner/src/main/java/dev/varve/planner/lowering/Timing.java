package dev.varve.planner.lowering;

import dev.varve.api.FunnelRecipe;
import dev.varve.api.HistoryStep;
import dev.varve.api.IdentitiesRecipe;
import dev.varve.api.Lookup;
import dev.varve.api.Recipe;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.algebra.UnstatedOrder;
import java.time.DayOfWeek;
import java.time.ZoneId;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * What lowering must know of a recipe's time.
 *
 * @param time the recipe's own, else the source's default, if either exists
 * @param eventTime the source's: its timestamp, and then what settles ties
 * @param unstatedOrder present if the source has a timestamp that is neither its event time nor its default time
 * @param zone where its days begin: the job's zone for a TIMESTAMP, and UTC for a time that is never shifted
 * @param histories those of its lookups' tables that a {@code history} makes, as it names them
 */
public record Timing(
        Optional<Sql> time,
        List<Sql> eventTime,
        Optional<UnstatedOrder> unstatedOrder,
        ZoneId zone,
        DayOfWeek weekStart,
        Set<String> histories) {
    public Timing(
            Optional<Sql> time,
            List<Sql> eventTime,
            Optional<UnstatedOrder> unstatedOrder,
            ZoneId zone,
            DayOfWeek weekStart) {
        this(time, eventTime, unstatedOrder, zone, weekStart, Set.of());
    }

    /** The source's event time, without what settles ties. */
    Optional<Sql> instant() {
        return eventTime.stream().findFirst();
    }

    /** A recipe that states another time than the event time has none. */
    List<Sql> tiesOf(Recipe<?> recipe) {
        boolean matter = RowOrder.matters(recipe) || recipe instanceof FunnelRecipe || RowOrder.isOfTouches(recipe);
        Optional<String> stated = recipe.settings().find(Keys.TIME);
        boolean goesByEventTime = instant().isPresent()
                && (stated.isEmpty()
                        || SqlWords.same(stated.get(), eventTime.get(0).text()));
        return matter && goesByEventTime ? eventTime.subList(1, eventTime.size()) : List.of();
    }

    Optional<UnstatedOrder> unstatedOrderOf(Recipe<?> recipe) {
        return unstatedOrder.filter(
                unstated -> RowOrder.matters(recipe) && !recipe.settings().states(Keys.TIME));
    }

    /** What orders a recipe's rows in place of its time, if it asks for an order. */
    Optional<Sql> orderOf(Recipe<?> recipe) {
        if (recipe instanceof IdentitiesRecipe) {
            // Under an order, unlike a time, a row that has none still counts, after all others.
            return recipe.settings().states(Keys.TIME) ? time : instant().or(() -> time);
        }
        return instant()
                .filter(order -> (RowOrder.matters(recipe)
                                || recipe.settings().get(Keys.LOOKUP).stream()
                                        .anyMatch(lookup -> completed(lookup).states(Keys.VALID_FROM)))
                        && !recipe.settings().states(Keys.TIME)
                        && !time.map(Sql::text).equals(Optional.of(order.text())));
    }

    /** A lookup's settings. One of a history goes by that table's two times, unless it names others. */
    Settings completed(Lookup lookup) {
        Settings said = lookup.settings();
        String from = said.find(Keys.VALID_FROM).orElse(HistoryStep.VALID_FROM);
        if (!histories.contains(said.get(Keys.FROM)) || !from.equalsIgnoreCase(HistoryStep.VALID_FROM)) {
            return said;
        }
        return said.with(Keys.VALID_FROM, from)
                .with(Keys.VALID_TO, said.find(Keys.VALID_TO).orElse(HistoryStep.VALID_TO));
    }
}
