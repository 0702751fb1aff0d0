package dev.varve.planner.lowering;

import dev.varve.api.Grain;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.FunnelNode;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.SessionNode;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.time.Calendar;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lowers the recipes that go through each entity's rows in order of time. */
record Sequences(Lowering recipe) {
    private static final Pattern COLUMN =
            Pattern.compile("(?:(?:\\w+|`[^`]+`)\\.)*(?:([\\p{L}_][\\p{L}\\w]*)|`([^`]+)`)");

    Plan sessions() {
        Calendar calendar = recipe.calendar(Grain.DAY);
        recipe.names.reserve(
                SessionNode.STARTED, SessionNode.ENDED, SessionNode.SECONDS, SessionNode.EVENTS, Plan.COMPLETE);
        Sql sql = recipe.entity();
        Matcher column = COLUMN.matcher(sql.text().strip());
        String name =
                column.matches() ? SafeNames.of(column.group(column.group(1) == null ? 2 : 1)) : Keys.ENTITY.word();
        Field entity = new Field(recipe.names.claim(name, sql.place()), sql);
        List<Field> keys = recipe.fields(Keys.BY);
        List<String> identity = Lowering.identity(Optional.of(calendar), keys);
        identity.add(1, name);
        identity.add(SessionNode.STARTED);
        Node rows = recipe.rowsOf(sql, Optional.of(calendar));
        Duration gap = recipe.said.get(Keys.GAP);
        Node sessions = new SessionNode(rows, calendar, entity, keys, gap, recipe.plain(Keys.MEASURES));
        return new Plan(recipe.derived(sessions), identity);
    }

    Plan funnel() {
        recipe.refuseMeasures("a funnel");
        Optional<Calendar> calendar = recipe.said.find(Keys.PER).map(recipe::calendar);
        recipe.names.reserve(FunnelNode.STEP, FunnelNode.NAME, FunnelNode.REACHED, Plan.RATE, FunnelNode.STEP_RATE);
        recipe.names.reserve(FunnelNode.AVG_SECONDS, FunnelNode.MEDIAN_SECONDS);
        calendar.ifPresent(periods -> recipe.names.reserve(Plan.COMPLETE));
        List<Field> steps = unnamed(Keys.STEPS);
        recipe.demand(
                steps.size() >= 2 && steps.size() <= Limits.FUNNEL_STEPS,
                Keys.STEPS,
                "a funnel has " + Words.count(steps.size(), "step"),
                "give 2 to " + Limits.FUNNEL_STEPS + ", as in steps: {view: name = 'view', buy: name = 'purchase'}");
        recipe.demand(
                steps.stream().map(Field::name).distinct().count() == steps.size(),
                Keys.STEPS,
                "two steps have one name",
                "give each a name of its own");
        Sql entity = recipe.entity();
        List<Field> keys = recipe.fields(Keys.BY);
        List<String> identity = Lowering.identity(calendar, keys);
        identity.add(FunnelNode.STEP);
        Node funnel = new FunnelNode(
                recipe.rowsOf(entity, calendar),
                calendar,
                entity,
                steps,
                recipe.said.get(Keys.WITHIN),
                keys,
                unnamed(Keys.SAME),
                Lowering.sql(recipe.said, Keys.EXCLUDE, recipe.place),
                recipe.said.get(Keys.FUNNEL_COUNTING));
        return new Plan(recipe.derived(funnel), identity);
    }

    /** Conversions without an entity stay, so that credit adds up to all of them. */
    Plan attribution() {
        recipe.refuseMeasures("an attribution");
        Calendar calendar = recipe.calendar(recipe.said.get(Keys.PER_OR_DAY));
        recipe.names.reserve(
                AttributionNode.MODEL,
                AttributionNode.CHANNEL,
                AttributionNode.CONVERSIONS,
                AttributionNode.VALUE,
                Plan.COMPLETE);
        Sql entity = recipe.entity();
        recipe.demand(
                recipe.said.states(Keys.TOUCHES),
                Keys.TOUCHES,
                "touches is missing",
                "add it, as in touches: {from: app.sessions, channel: medium}");
        List<Field> keys = recipe.fields(Keys.BY);
        List<String> identity = Lowering.identity(Optional.of(calendar), keys);
        identity.addAll(List.of(AttributionNode.MODEL, AttributionNode.CHANNEL));
        Node attribution = new AttributionNode(
                recipe.rows(Optional.of(calendar)),
                calendar,
                entity,
                keys,
                Lowering.sql(recipe.said, Keys.VALUE, recipe.place),
                recipe.said.get(Keys.LOOKBACK),
                recipe.said.get(Keys.MODELS),
                recipe.said.get(Keys.HALF_LIFE));
        return new Plan(recipe.derived(attribution), identity);
    }

    /** An attribution's second plan. */
    Plan touches() {
        List<Field> fields = new ArrayList<>(List.of(
                new Field(AttributionNode.ENTITY, recipe.entity()),
                new Field(
                        AttributionNode.CHANNEL,
                        recipe.required(Keys.CHANNEL, "the column or SQL that earns the credit"))));
        Lowering.sql(recipe.said, Keys.DIRECT, recipe.place)
                .ifPresent(sql -> fields.add(new Field(AttributionNode.DIRECT, sql)));
        return new Plan(
                new Select(recipe.rows(Optional.empty()), Optional.empty(), fields, Optional.empty(), true), List.of());
    }

    /** Fields that are no columns of the result, and so may have any name. */
    private List<Field> unnamed(Key<List<Named<String>>> key) {
        return recipe.said.get(key).stream()
                .map(field -> new Field(
                        field.name(),
                        new Sql(field.value(), recipe.place.at(key).at(field.name()))))
                .toList();
    }
}
