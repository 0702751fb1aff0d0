package dev.varve.runtime.oracle;

import static dev.varve.runtime.oracle.Scenario.measure;
import static dev.varve.runtime.oracle.Scenario.row;

import dev.varve.api.Grain;
import dev.varve.api.Measure;
import dev.varve.api.Missing;
import dev.varve.api.TrailingRecipe;
import dev.varve.api.Varve;
import dev.varve.api.Window;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Random trailing windows, each with its oracle. */
final class NaiveSeries {
    private NaiveSeries() {}

    /** A measure over a window. A length of 0 is to date, or all time if there is no unit. */
    private record Slide(
            NaiveMeasure measure,
            int length,
            Grain unit,
            boolean mean,
            List<Double> weights,
            Missing missing,
            int offset) {
        static Slide random(Scenario scenario) {
            Random random = scenario.random;
            Grain grain = scenario.time.grain();
            boolean mean = random.nextInt(3) == 0;
            boolean weighted = mean && random.nextBoolean();
            int length = weighted ? 3 : Event.pick(random, 0, 0, 1, 2, 7, 7, 70);
            Grain unit = grain == Grain.WEEK || random.nextInt(3) == 0
                    ? null
                    : NaiveTime.GRAINS.get(random.nextInt(Math.max(1, NaiveTime.GRAINS.indexOf(grain)), 6));
            return new Slide(
                    NaiveMeasure.random(scenario, mean),
                    length,
                    length == 0 ? unit : null,
                    mean,
                    weighted ? List.of(1.0, 0.5, 0.25) : null,
                    mean ? Event.pick(random, null, Missing.ZERO, Missing.SKIP, Missing.CURRENT) : null,
                    Event.pick(random, 0, 0, 0, 1, 3));
        }

        boolean isAllTime() {
            return length == 0 && unit == null;
        }

        Measure dsl(Grain grain) {
            List<IntFunction<Window>> units =
                    List.of(Varve::hours, Varve::days, Varve::weeks, Varve::months, Varve::quarters, Varve::years);
            Window window = isAllTime()
                    ? Varve.allTime()
                    : length == 0
                            ? Varve.toDate(unit)
                            : units.get(NaiveTime.GRAINS.indexOf(grain)).apply(length);
            Measure sliding = weights != null
                    ? measure.dsl()
                            .weights(weights.stream()
                                    .mapToDouble(Double::doubleValue)
                                    .toArray())
                    : mean ? measure.dsl().meanOver(window) : measure.dsl().over(window);
            sliding = offset == 0
                    ? sliding
                    : sliding.offset(units.get(NaiveTime.GRAINS.indexOf(unit == null ? grain : unit))
                            .apply(offset));
            return missing == null ? sliding : sliding.missing(missing);
        }

        /** Newest first. */
        List<ZonedDateTime> window(NaiveTime time, ZonedDateTime own, ZonedDateTime first) {
            ZonedDateTime period = unit == null ? time.plus(own, -offset) : time.sameIn(own, unit, -offset);
            ZonedDateTime start =
                    isAllTime() ? first : length == 0 ? time.start(period, unit) : time.plus(period, 1 - length);
            return Stream.iterate(period, at -> !at.isBefore(start), at -> time.plus(at, -1))
                    .toList();
        }

        Object mean(List<ZonedDateTime> window, Map<ZonedDateTime, List<Event>> rows, ZonedDateTime first) {
            Missing rule = missing != null ? missing : measure.startsAtZero() ? Missing.ZERO : Missing.SKIP;
            double sum = 0;
            double weight = 0;
            for (int i = 0; i < window.size(); i++) {
                List<Event> own = Term.where(measure.condition(), rows.getOrDefault(window.get(i), List.of()));
                Object value = !own.isEmpty()
                        ? measure.over(own)
                        : rule == Missing.CURRENT
                                ? measure.over(rows.getOrDefault(window.get(0), List.of()))
                                : rule == Missing.ZERO && !window.get(i).isBefore(first) ? (Object) 0 : null;
                if (value != null) {
                    sum += ((Number) value).doubleValue() * (weights == null ? 1 : weights.get(i));
                    weight += weights == null ? 1 : weights.get(i);
                }
            }
            return weight == 0 ? null : sum / weight;
        }
    }

    static Scenario.Twin trailing(Scenario scenario, String source) {
        NaiveTime time = scenario.time;
        // An hourly window to the date of a year or a quarter would make the oracle slow.
        List<Slide> slides = Stream.generate(() -> Slide.random(scenario))
                .filter(slide -> time.grain() != Grain.HOUR
                        || slide.unit() == null
                        || (slide.unit().compareTo(Grain.WEEK) <= 0 && time.hasWholeHours()))
                .limit(scenario.random.nextInt(1, 5))
                .toList();
        boolean quiet = scenario.random.nextInt(4) > 0;
        TrailingRecipe recipe = scenario.grouped(Varve.trailing(source), true, List.of());
        for (int i = 0; i < slides.size(); i++) {
            recipe = recipe.measure("m" + i, slides.get(i).dsl(time.grain()));
        }
        return new Scenario.Twin(quiet ? recipe : recipe.withoutQuietRows(), true, input -> {
            List<List<Object>> rows = new ArrayList<>();
            input.rows().stream()
                    .collect(Collectors.groupingBy(
                            event -> Term.values(scenario.keys, event), Collectors.groupingBy(time::period)))
                    .forEach((key, byPeriod) -> {
                        ZonedDateTime first = input.source().stream()
                                .map(time::period)
                                .min(Comparator.naturalOrder())
                                .orElseThrow();
                        for (ZonedDateTime period : time.through(Collections.min(byPeriod.keySet()), input.asOf())) {
                            List<Object> values = new ArrayList<>();
                            boolean complete = time.isClosed(period, input.asOf(), input.today());
                            boolean empty = true;
                            for (Slide slide : slides) {
                                List<ZonedDateTime> window = slide.window(time, period, first);
                                List<Event> events = window.stream()
                                        .flatMap(at -> byPeriod.getOrDefault(at, List.of()).stream())
                                        .toList();
                                values.add(
                                        slide.mean()
                                                ? slide.mean(window, byPeriod, first)
                                                : slide.measure().over(events));
                                complete &= slide.isAllTime()
                                        || !window.get(window.size() - 1).isBefore(first);
                                empty &= Term.where(slide.measure().condition(), events)
                                        .isEmpty();
                            }
                            if (quiet || !empty) {
                                rows.add(row(List.of(time.shown(period)), key, values, List.of(complete)));
                            }
                        }
                    });
            return rows;
        });
    }
}
