package dev.varve.runtime.oracle;

import static dev.varve.runtime.oracle.Scenario.measure;
import static dev.varve.runtime.oracle.Scenario.row;

import com.google.common.collect.Sets;
import dev.varve.api.FunnelCounting;
import dev.varve.api.FunnelRecipe;
import dev.varve.api.SessionsRecipe;
import dev.varve.api.Varve;
import java.time.Duration;
import java.time.LocalDate;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Random sessions, funnels and lifecycles, each with its oracle. */
final class NaiveSequences {
    private static final Term VIEWS =
            new Term("name = 'view'", event -> event.name().equals("view"));

    private NaiveSequences() {}

    private static Map<List<Object>, List<Event>> groups(List<Event> rows, Term entity, List<Term> keys) {
        return rows.stream()
                .filter(event -> entity.of(event) != null && event.ts() != null)
                .sorted(Comparator.comparing(Event::ts))
                .collect(Collectors.groupingBy(event -> row(List.of(entity.of(event)), Term.values(keys, event))));
    }

    private static double seconds(Event from, Event to) {
        return Duration.between(from.ts(), to.ts()).toMillis() / 1000.0;
    }

    static Scenario.Twin sessions(Scenario scenario, String source) {
        NaiveTime time = scenario.time;
        Term entity = Event.pick(scenario.random, Term.WHO, Term.ACCOUNT, Term.NAME, Term.TENS);
        Duration gap = Duration.ofMinutes(Event.pick(scenario.random, 45, 180, 720, 720));
        List<NaiveMeasure> measures = NaiveMeasure.some(scenario, 0);
        SessionsRecipe recipe = scenario.shared(Varve.sessions(source), measures)
                .entity(entity.sql())
                .gap(gap);
        for (int i = 0; i < scenario.keys.size(); i++) {
            recipe = recipe.byExpression("key" + i, scenario.keys.get(i).sql());
        }
        Function<Event, LocalDate> dayOf = event -> time.of(event).orElseThrow().toLocalDate();
        return new Scenario.Twin(recipe, true, input -> {
            List<List<Object>> rows = new ArrayList<>();
            groups(input.rows(), entity, scenario.keys).forEach((group, events) -> {
                List<List<Event>> runs = new ArrayList<>();
                for (int i = 0; i < events.size(); i++) {
                    if (i == 0
                            || events.get(i).ts().isAfter(events.get(i - 1).ts().plus(gap))) {
                        runs.add(new ArrayList<>());
                    }
                    runs.get(runs.size() - 1).add(events.get(i));
                }
                for (List<Event> run : runs) {
                    // A run's first two days are one session, and each further day is another.
                    List<LocalDate> days = run.stream().map(dayOf).distinct().toList();
                    for (List<Event> session : run.stream()
                            .collect(Collectors.groupingBy(event -> Math.max(1, days.indexOf(dayOf.apply(event)))))
                            .values()) {
                        Event first = session.get(0);
                        Event last = session.get(session.size() - 1);
                        rows.add(row(
                                List.of(dayOf.apply(first)),
                                group,
                                List.of(
                                        time.term().of(first),
                                        time.term().of(last),
                                        seconds(first, last),
                                        session.size(),
                                        input.isClosed(
                                                time.of(last).orElseThrow().plus(gap))),
                                measure(measures, session)));
                    }
                }
            });
            return rows;
        });
    }

    private record Funnel(List<Term> steps, Duration within, Optional<Term> exclude, List<Term> keys, List<Term> same) {
        List<Integer> met(Event event) {
            return IntStream.range(0, steps.size())
                    .filter(step -> Objects.equals(steps.get(step).of(event), true))
                    .boxed()
                    .toList();
        }

        Comparator<Event> order() {
            Comparator<Event> order = Comparator.comparing(Event::ts)
                    .thenComparing(event -> met(event).isEmpty())
                    .thenComparing(
                            event -> met(event).stream()
                                    .mapToInt(Integer::intValue)
                                    .toArray(),
                            Arrays::compare);
            for (Term key : Stream.concat(keys.stream(), same.stream()).toList()) {
                order = order.thenComparing(key::of, Term.ORDER);
            }
            return order;
        }

        List<Event> attempt(List<Event> rows, int start) {
            List<Event> taken = new ArrayList<>(List.of(rows.get(start)));
            for (Event next : rows.subList(start + 1, rows.size())) {
                if (!Term.values(same, next).equals(Term.values(same, taken.get(0)))) {
                    continue;
                }
                if (next.ts().isAfter(taken.get(0).ts().plus(within))
                        || (met(next).isEmpty()
                                && exclude.filter(term -> Objects.equals(term.of(next), true))
                                        .isPresent())) {
                    break;
                }
                if (met(next).contains(taken.size())) {
                    taken.add(next);
                }
            }
            return taken;
        }
    }

    static Scenario.Twin funnel(Scenario scenario, String source) {
        Random random = scenario.random;
        NaiveTime time = scenario.time;
        Term entity = Event.pick(random, Term.WHO, Term.ACCOUNT, Term.COUNTRY, Term.TENS);
        boolean periodic = random.nextInt(5) > 0;
        FunnelCounting counting = Event.pick(random, FunnelCounting.values());
        Funnel funnel = new Funnel(
                Stream.generate(() -> Event.pick(random, VIEWS, VIEWS, Term.ACTS, Term.BIG, Term.BUYS))
                        .limit(random.nextInt(2, 6))
                        .toList(),
                Duration.ofMinutes(Event.pick(random, 90, 1440, 2880)),
                Optional.of(Term.ABROAD).filter(term -> random.nextBoolean()),
                scenario.keys,
                random.nextInt(3) > 0 ? List.of() : List.of(Term.BIG));
        FunnelRecipe recipe = scenario.grouped(Varve.funnel(source), periodic, List.of())
                .entity(entity.sql())
                .within(funnel.within)
                .counting(counting);
        for (int i = 0; i < funnel.steps.size(); i++) {
            recipe = recipe.step("step " + i, funnel.steps.get(i).sql());
        }
        recipe =
                funnel.exclude.isPresent() ? recipe.exclude(funnel.exclude.get().sql()) : recipe;
        recipe = funnel.same.isEmpty() ? recipe : recipe.sameExpression("big", Term.BIG.sql());
        Function<List<Event>, List<Object>> cellOf = attempt -> row(
                periodic ? List.of(time.shown(time.period(attempt.get(0)))) : List.of(),
                Term.values(scenario.keys, attempt.get(0)));
        return new Scenario.Twin(recipe, periodic, input -> {
            List<List<Event>> counted = new ArrayList<>();
            groups(input.rows(), entity, List.of()).values().forEach(events -> {
                List<Event> rows = events.stream().sorted(funnel.order()).toList();
                List<List<Event>> attempts = IntStream.range(0, rows.size())
                        .filter(i -> funnel.met(rows.get(i)).contains(0))
                        .mapToObj(i -> funnel.attempt(rows, i))
                        .toList();
                counted.addAll(
                        counting == FunnelCounting.ATTEMPTS
                                ? attempts
                                : attempts.stream()
                                        .collect(Collectors.toMap(
                                                cellOf,
                                                attempt -> attempt,
                                                (earlier, later) -> later.size() > earlier.size() ? later : earlier))
                                        .values());
            });
            List<List<Object>> rows = new ArrayList<>();
            counted.stream().collect(Collectors.groupingBy(cellOf)).forEach((cell, attempts) -> IntStream.range(
                            0, funnel.steps.size())
                    .forEach(step -> {
                        long reached = attempts.stream()
                                .filter(attempt -> attempt.size() > step)
                                .count();
                        long before = attempts.stream()
                                .filter(attempt -> attempt.size() >= step)
                                .count();
                        double[] took = attempts.stream()
                                .filter(attempt -> step > 0 && attempt.size() > step)
                                .mapToDouble(attempt -> seconds(attempt.get(step - 1), attempt.get(step)))
                                .sorted()
                                .toArray();
                        rows.add(row(
                                cell,
                                Arrays.asList(
                                        step + 1,
                                        "step " + step,
                                        reached,
                                        (double) reached / attempts.size(),
                                        before == 0 ? null : (double) reached / before,
                                        took.length == 0
                                                ? null
                                                : DoubleStream.of(took).sum() / took.length,
                                        took.length == 0
                                                ? null
                                                : (took[(took.length - 1) / 2] + took[took.length / 2]) / 2),
                                periodic
                                        ? List.of(input.isClosed(time.plus(
                                                        time.period(
                                                                attempts.get(0).get(0)),
                                                        1)
                                                .minusNanos(1000)
                                                .plus(funnel.within)))
                                        : List.of()));
                    }));
            return rows;
        });
    }

    static Scenario.Twin lifecycle(Scenario scenario, String source) {
        NaiveTime time = scenario.time;
        Term entity = Event.pick(scenario.random, Term.WHO, Term.ACCOUNT, Term.TENS);
        return new Scenario.Twin(
                scenario.grouped(Varve.lifecycle(source), true, List.of()).entity(entity.sql()), true, input -> {
                    List<List<Object>> rows = new ArrayList<>();
                    input.rows().stream()
                            .filter(event -> entity.of(event) != null)
                            .collect(Collectors.groupingBy(
                                    event -> Term.values(scenario.keys, event),
                                    Collectors.groupingBy(
                                            time::period, Collectors.mapping(entity::of, Collectors.toSet()))))
                            .forEach((key, byPeriod) -> {
                                Set<Object> ever = new HashSet<>();
                                Set<Object> before = Set.of();
                                for (ZonedDateTime period :
                                        time.through(Collections.min(byPeriod.keySet()), input.asOf())) {
                                    Set<Object> active = byPeriod.getOrDefault(period, Set.of());
                                    int fresh = Sets.difference(active, ever).size();
                                    int retained =
                                            Sets.intersection(active, before).size();
                                    rows.add(row(
                                            List.of(time.shown(period)),
                                            key,
                                            List.of(
                                                    active.size(),
                                                    fresh,
                                                    retained,
                                                    active.size() - fresh - retained,
                                                    before.size() - retained,
                                                    time.isClosed(period, input.asOf(), input.today()))));
                                    ever.addAll(active);
                                    before = active;
                                }
                            });
                    return rows;
                });
    }
}
