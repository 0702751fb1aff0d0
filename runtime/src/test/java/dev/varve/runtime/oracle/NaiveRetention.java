package dev.varve.runtime.oracle;

import static dev.varve.runtime.oracle.Scenario.measure;
import static dev.varve.runtime.oracle.Scenario.row;

import dev.varve.api.Ages;
import dev.varve.api.Counting;
import dev.varve.api.Entry;
import dev.varve.api.Grain;
import dev.varve.api.RetentionRecipe;
import dev.varve.api.Varve;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A random retention, with its oracle. */
record NaiveRetention(
        Scenario scenario,
        Term entity,
        Optional<Term> start,
        Optional<Term> returns,
        Entry entry,
        Counting counting,
        int maxAge,
        List<Integer> brackets,
        boolean rolling,
        List<NaiveMeasure> measures,
        List<NaiveMeasure> cumulative) {
    static Scenario.Twin random(Scenario scenario, String source) {
        Random random = scenario.random;
        NaiveRetention naive = new NaiveRetention(
                scenario,
                Event.pick(random, Term.WHO, Term.ACCOUNT, Term.WHO, Term.TENS),
                Term.condition(random),
                Term.condition(random),
                Event.pick(random, Entry.values()),
                Event.pick(random, Counting.values()),
                Event.pick(random, 3, 3, 70, Integer.MAX_VALUE),
                Event.pick(random, List.of(), List.of(), List.of(0, 1, 3), List.of(1, 2)),
                !scenario.time.column().equals("day")
                        && scenario.time.grain().compareTo(Grain.WEEK) <= 0
                        && random.nextBoolean(),
                random.nextBoolean() ? List.of() : NaiveMeasure.some(scenario, 1),
                random.nextInt(3) > 0 ? List.of() : NaiveMeasure.some(scenario, 1));
        return new Scenario.Twin(naive.recipe(source), true, naive::rows);
    }

    private RetentionRecipe recipe(String source) {
        RetentionRecipe recipe = scenario.grouped(Varve.retention(source), true, measures)
                .entity(entity.sql())
                .entry(entry)
                .counting(counting)
                .ages(rolling ? Ages.ROLLING : Ages.CALENDAR);
        for (int i = 0; i < cumulative.size(); i++) {
            recipe = recipe.measure("c" + i, cumulative.get(i).dsl().cumulative());
        }
        recipe = start.isPresent() ? recipe.start(start.get().sql()) : recipe;
        recipe = returns.isPresent() ? recipe.returns(returns.get().sql()) : recipe;
        recipe = brackets.isEmpty()
                ? recipe
                : recipe.brackets(brackets.stream().mapToInt(Integer::intValue).toArray());
        return maxAge == Integer.MAX_VALUE ? recipe : recipe.maxAge(maxAge);
    }

    private Duration length() {
        return scenario.time.grain() == Grain.HOUR
                ? Duration.ofHours(1)
                : Duration.ofDays(scenario.time.grain() == Grain.DAY ? 1 : 7);
    }

    private List<List<Object>> rows(Scenario.Input input) {
        NaiveTime time = scenario.time;
        Comparator<Event> earliest =
                Comparator.comparing(event -> time.of(event).orElseThrow().toInstant());
        for (Term key : scenario.keys) {
            earliest = earliest.thenComparing(key::of, Term.ORDER);
        }
        Map<Map.Entry<ZonedDateTime, List<Object>>, List<NavigableMap<Long, List<Event>>>> cohorts = new HashMap<>();
        for (List<Event> events : input.rows().stream()
                .filter(event -> entity.of(event) != null)
                .collect(Collectors.groupingBy(entity::of))
                .values()) {
            Map<ZonedDateTime, Event> starts = new LinkedHashMap<>();
            Term.where(start, events).stream()
                    .sorted(earliest)
                    .forEach(event -> starts.putIfAbsent(time.period(event), event));
            starts.values().stream()
                    .limit(entry == Entry.RECURRING ? starts.size() : 1)
                    .filter(first -> entry != Entry.FIRST_EVER
                            || events.stream()
                                    .noneMatch(event -> time.period(event).isBefore(time.period(first))))
                    .forEach(first -> cohorts.computeIfAbsent(
                                    Map.entry(time.period(first), Term.values(scenario.keys, first)),
                                    unused -> new ArrayList<>())
                            .add(byAge(first, events, input.asOf())));
        }
        List<List<Object>> rows = new ArrayList<>();
        cohorts.forEach((cohort, members) -> {
            List<ZonedDateTime> periods = time.through(cohort.getKey(), input.asOf());
            IntStream.range(0, periods.size())
                    .filter(age -> age <= maxAge && (brackets.isEmpty() || brackets.contains(age)))
                    .forEach(age -> {
                        long last = brackets.isEmpty()
                                ? age
                                : brackets.stream()
                                        .filter(next -> next > age)
                                        .findFirst()
                                        .map(next -> next - 1)
                                        .orElse(maxAge);
                        long retained = members.stream()
                                .filter(member -> !member.subMap(
                                                (long) age,
                                                true,
                                                counting == Counting.EXACT ? last : Long.MAX_VALUE,
                                                true)
                                        .isEmpty())
                                .count();
                        boolean complete = last != Integer.MAX_VALUE
                                && (rolling
                                        ? input.isClosed(time.plus(cohort.getKey(), 1)
                                                .minusNanos(1000)
                                                .plus(length().multipliedBy(last + 1)))
                                        : time.isClosed(
                                                time.plus(cohort.getKey(), (int) last), input.asOf(), input.today()));
                        rows.add(row(
                                List.of(time.shown(cohort.getKey())),
                                cohort.getValue(),
                                List.of(
                                        age,
                                        time.shown(periods.get(age)),
                                        members.size(),
                                        retained,
                                        (double) retained / members.size(),
                                        complete),
                                measure(measures, between(members, age, last)),
                                measure(cumulative, between(members, 0, last))));
                    });
        });
        return rows;
    }

    private NavigableMap<Long, List<Event>> byAge(Event first, List<Event> events, LocalDate asOf) {
        NaiveTime time = scenario.time;
        List<ZonedDateTime> periods = time.through(time.period(first), asOf);
        return Term.where(returns, events).stream()
                .collect(Collectors.groupingBy(
                        event -> !rolling
                                ? periods.indexOf(time.period(event))
                                : event.ts().isBefore(first.ts())
                                        ? -1L
                                        : Duration.between(first.ts(), event.ts())
                                                .dividedBy(length()),
                        TreeMap::new,
                        Collectors.toList()));
    }

    private static List<Event> between(List<NavigableMap<Long, List<Event>>> members, long from, long to) {
        return members.stream()
                .flatMap(member -> member.subMap(from, true, to, true).values().stream())
                .flatMap(List::stream)
                .toList();
    }
}
