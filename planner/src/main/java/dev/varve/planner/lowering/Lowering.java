package dev.varve.planner.lowering;

import dev.varve.api.AttributionRecipe;
import dev.varve.api.Grain;
import dev.varve.api.Measure;
import dev.varve.api.Recipe;
import dev.varve.api.Trait;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.PivotValue;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.Aggregate;
import dev.varve.planner.algebra.AttributionNode;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Identify;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Metric;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.PivotNode;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Presence;
import dev.varve.planner.algebra.Project;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.algebra.Top;
import dev.varve.planner.algebra.WindowNode;
import dev.varve.planner.time.Calendar;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Lowers recipes to the algebra. This is the last place that knows which recipe a plan came from. */
public final class Lowering {
    private static final String ENTITY = "_entity";
    private static final String ACROSS = "_across";

    final Settings said;
    final RowSteps rowSteps;
    final Place place;
    final Timing timing;
    final ResultNames names = new ResultNames();
    final Measures measures = new Measures(names);

    private Lowering(Recipe<?> recipe, Place place, Timing timing, Optional<Linking> linking) {
        this.said = recipe.settings();
        this.rowSteps = new RowSteps(
                said,
                place,
                timing,
                timing.orderOf(recipe),
                timing.tiesOf(recipe),
                timing.unstatedOrderOf(recipe),
                linking);
        this.place = place;
        this.timing = timing;
    }

    /** Throws if the recipe is incomplete or contradicts itself. Its SQL is checked later, against its input. */
    public static Plan lower(Recipe<?> recipe, Place place, Timing timing, Inheritance source) {
        return lower(recipe, place, timing, source, Optional.empty());
    }

    /** {@code linking} is that of the table of identities that the recipe names. */
    public static Plan lower(
            Recipe<?> recipe, Place place, Timing timing, Inheritance source, Optional<Linking> linking) {
        Lowering lowering = new Lowering(recipe, place, timing, linking);
        return switch (recipe.kind()) {
            case "select" -> lowering.rowSteps.select(source);
            case "aggregate" -> lowering.aggregate();
            case "pivot" -> lowering.pivot();
            case "cohort" -> lowering.cohort();
            case "identities" -> new Identities(lowering).of(recipe);
            case "retention" -> new Presences(lowering).retention();
            case "lifecycle" -> new Presences(lowering).lifecycle();
            case "sessions" -> new Sequences(lowering).sessions();
            case "funnel" -> new Sequences(lowering).funnel();
            case "attribution" -> new Sequences(lowering).attribution();
            case "touches" -> new Sequences(lowering).touches();
            case "trailing" -> lowering.trailing();
            default -> throw new IllegalArgumentException(recipe.kind());
        };
    }

    /** The recipe of an attribution's second plan. Nothing for any other kind. */
    public static Optional<Recipe<?>> touchesOf(Recipe<?> recipe) {
        return recipe instanceof AttributionRecipe attribution ? attribution.touchRows() : Optional.empty();
    }

    /** Whether a recipe that names a table of identities is joined to it. Touches are only if they ask for a person and have none. */
    public static boolean needsLinks(Recipe<?> recipe, boolean sourceHasPerson) {
        if (!RowOrder.isOfTouches(recipe)) {
            return true;
        }
        return !sourceHasPerson
                && Stream.of(Keys.ENTITY, Keys.WHERE, Keys.CHANNEL, Keys.DIRECT)
                        .flatMap(key -> recipe.settings().find(key).stream())
                        .anyMatch(sql -> new SqlWords(sql).names(Linking.PERSON));
    }

    /** Whether the touches of an attribution go by a person that their own table holds, and so change whenever links do. */
    public static boolean bringOwnPeople(Plan touches) {
        return touches.links().isEmpty()
                && touches.find(Select.class).orElseThrow().fields().stream()
                        .filter(field -> field.name().equals(AttributionNode.ENTITY))
                        .anyMatch(entity -> new SqlWords(entity.sql().text()).names(Linking.PERSON));
    }

    private Plan aggregate() {
        Optional<Calendar> calendar = said.find(Keys.PER).map(this::calendar);
        boolean rollup = said.get(Keys.ROLLUP);
        List<Field> keys = fields(Keys.BY);
        List<String> identity = identity(calendar, keys);
        if (rollup) {
            demand(!keys.isEmpty(), Keys.ROLLUP, "a rollup needs keys", "add by");
            names.reserve(Plan.LEVEL);
            identity.add(calendar.isPresent() ? 1 : 0, Plan.LEVEL);
        }
        List<Metric> metrics = plain(Keys.MEASURES);
        demand(
                !metrics.isEmpty() || !identity.isEmpty(),
                Keys.MEASURES,
                "an aggregate has no columns",
                "add measures, by or per");
        Node grouped = new Aggregate(rows(calendar), calendar, keys, metrics, rollup);
        return new Plan(top(derived(grouped), identity), identity);
    }

    private Plan pivot() {
        Optional<Calendar> calendar = said.find(Keys.PER).map(this::calendar);
        List<Field> keys = fields(Keys.BY);
        List<String> identity = identity(calendar, keys);
        List<Field> longKeys = new ArrayList<>(keys);
        longKeys.add(new Field(ACROSS, required(Keys.ACROSS, "the column whose values become columns")));
        // A pivot's measures are no columns themselves, so they may share a name with one.
        List<Metric> metrics = new Measures(new ResultNames()).plain(said.get(Keys.MEASURES), place.at(Keys.MEASURES));
        demand(!metrics.isEmpty(), Keys.MEASURES, "a pivot needs a measure", "add one, such as n: {count: \"*\"}");
        List<PivotValue> values = said.get(Keys.VALUES);
        demand(
                !values.isEmpty() || !said.states(Keys.OTHERS),
                Keys.OTHERS,
                "others has no meaning when values are discovered",
                "list the values, or leave out others");
        demand(
                values.isEmpty() || !said.states(Keys.MAX_VALUES),
                Keys.MAX_VALUES,
                "maxValues has no meaning when values are listed",
                "leave one of them out");
        List<Field> derived = fields(Keys.DERIVE);
        List<String> reserved = names.all();
        ResultNames labels = metrics.size() == 1 ? names : new ResultNames();
        values.forEach(value -> value.name()
                .ifPresent(name -> labels.claim(name, place.at(Keys.VALUES).at(name))));
        Stream.of(Keys.OTHERS, Keys.TOTAL)
                .forEach(key -> said.find(key).ifPresent(name -> labels.claim(name, place.at(key))));
        Aggregate cells = new Aggregate(rows(calendar), calendar, longKeys, metrics, false);
        int most = said.get(Keys.MAX_VALUES);
        Node spread =
                new PivotNode(cells, values, most, said.find(Keys.OTHERS), said.find(Keys.TOTAL), reserved, place);
        return new Plan(top(project(spread, derived), identity), identity);
    }

    private Plan cohort() {
        Sql entity = entity();
        demand(
                said.states(Keys.TRAITS),
                Keys.TRAITS,
                "a cohort needs a trait",
                "add one, such as buyer: {some: \"amount > 0\"}");
        ResultNames ofEntity = new ResultNames();
        ofEntity.reserve(ENTITY);
        names.reserve(Plan.SIZE);
        List<Metric> metrics =
                new ArrayList<>(new Measures(ofEntity).plain(said.get(Keys.MEASURES), place.at(Keys.MEASURES)));
        List<Field> values = new ArrayList<>();
        List<Field> traits = new ArrayList<>();
        for (Named<Trait> trait : said.get(Keys.TRAITS)) {
            Place at = place.at(Keys.TRAITS).at(trait.name());
            String name = ofEntity.claim(names.claim(trait.name(), at), at);
            Settings stated = trait.value().settings();
            sql(stated, Keys.EVERY, at)
                    .ifPresent(sql ->
                            metrics.add(new Metric(name, Aggregation.EVERY, Optional.of(sql), Optional.empty())));
            sql(stated, Keys.SOME, at)
                    .ifPresent(
                            sql -> metrics.add(new Metric(name, Aggregation.SOME, Optional.of(sql), Optional.empty())));
            sql(stated, Keys.VALUE, at).ifPresent(sql -> values.add(new Field(name, sql)));
            traits.add(new Field(name, Sql.column(name, at)));
        }
        List<Field> byEntity = List.of(new Field(ENTITY, entity));
        Node entities = new Aggregate(rowsOf(entity, Optional.empty()), Optional.empty(), byEntity, metrics, false);
        List<Metric> summary =
                new ArrayList<>(List.of(new Metric(Plan.SIZE, Aggregation.COUNT, Optional.empty(), Optional.empty())));
        demand(
                !RowOrder.hasFirstOrLast(said, Keys.SUMMARY),
                Keys.SUMMARY,
                "first and last need a time, and entities have none",
                "use them in measures, and min or max here");
        summary.addAll(plain(Keys.SUMMARY));
        Node cohorts =
                new Aggregate(filter(project(entities, values), Keys.HAVING), Optional.empty(), traits, summary, false);
        return new Plan(derived(cohorts), identity(Optional.empty(), traits));
    }

    private Plan trailing() {
        Calendar calendar = calendar(said.get(Keys.PER_OR_DAY));
        names.reserve(Plan.COMPLETE);
        List<Field> keys = fields(Keys.BY);
        List<WindowNode.Slide> slides = measures.sliding(said.get(Keys.MEASURES), place.at(Keys.MEASURES), calendar);
        demand(
                !slides.isEmpty(),
                Keys.MEASURES,
                "trailing needs a measure",
                "add one, such as n: {count: \"*\", over: 7 days}");
        List<Metric> metrics = slides.stream().map(WindowNode.Slide::metric).toList();
        List<Metric> mergeable = metrics.stream()
                .filter(metric -> !metric.function().countsDistinct())
                .toList();
        List<Presence.Track> tracks = metrics.stream()
                .filter(metric -> metric.function().countsDistinct())
                .map(metric -> new Presence.Track(metric.argument().orElseThrow(), metric.condition()))
                .toList();
        Node rows = rows(Optional.of(calendar));
        Node.Fold states = tracks.isEmpty()
                ? new Aggregate(rows, Optional.of(calendar), keys, mergeable, false)
                : new Presence(rows, calendar, keys, tracks, mergeable);
        Node trail = new WindowNode(states, calendar, keys, slides, said.get(Keys.QUIET_ROWS));
        return new Plan(derived(trail), identity(Optional.of(calendar), keys));
    }

    Calendar calendar(Grain grain) {
        demand(
                timing.time().isPresent(),
                Keys.TIME,
                said.get(Keys.FROM) + " has no date column to take periods from by default",
                "add time, with the column or SQL that dates a row");
        names.reserve(Plan.PERIOD);
        return new Calendar(grain, timing.zone(), timing.weekStart());
    }

    Node rows(Optional<Calendar> calendar) {
        demand(
                timing.time().isPresent() || !RowOrder.hasFirstOrLast(said, Keys.MEASURES),
                Keys.TIME,
                "first and last need a time, and " + said.get(Keys.FROM) + " has none by default",
                "add time, with the column or SQL that dates a row");
        if (rowSteps.unstatedOrder().isPresent() && RowOrder.hasFirstOrLast(said, Keys.MEASURES)) {
            throw rowSteps.unstatedOrder()
                    .get()
                    .refusal("first and last need an order")
                    .at(place.at(Keys.MEASURES));
        }
        return rowSteps.rows(calendar);
    }

    /** The same, less those without an entity. */
    Node rowsOf(Sql entity, Optional<Calendar> calendar) {
        return new Identify(rows(calendar), entity);
    }

    private Node filter(Node input, Key<String> condition) {
        return sql(said, condition, place)
                .<Node>map(sql -> new Filter(input, sql))
                .orElse(input);
    }

    private static Node project(Node input, List<Field> fields) {
        return fields.isEmpty() ? input : new Project(input, fields);
    }

    private Node top(Node input, List<String> ties) {
        Optional<Sql> order = sql(said, Keys.ORDER_BY, place);
        Optional<Integer> limit = said.find(Keys.LIMIT);
        demand(
                limit.isPresent() || !said.states(Keys.LIMIT_PER),
                Keys.LIMIT_PER,
                "limitPer has no meaning without a limit",
                "add limit, and orderBy");
        List<String> per = said.get(Keys.LIMIT_PER).stream()
                .map(name -> limitKey(name, ties))
                .toList();
        return order.isEmpty() && limit.isEmpty()
                ? input
                : new Top(input, order, ties, limit, per, said.states(Keys.PER) && per.contains(Plan.PERIOD));
    }

    private String limitKey(String name, List<String> keys) {
        for (String key : keys) {
            if (key.equalsIgnoreCase(name)) {
                return key;
            }
        }
        String fix = keys.isEmpty() ? "add it to by" : Words.suggest(name, keys);
        throw ErrorCode.UNKNOWN_COLUMN
                .failure(Words.quote(name) + " is neither a key nor the period", fix)
                .at(place.at(Keys.LIMIT_PER))
                .blaming(name);
    }

    Node derived(Node input) {
        return project(input, fields(Keys.DERIVE));
    }

    void refuseMeasures(String recipe) {
        demand(
                !said.states(Keys.MEASURES),
                Keys.MEASURES,
                recipe + " takes no measures",
                "leave them out, or use derive");
    }

    static List<String> identity(Optional<Calendar> calendar, List<Field> keys) {
        return Stream.concat(
                        calendar.map(present -> Plan.PERIOD).stream(),
                        keys.stream().map(Field::name))
                .collect(Collectors.toCollection(ArrayList::new));
    }

    List<Field> fields(Key<List<Named<String>>> key) {
        return names.fields(said.get(key), place.at(key));
    }

    List<Metric> plain(Key<List<Named<Measure>>> key) {
        return measures.plain(said.get(key), place.at(key));
    }

    Sql entity() {
        return required(Keys.ENTITY, "the column that identifies a user, an account or whatever is counted");
    }

    Sql required(Key<String> key, String meaning) {
        demand(said.states(key), key, key.word() + " is missing", "add " + key.word() + ", with " + meaning);
        return new Sql(said.get(key), place.at(key));
    }

    static Optional<Sql> sql(Settings settings, Key<String> key, Place place) {
        return settings.find(key).map(text -> new Sql(text, place.at(key)));
    }

    void demand(boolean condition, Key<?> key, String problem, String fix) {
        if (!condition) {
            throw ErrorCode.INVALID_JOB.failure(problem, fix).at(place.at(key));
        }
    }
}
