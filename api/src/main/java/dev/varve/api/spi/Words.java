package dev.varve.api.spi;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** How Varve spells things for people. */
public final class Words {
    private static final int LISTED = 5;

    private Words() {}

    /** A constant as a job file spells it: {@code COUNT_DISTINCT} is {@code countDistinct}. */
    public static String of(Enum<?> constant) {
        return Pattern.compile("_(.)")
                .matcher(constant.name().toLowerCase(Locale.ROOT))
                .replaceAll(match -> match.group(1).toUpperCase(Locale.ROOT));
    }

    public static String count(long number, String noun) {
        return String.format(Locale.ROOT, "%,d %s%s", number, noun, number == 1 ? "" : "s");
    }

    public static String bytes(long bytes) {
        if (bytes < 1000) {
            return bytes + " B";
        }
        int power = (int) Math.log10((double) bytes) / 3;
        return String.format(Locale.ROOT, "%.1f %cB", bytes / Math.pow(1000, power), "kMGTPE".charAt(power - 1));
    }

    /** The first few items, and how many more there are. */
    public static String some(Collection<?> items) {
        return some(items, LISTED);
    }

    public static String some(Collection<?> items, int most) {
        String first = items.stream().limit(most).map(String::valueOf).collect(Collectors.joining(", "));
        return items.size() <= most ? first : first + " and " + (items.size() - most) + " more";
    }

    /** A value from users' data, in quotes and cut to a length that suits a message. */
    public static String quote(String value) {
        return '"' + (value.length() > 80 ? value.substring(0, 80) + "..." : value) + '"';
    }

    /** Suggests the candidate that {@code word} is a likely slip for, or else lists the candidates. */
    public static String suggest(String word, Collection<String> candidates) {
        return didYouMean(word, candidates)
                .orElseGet(() -> candidates.isEmpty()
                        ? "nothing is known here"
                        : "known here: " + candidates.stream().limit(30).collect(Collectors.joining(", ")));
    }

    public static Optional<String> didYouMean(String word, Collection<String> candidates) {
        return candidates.stream()
                .filter(candidate -> distance(word, candidate) <= Math.max(2, word.length() / 3))
                .min(Comparator.comparingInt(candidate -> distance(word, candidate)))
                .map(near -> "did you mean \"" + near + "\"?");
    }

    private static int distance(String one, String other) {
        int[] costs = IntStream.rangeClosed(0, other.length()).toArray();
        for (int i = 0; i < one.length(); i++) {
            int diagonal = costs[0]++;
            for (int j = 0; j < other.length(); j++) {
                int replacing = diagonal + (one.regionMatches(true, i, other, j, 1) ? 0 : 1);
                diagonal = costs[j + 1];
                costs[j + 1] = Math.min(replacing, Math.min(diagonal, costs[j]) + 1);
            }
        }
        return costs[other.length()];
    }

    /** A span of time in its largest whole unit, as in "30 minutes". */
    public static String span(Duration span) {
        return Stream.of(ChronoUnit.DAYS, ChronoUnit.HOURS, ChronoUnit.MINUTES, ChronoUnit.SECONDS)
                .filter(unit -> span.truncatedTo(unit).equals(span))
                .findFirst()
                .map(unit -> count(
                        span.dividedBy(unit.getDuration()),
                        unit.name().toLowerCase(Locale.ROOT).replaceFirst("s$", "")))
                .orElseGet(span::toString);
    }
}
