package dev.varve.runtime.oracle;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Who is who, and what some recipes give by person, from a plain list of rows. Results are lines of text, in no order. */
public final class NaivePeople {
    /** A row at a minute of a day in March. */
    public record Hit(int day, int minute, @Nullable String device, @Nullable String user) {
        int instant() {
            return day * 1440 + minute;
        }
    }

    private static final Set<String> NOBODY = Set.of("", "null", "undefined", "none", "unknown", "anonymous", "guest");

    private final List<Hit> hits;
    private final boolean lastWins;
    private final int firstDay;
    private final int lastDay;
    private final Map<String, List<Hit>> byPerson = new TreeMap<>();

    public NaivePeople(List<Hit> hits, boolean lastWins) {
        this.hits = hits;
        this.lastWins = lastWins;
        this.firstDay = hits.stream().mapToInt(Hit::day).min().orElseThrow();
        this.lastDay = hits.stream().mapToInt(Hit::day).max().orElseThrow();
        for (Hit hit :
                hits.stream().sorted(Comparator.comparingInt(Hit::instant)).toList()) {
            personOf(hit).ifPresent(person -> byPerson.computeIfAbsent(person, unused -> new ArrayList<>())
                    .add(hit));
        }
    }

    private static Optional<String> userOf(Hit hit) {
        return Optional.ofNullable(hit.user).filter(user -> !NOBODY.contains(user.toLowerCase(Locale.ROOT)));
    }

    /** A device's rows that have a user, with the one that decides first. */
    private List<Hit> logins(String device) {
        return hits.stream()
                .filter(hit -> device.equals(hit.device) && userOf(hit).isPresent())
                .sorted(Comparator.<Hit>comparingInt(hit -> lastWins ? -hit.instant() : hit.instant())
                        .thenComparing(hit -> userOf(hit).orElseThrow()))
                .toList();
    }

    private Optional<String> personOf(Hit hit) {
        if (userOf(hit).isPresent() || hit.device == null) {
            return userOf(hit);
        }
        List<Hit> logins = logins(hit.device);
        return logins.isEmpty() ? Optional.of("device:" + hit.device) : userOf(logins.get(0));
    }

    /** Device, person, the day and minute of the link, users. */
    public List<String> links() {
        return hits.stream()
                .flatMap(hit -> Stream.ofNullable(hit.device))
                .distinct()
                .map(this::logins)
                .filter(logins -> !logins.isEmpty())
                .map(logins -> line(
                        logins.get(0).device,
                        logins.get(0).user,
                        logins.get(0).day,
                        logins.get(0).minute,
                        logins.stream().map(Hit::user).distinct().count()))
                .toList();
    }

    /** Day, minute, person. */
    public List<String> rows() {
        return hits.stream()
                .map(hit -> line(hit.day, hit.minute, personOf(hit).orElse(null)))
                .toList();
    }

    /** Day, people of the day, of three days, of three days who were logged in, devices of three days, rows of the day. */
    public List<String> trailing() {
        return days().mapToObj(day -> line(
                        day,
                        people(hit -> hit.day == day),
                        people(hit -> hit.day <= day && hit.day > day - 3),
                        people(hit -> hit.day <= day && hit.day > day - 3 && hit.user != null),
                        hits.stream()
                                .filter(hit -> hit.day <= day && hit.day > day - 3)
                                .flatMap(hit -> Stream.ofNullable(hit.device))
                                .distinct()
                                .count(),
                        hits.stream().filter(hit -> hit.day == day).count()))
                .toList();
    }

    /** Day, people, and those of them who are known by a user's id, for each day that has rows. */
    public List<String> daily(boolean withKnown) {
        return hits.stream()
                .map(Hit::day)
                .distinct()
                .map(day -> line(day, people(hit -> hit.day == day))
                        + (withKnown
                                ? " "
                                        + people(hit -> hit.day == day
                                                && !personOf(hit).orElseThrow().startsWith("device:"))
                                : ""))
                .toList();
    }

    /** Day, active, new. */
    public List<String> lifecycle() {
        int began =
                byPerson.values().stream().mapToInt(own -> own.get(0).day).min().orElseThrow();
        return days().filter(day -> day >= began)
                .mapToObj(day ->
                        line(day, people(hit -> hit.day == day), cohort(day).count()))
                .toList();
    }

    /** Cohort, day, size, retained. */
    public List<String> retention() {
        return days().filter(start -> cohort(start).count() > 0)
                .boxed()
                .flatMap(start -> IntStream.rangeClosed(start, lastDay)
                        .mapToObj(day -> line(
                                start,
                                day,
                                cohort(start).count(),
                                cohort(start)
                                        .filter(own -> own.stream().anyMatch(hit -> hit.day == day))
                                        .count())))
                .toList();
    }

    /** A number of devices, and how many people have so many. */
    public List<String> byDevices() {
        return byPerson.values().stream()
                .collect(Collectors.groupingBy(
                        own -> own.stream()
                                .flatMap(hit -> Stream.ofNullable(hit.device))
                                .distinct()
                                .count(),
                        Collectors.counting()))
                .entrySet()
                .stream()
                .map(size -> line(size.getKey(), size.getValue()))
                .toList();
    }

    /** Person, day, minute of the start, rows. No session may come near midnight. */
    public List<String> sessions(int gap) {
        List<String> lines = new ArrayList<>();
        byPerson.forEach((person, own) -> {
            for (int first = 0, next = 1; first < own.size(); next++) {
                if (next == own.size()
                        || own.get(next).instant() - own.get(next - 1).instant() > gap) {
                    lines.add(line(person, own.get(first).day, own.get(first).minute, next - first));
                    first = next;
                }
            }
        });
        return lines;
    }

    private IntStream days() {
        return IntStream.rangeClosed(firstDay, lastDay);
    }

    private Stream<List<Hit>> cohort(int day) {
        return byPerson.values().stream().filter(own -> own.get(0).day == day);
    }

    private long people(Predicate<Hit> counts) {
        return byPerson.values().stream()
                .filter(own -> own.stream().anyMatch(counts))
                .count();
    }

    private static String line(@Nullable Object... values) {
        return Stream.of(values).map(String::valueOf).collect(Collectors.joining(" "));
    }
}
