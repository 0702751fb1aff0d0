package dev.varve.runtime.refresh;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Keeping;
import dev.varve.api.Measure;
import dev.varve.api.Varve;
import dev.varve.runtime.Engine;
import dev.varve.runtime.oracle.NaivePeople;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.vectorized.stage.Stages;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Recipes by person equal the oracle after each kind of change, on rows with shared devices, ties and ids that are none. */
class PeopleHistoriesTest extends EngineSandbox {
    private static final List<String> USERS = List.of("ann", "bob", "cem", "dee", "Ann", "Guest", "device:d3");

    private final List<NaivePeople.Hit> hits = new ArrayList<>();
    private final List<String> erased = new ArrayList<>(List.of("nobody"));
    private Keeping shared = Keeping.FIRST;

    static IntStream seeds() {
        return IntStream.range(1, 1 + Integer.getInteger("varve.seeds", 3));
    }

    @Test
    void everyRecipeEqualsTheOracleAfterANightOfLogins() {
        Random random = new Random(0);
        IntStream.rangeClosed(1, 6).forEach(day -> shard(random, day, 25));
        engine().run(job());
        shard(random, 7, 90);
        check(engine(), "a day of logins");
    }

    @Tag(LONG)
    @ParameterizedTest
    @MethodSource("seeds")
    void everyRecipeEqualsTheOracleAfterEveryKindOfChange(int seed) {
        Random random = new Random(seed);
        shared = seed % 2 == 0 ? Keeping.FIRST : Keeping.LAST;
        Engine engine = engine(Map.of(Stages.KERNEL_SETTING, String.valueOf(seed % 3 != 1)));
        IntStream.rangeClosed(1, 9).filter(day -> day != 3).forEach(day -> shard(random, day, 25));
        check(engine, "the build");

        shard(random, 10, 90);
        check(engine, "a day of logins");

        shard(random, 10, 0);
        shard(random, 3, 50);
        files(location("mart.sessions"), "partials-.*").forEach(this::delete);
        check(engine, "withdrawn links, a late shard and a lost index");

        erased.add("bob");
        hits.removeIf(hit -> "bob".equals(hit.user()));
        shared = shared == Keeping.FIRST ? Keeping.LAST : Keeping.FIRST;
        check(engine, "an erasure and another rule for shared devices");
    }

    /** Of a hundred rows, {@code logins} have a user. Few minutes are in use, so that many rows tie. */
    private void shard(Random random, int day, int logins) {
        hits.removeIf(hit -> hit.day() == day);
        StringBuilder text = new StringBuilder("ts,device,user\n");
        for (int i = 0; i < 14; i++) {
            String device = random.nextInt(10) == 0 ? null : "d" + random.nextInt(6 + 2 * day);
            String user = random.nextInt(100) < logins ? USERS.get(random.nextInt(USERS.size())) : null;
            int minute = 20 * random.nextInt(3);
            hits.add(new NaivePeople.Hit(day, minute, device, user));
            text.append(String.format(
                    Locale.ROOT,
                    "2026-03-%02dT00:%02d:00Z,%s,%s\n",
                    day,
                    minute,
                    Objects.toString(device, ""),
                    Objects.toString(user, "")));
        }
        write(String.format(Locale.ROOT, "shards/events_202603%02d.csv", day), text.toString());
    }

    private Job job() {
        String events = "app.events";
        String people = "app.people";
        Measure persons = Varve.countDistinct("person");
        write("requests.csv", "user\n" + String.join("\n", erased) + "\n");
        return job(
                        events,
                        Varve.migrate("shards/events_{yyyyMMdd}.csv")
                                .eventTime("ts")
                                .erase(Varve.erase("requests.csv").key("user")))
                .table(
                        people,
                        Varve.identities(events).device("device").user("user").shared(shared))
                .table("mart.rows", Varve.select(events).identities(people))
                .table(
                        "mart.retention",
                        Varve.retention(events).identities(people).entity("person"))
                .table(
                        "mart.lifecycle",
                        Varve.lifecycle(events).identities(people).entity("person"))
                .table(
                        "mart.sessions",
                        Varve.sessions(events).identities(people).entity("person"))
                .table(
                        "mart.cohort",
                        Varve.cohort(events)
                                .identities(people)
                                .entity("person")
                                .measure("n", Varve.countDistinct("device"))
                                .trait("devices", Varve.value("n")))
                .table(
                        "mart.daily",
                        Varve.aggregate(events)
                                .identities(people)
                                .per(Grain.DAY)
                                .measure("people", persons))
                .table(
                        "mart.known",
                        Varve.aggregate(events)
                                .identities(people)
                                .per(Grain.DAY)
                                .measure("people", persons)
                                .measure("known", persons.where("person not like 'device:%'")))
                .table(
                        "mart.active",
                        Varve.trailing(events)
                                .identities(people)
                                .measure("today", persons.over(Varve.days(1)))
                                .measure("lately", persons.over(Varve.days(3)))
                                .measure(
                                        "inside",
                                        persons.where("user is not null").over(Varve.days(3)))
                                .measure(
                                        "devices", Varve.countDistinct("device").over(Varve.days(3)))
                                .measure("n", Varve.count("*").over(Varve.days(1))));
    }

    private void check(Engine engine, String change) {
        engine.run(job());
        NaivePeople naive = new NaivePeople(hits, shared == Keeping.LAST);
        Map<String, List<String>> expected = Map.of(
                "device, person, day(linked), minute(linked), users FROM app.people", naive.links(),
                "day(ts), minute(ts), person FROM mart.rows", naive.rows(),
                "day(cohort), day(period), size, retained FROM mart.retention", naive.retention(),
                "day(period), active, new FROM mart.lifecycle", naive.lifecycle(),
                "person, day(started), minute(started), events FROM mart.sessions", naive.sessions(30),
                "devices, size FROM mart.cohort", naive.byDevices(),
                "day(period), people FROM mart.daily", naive.daily(false),
                "day(period), people, known FROM mart.known", naive.daily(true),
                "day(period), today, lately, inside, devices, n FROM mart.active", naive.trailing());
        expected.forEach((sql, rows) -> assertThat(query("SELECT " + sql))
                .as("%s, after %s", sql, change)
                .containsExactlyInAnyOrderElementsOf(rows));
    }
}
