package dev.varve.runtime.refresh;

import static dev.varve.api.Varve.sql;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.Engine;
import dev.varve.runtime.oracle.Event;
import dev.varve.runtime.oracle.Scenario;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.time.Clock;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random histories of a source under random recipes: after every step, the refreshed table equals the naive oracle.
 * {@code -Dvarve.histories=N -Dvarve.firstHistory=M} runs other histories, of ten steps each.
 */
class RefreshModelTest extends EngineSandbox {
    private static final int STEPS = 10;
    private static final String SOURCE = "app.events";
    private static final String RESULT = "mart.result";
    private static final LocalDate FIRST = LocalDate.of(2025, 10, 20);

    private final Map<Long, List<Event>> versions = new TreeMap<>();
    private final List<String> story = new ArrayList<>();
    private Random random;
    private Scenario scenario;
    private List<Event> events = List.of();
    private int days;
    private int nextId;

    static IntStream histories() {
        int first = Integer.getInteger("varve.firstHistory", 0);
        return IntStream.range(first, first + Integer.getInteger("varve.histories", 2));
    }

    @ParameterizedTest
    @MethodSource("histories")
    void refreshEqualsTheOracle(int seed) {
        random = new Random(seed * 104_729L + 1);
        Grain grain =
                Event.pick(random, Grain.DAY, Grain.DAY, Grain.DAY, Grain.WEEK, Grain.WEEK, Grain.MONTH, Grain.HOUR);
        days = grain == Grain.HOUR ? 7 : 40;
        String kind = List.of(
                        "trailing",
                        "retention",
                        "pivot",
                        "select",
                        "trailing",
                        "cohort",
                        "retention",
                        "aggregate",
                        "trailing")
                .get(seed % 9);
        // The recipe reads the source itself, or a table that a select or a query makes of it.
        String through =
                List.of(SOURCE, "app.selected", SOURCE, SOURCE, "app.queried").get(seed % 5);
        scenario = new Scenario(random, kind, through, "dim.regions", grain);
        Job job = through.equals(SOURCE)
                ? scenario.job().table(RESULT, scenario.recipe())
                : scenario.job()
                        .table(RESULT, scenario.recipe())
                        .table(
                                through,
                                through.equals("app.selected")
                                        ? Varve.select(SOURCE).time("day")
                                        : Varve.sql("SELECT * FROM app.events"));
        sql("CREATE TABLE <dim.regions> USING delta AS " + Scenario.REGIONS);
        sql("CREATE TABLE <app.events> (" + Event.COLUMNS + ") USING delta "
                + Event.pick(random, "", "PARTITIONED BY (day)", "PARTITIONED BY (day)", "PARTITIONED BY (name)")
                + " TBLPROPERTIES (delta.enableDeletionVectors = " + random.nextBoolean() + ")");
        append(fresh(40, 0, days));

        LocalDate asOf = LocalDate.MIN;
        for (int step = 0; step <= STEPS; step++) {
            do {
                story.add(step == 0 ? "build" : change());
                versions.put(engine().table(SOURCE).version(), events);
            } while (step > 0 && random.nextInt(5) == 0);
            Clock clock = Clock.fixed(FIRST.plusDays(days).atTime(3, 0).toInstant(ZoneOffset.UTC), ZoneOffset.UTC);
            Engine engine = engine().clock(clock);
            LocalDate today = scenario.today(clock);
            if (random.nextInt(10) == 0) {
                LocalDate start = FIRST.plusDays(random.nextInt(days));
                story.add("backfill from " + start + ": "
                        + engine.run(job, Varve.options().backfill(start, start.plusDays(3)))
                                .table(RESULT)
                                .reason());
                // A derived table that is itself only backfilled may end before its source does.
                asOf = through.equals("app.selected")
                        ? engine.table(RESULT).asOf().orElse(asOf)
                        : scenario.latestDay(events, today);
            }
            Optional<LocalDate> asked =
                    Optional.of(today.plusDays(random.nextInt(-6, 3))).filter(day -> random.nextInt(4) == 0);
            TableReport report = engine.run(
                            job, asked.map(Varve.options()::asOf).orElse(Varve.options()))
                    .table(RESULT);
            asOf = asked.isEmpty()
                    ? scenario.latestDay(events, today)
                    : asked.get().isAfter(asOf) ? asked.get() : asOf;
            story.add("-> " + report.action() + " " + report.replaced() + ": " + report.reason());
            scenario.check(read(RESULT), events, asOf, today, "history " + seed + ":\n" + String.join("\n", story));
        }
        System.out.println("history " + seed + ": "
                + story.stream()
                        .filter(line -> line.startsWith("->"))
                        .skip(1)
                        .collect(Collectors.groupingBy(
                                line -> line.replaceAll("-> (\\w+).*", "$1"), TreeMap::new, Collectors.counting())));
    }

    private String change() {
        Event some = events.isEmpty() ? fresh(1, 0, days).get(0) : events.get(random.nextInt(events.size()));
        LocalDate day = Objects.requireNonNullElse(some.day(), FIRST);
        switch (random.nextInt(14)) {
            case 0, 1, 2 -> {
                append(fresh(4, days, 1));
                days++;
                return "a new day";
            }
            case 3, 4 -> {
                append(fresh(2, -3, days));
                return "late rows";
            }
            case 5 -> {
                sql("DELETE FROM <app.events> WHERE id = " + some.id());
                events =
                        events.stream().filter(event -> event.id() != some.id()).toList();
                return "delete " + some;
            }
            case 6 -> {
                sql("UPDATE <app.events> SET country = 'FR', amount = 33 WHERE id = " + some.id());
                events = events.stream()
                        .map(event -> event.id() == some.id() ? event.with("FR", 33L) : event)
                        .toList();
                return "update " + some;
            }
            case 7 -> {
                List<Event> merged = List.of(
                        Event.random(random, some.id(), FIRST, days),
                        fresh(1, 0, days).get(0));
                String incoming = TestSpark.view(Event.dataset(merged));
                sql("MERGE INTO <app.events> t USING " + incoming
                        + " s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *");
                events = Stream.concat(events.stream().filter(event -> event.id() != some.id()), merged.stream())
                        .toList();
                return "merge " + merged;
            }
            case 8 -> {
                LocalDate emptied = random.nextBoolean()
                        ? day
                        : events.stream()
                                .map(Event::day)
                                .filter(Objects::nonNull)
                                .min(Comparator.naturalOrder())
                                .orElse(day);
                sql("DELETE FROM <app.events> WHERE day = DATE'" + emptied + "'");
                events = events.stream()
                        .filter(event -> !emptied.equals(event.day()))
                        .toList();
                return "empty " + emptied;
            }
            case 9 -> {
                sql("OPTIMIZE <app.events>");
                return "compact";
            }
            case 10 -> {
                long version = List.copyOf(versions.keySet()).get(random.nextInt(versions.size()));
                sql("RESTORE TABLE <app.events> TO VERSION AS OF " + version);
                events = versions.get(version);
                return "restore to " + version;
            }
            case 11 -> {
                String lost = Event.pick(random, "partials-.*", "state-.*");
                files(location(RESULT), lost).forEach(this::delete);
                return "lose " + lost;
            }
            case 12 -> {
                String region = "region " + story.size();
                sql("UPDATE <dim.regions> SET region = '" + region + "' WHERE code = 'NO'");
                scenario.moveCountry("NO", region);
                return "a lookup changes";
            }
            default -> {
                days += random.nextInt(1, 5);
                return "days pass";
            }
        }
    }

    private List<Event> fresh(int count, int fromDay, int span) {
        return Stream.generate(() -> Event.random(random, nextId++, FIRST.plusDays(fromDay), span))
                .limit(count)
                .toList();
    }

    private void append(List<Event> added) {
        Event.dataset(added)
                .write()
                .format("delta")
                .mode("append")
                .save(location(SOURCE).toString());
        events = Stream.concat(events.stream(), added.stream()).toList();
    }
}
