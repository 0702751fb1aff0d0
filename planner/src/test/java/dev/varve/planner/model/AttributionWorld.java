package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.AttributionRecipe;
import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.Varve;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Extent;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Place;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.Request;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.lowering.Inheritance;
import dev.varve.planner.lowering.Lowering;
import dev.varve.planner.lowering.Timing;
import dev.varve.planner.refresh.RecipeObserver;
import dev.varve.planner.refresh.RecipePlanner;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.TouchState;
import java.time.DayOfWeek;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Conversions and touches in two tables, or in one, and an attribution over them. It carries the real decisions out, reading only the
 * days that they name, and compares the table with a naive rebuild from all the rows that it has seen.
 */
final class AttributionWorld implements RecipeObserver {
    private static final List<String> PLACES = List.of(
            "UTC 2026-02-20",
            "America/Chicago 2026-02-26",
            "Australia/Lord_Howe 2026-03-26",
            "Asia/Kolkata 2026-10-25");

    /** One of the two inputs. */
    private final class Input {
        final MemoryTable table;
        final boolean migrated = random.nextBoolean();
        final int lifetime = random.nextInt(4) == 0 ? 4 + random.nextInt(16) : 0;
        final TableLayout layout;
        final List<Row> expired = new ArrayList<>();

        /** The days whose shards have come. */
        Days arrived = Days.NONE;

        Input(String name) {
            table = new MemoryTable(name);
            layout = lifetime == 0 && !migrated && random.nextBoolean()
                    ? TableLayout.NONE
                    : new TableLayout(
                            Partitioning.byTime("ts", Grain.DAY),
                            zone.getId(),
                            List.of("ts_day"),
                            List.of(),
                            Optional.of(lifetime)
                                    .filter(days -> days > 0)
                                    .map(days -> new Extent.Last(days, Grain.DAY)),
                            false,
                            Optional.empty(),
                            false);
            table.commit("CREATE", List.of(), table.properties().with(layout), Optional.empty());
            add(firstDay);
        }

        void add(int day) {
            if (table.layout().expiredDays().contains(day)) {
                return;
            }
            story.add("  " + table.name + " on " + Days.date(day));
            arrived = arrived.union(Days.of(day));
            List<Row> rows =
                    Stream.generate(() -> row(day)).limit(1 + random.nextInt(3)).toList();
            commit(table.replacing(List.of(), table.stage(rows, layout)));
        }

        void deleteSome() {
            if (table.files().size() > 1) {
                MemoryTable.File file =
                        table.files().get(random.nextInt(table.files().size()));
                story.add("  " + table.name + " loses the first of " + file.rows());
                commit(table.replacing(
                        List.of(file),
                        table.stage(file.rows().subList(1, file.rows().size()), layout)));
            }
        }

        void commit(List<MemoryTable.File> files) {
            if (migrated) {
                table.seal(
                        files,
                        table.layout(),
                        Checkpoint.of(Checkpoint.MIGRATE, "", "", open(), Optional.empty()),
                        "",
                        "",
                        Optional.empty());
            } else {
                table.commit("WRITE", files);
            }
        }

        void expire() {
            if (lifetime > 0) {
                List<Row> before = table.rows();
                Commands.maintain(table, Days.date(today).atStartOfDay(zone).toInstant(), 1, Run.whole());
                before.stream()
                        .filter(row -> table.layout().expiredDays().contains(row.day()))
                        .forEach(expired::add);
            }
        }

        List<Row> everSeen() {
            return Stream.concat(expired.stream(), table.rows().stream()).toList();
        }

        /** The days on which it may still get rows. */
        Days open() {
            if (migrated) {
                return Days.from(firstDay).minus(arrived);
            }
            return Days.from(everSeen().stream().mapToInt(Row::day).max().orElse(Days.MIN) + 1);
        }

        List<Row> read(DayIndex index, Days days) {
            Set<String> ids = index.on(days).ids();
            return Row.on(
                    days,
                    table.read(table.files().stream()
                            .filter(file -> ids.contains(file.id()))
                            .toList()));
        }

        DayIndex index() {
            return new DayIndex(table.files().stream()
                    .map(file -> new DayIndex.Indexed(
                            file.id(),
                            file.partition(),
                            Days.unionOf(file.rows().stream().map(row -> Days.of(row.day()))),
                            0,
                            DayIndex.NO_HOUR))
                    .toList());
        }
    }

    private final List<String> story = new ArrayList<>();
    private final Set<String> outcomes = new HashSet<>();
    private final Random random;
    private final ZoneId zone;
    private final int firstDay;
    private final NaivePeriods periods;
    private final Duration within;
    private final Input conversions;
    private final Input touches;
    private final MemoryTable credit = new MemoryTable("mart.credit");
    private final Binding binding;
    private int today;

    private AttributionWorld(long seed) {
        random = new Random(new SplittableRandom(seed).nextLong());
        String[] place = PLACES.get(random.nextInt(PLACES.size())).split(" ", -1);
        zone = ZoneId.of(place[0]);
        firstDay = Days.number(LocalDate.parse(place[1]));
        today = firstDay;
        periods = new NaivePeriods(
                List.of(Grain.DAY, Grain.DAY, Grain.WEEK, Grain.HOUR).get(random.nextInt(4)), zone);
        within = Duration.ofHours(random.nextBoolean() ? 24L * (1 + random.nextInt(5)) : 1 + random.nextInt(100));
        conversions = new Input("app.orders");
        touches = random.nextInt(5) == 0 ? conversions : new Input("app.visits");
        AttributionRecipe recipe = Varve.attribution(conversions.table.name)
                .entity("u")
                .per(periods.grain())
                .within(within)
                .touches(Varve.touches(touches.table.name).channel("k"));
        binding = new Binding(
                lower(recipe), "", "", true, true, false, recipe.touchRows().map(this::lower));
    }

    private Plan lower(Recipe<?> recipe) {
        Timing timing = new Timing(
                Optional.of(new Sql("ts", Place.NOWHERE)), List.of(), Optional.empty(), zone, DayOfWeek.MONDAY);
        return Lowering.lower(recipe, Place.NOWHERE, timing, Inheritance.NONE);
    }

    /** Plays a random history, and returns the ways in which its runs ended. */
    static Set<String> play(long seed) {
        AttributionWorld world = new AttributionWorld(seed);
        try {
            world.run(false, Optional.empty());
            for (int step = 0; step < 80 && !world.outcomes.contains("refused"); step++) {
                world.step();
            }
        } catch (AssertionError | RuntimeException e) {
            List<String> end = world.story.subList(Math.max(0, world.story.size() - 20), world.story.size());
            throw new AssertionError(
                    "seed " + seed + ", " + world.binding.plan() + "ends with\n" + String.join("\n", end) + "\n" + e,
                    e);
        }
        return world.outcomes;
    }

    private void step() {
        Input input = random.nextBoolean() ? conversions : touches;
        int day = today - random.nextInt(Math.min(8, today - firstDay + 1));
        switch (random.nextInt(16)) {
            case 0 -> input.add(day);
            case 1 -> input.deleteSome();
            case 2 -> input.table.commit(MemoryTable.OPTIMIZE, input.table.stage(input.table.rows(), input.layout));
            case 3, 4 -> {
                // The table must have seen the rows that go.
                run(false, Optional.empty());
                story.add("  expiry of " + input.table.name);
                input.expire();
            }
            case 5 -> mishap(input, day);
            case 6, 7, 8 -> run(false, Optional.empty());
            case 9 -> touchOneDay(day);
            default -> {
                today++;
                Stream.of(conversions, touches)
                        .filter(one -> random.nextInt(6) > 0)
                        .forEach(one -> one.add(today - 1));
            }
        }
    }

    private void mishap(Input input, int day) {
        int kind = random.nextInt(8);
        story.add("  mishap " + kind + " with " + input.table.name);
        switch (kind) {
            case 0 -> input.table.loseLog();
            case 1 -> {
                // Of a table that is gone, nobody could tell what had expired.
                run(false, Optional.empty());
                input.table.remake();
                input.commit(input.table.files());
            }
            case 2 -> credit.folder.clear();
            case 3 -> run(true, Optional.empty());
            default -> run(false, Optional.of(Days.of(day)));
        }
    }

    /** A late touch on a day that has its shard redoes no period beyond its reach. */
    private void touchOneDay(int day) {
        run(false, Optional.empty());
        if (touches.open().contains(day)) {
            return;
        }
        touches.add(day);
        long last = periods.atEndOf(dayOf(periods.midnight(day + 1) - 1 + within.toSeconds()));
        Days reach = Days.between(dayOf(periods.startOf(periods.atStartOf(day))), dayOf(periods.startOf(last + 1) - 1));
        assertThat(run(false, Optional.empty()).minus(reach))
                .as("days redone beyond " + reach)
                .isEqualTo(Days.NONE);
    }

    /** Returns the days that it replaced. */
    private Days run(boolean rebuild, Optional<Days> backfill) {
        if (outcomes.contains("refused")) {
            return Days.NONE;
        }
        Request request = new Request(credit.newName(), today, rebuild, backfill, Optional.empty());
        Decision<RecipeWork> decision = Answers.<RecipeObserver, RecipeWork>settle(
                answers -> RecipePlanner.decide(facts(request), credit.state(RecipeState.class), answers), this);
        story.add("  " + request);
        if (decision instanceof Decision.Refuse<RecipeWork>) {
            assertThat(conversions.table.layout().expiredBefore().or(touches.table.layout()::expiredBefore))
                    .as("a refusal without expiry")
                    .isPresent();
            outcomes.add("refused");
            return Days.NONE;
        }
        story.add("  " + decision.verdict());
        outcomes.add(decision.verdict().action() + (touches.expired.isEmpty() ? "" : " without expired touches"));
        decision.toDo().ifPresent(this::write);
        check(request);
        return decision.toDo().map(RecipeWork::replaced).orElse(Days.NONE);
    }

    private StepFacts facts(Request request) {
        List<InputFacts> inputs = List.of(conversions.table.asInput(), touches.table.asInput());
        return new StepFacts("attribution", "", "", credit.asTarget(false), true, inputs, request);
    }

    private void write(RecipeWork work) {
        List<Row> kept = work.rebuild() ? List.of() : Row.on(Days.ALL.minus(work.replaced()), credit.rows());
        List<Row> rows = MoreLists.concat(kept, compute(work));
        String state = credit.newName();
        credit.folder.put(
                state,
                new RecipeState(
                        work.index(),
                        List.of(),
                        List.of(),
                        Map.of(),
                        "",
                        Optional.empty(),
                        Optional.empty(),
                        work.touches()));
        credit.seal(
                credit.stage(rows, TableLayout.NONE),
                TableLayout.NONE,
                work.next(),
                state,
                "",
                Optional.of(work.replaced()));
    }

    private List<Row> compute(RecipeWork work) {
        Days read = work.segments().recent();
        TouchState state = work.touches().orElseThrow();
        Days open = work.horizon().missing().union(Days.from(work.horizon().openFrom()));
        return Row.on(
                work.replaced(),
                evaluate(
                        conversions.read(work.index(), read),
                        touches.read(state.index(), state.lookback().touchesBefore(read)),
                        open::contains));
    }

    /** A row for each period, with its conversions, and a sum that every pair of a conversion and a touch goes into. */
    private List<Row> evaluate(List<Row> converted, List<Row> touched, IntPredicate isOpen) {
        List<Row> result = new ArrayList<>();
        converted.stream().collect(Collectors.groupingBy(periods::of)).forEach((period, own) -> {
            long pairs = own.stream()
                    .flatMapToLong(conversion -> touched.stream()
                            .filter(touch -> touch.user() == conversion.user()
                                    && touch.second() <= conversion.second()
                                    && touch.second() >= conversion.second() - within.toSeconds())
                            .mapToLong(touch -> touch.x() * conversion.x()))
                    .sum();
            boolean complete = IntStream.rangeClosed(
                            dayOf(periods.startOf(period)), dayOf(periods.startOf(period + 1) - 1))
                    .noneMatch(isOpen);
            result.add(periods.row(period, 0, 0, pairs, own.size(), complete));
        });
        return result;
    }

    private void check(Request request) {
        Checkpoint made = credit.properties().checkpoint().orElseThrow();
        Days settled = Days.ALL.minus(made.result().orElseThrow().pending());
        List<Row> all = conversions.everSeen();
        int first = all.stream().mapToInt(Row::day).min().orElse(today);
        int last = all.stream().mapToInt(Row::day).max().orElse(today);
        Days open = conversions.open().union(Days.from(Math.min(today, last + 1)));
        Days awaited = touches.open();
        IntPredicate waitsForTouches = day ->
                day >= first && awaited.overlaps(Days.between(dayOf(periods.midnight(day) - within.toSeconds()), day));
        List<Row> rebuilt = evaluate(all, touches.everSeen(), waitsForTouches.or(open::contains));
        assertThat(Row.sorted(Row.on(settled, credit.rows()))).isEqualTo(Row.sorted(Row.on(settled, rebuilt)));
        assertThat(rebuilt).allMatch(row -> row.complete() || made.unfinished().contains(row.day()));
        if (request.backfill().isPresent()) {
            return;
        }
        assertThat(settled).isEqualTo(Days.ALL);
        StepFacts again = facts(new Request("", today, false, Optional.empty(), Optional.empty()));
        assertThat(Answers.<RecipeObserver, RecipeWork>decideWithoutSpark(
                        answers -> RecipePlanner.decide(again, credit.state(RecipeState.class), answers)))
                .as("a second run")
                .containsInstanceOf(Decision.Keep.class);
        Answers.<RecipeObserver, RecipeWork>settle(
                        answers -> RecipePlanner.audit(again, credit.state(RecipeState.class), answers), this)
                .toDo()
                .ifPresent(work -> assertThat(Row.sorted(compute(work)))
                        .as("its verification")
                        .isEqualTo(Row.sorted(Row.on(work.replaced(), credit.rows()))));
    }

    /** Often in a day's first or last second. */
    private Row row(int day) {
        long start = periods.midnight(day);
        long second = List.of(start, periods.midnight(day + 1) - 1, start + random.nextInt(80_000))
                .get(random.nextInt(3));
        return new Row(day, second, random.nextInt(2), 0, 1 + random.nextInt(1000), 0, false);
    }

    private int dayOf(long second) {
        return Days.number(LocalDate.ofInstant(Instant.ofEpochSecond(second), zone));
    }

    @Override
    public Binding binding() {
        return binding;
    }

    @Override
    public DayIndex fileDays(DayIndex known) {
        return conversions.index();
    }

    @Override
    public DayIndex touchDays(DayIndex known) {
        return touches.index();
    }

    @Override
    public Optional<ChangeLog> log(String input, Pin since) {
        return (input.equals(conversions.table.name) ? conversions : touches).table.log(since);
    }

    @Override
    public Optional<String> foreignWrites() {
        return credit.foreignWrites();
    }

    @Override
    public Set<String> intactSegments() {
        return Set.of();
    }

    @Override
    public List<FoundValue> pivotValues(RecipeWork work) {
        throw new AssertionError("An attribution discovers no columns");
    }

    @Override
    public boolean groupStartsMoved(RecipeWork work) {
        throw new AssertionError("An attribution follows no groups");
    }

    @Override
    public boolean isLarge(DayIndex index, Days days) {
        throw new AssertionError("An attribution stores no states");
    }
}
