package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.Varve;
import dev.varve.api.Window;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Extent;
import dev.varve.api.spi.Words;
import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the words that job files and flags share. */
public final class ValueWords {
    private static final Pattern LAST = Pattern.compile("(\\d{1,9}) *(hour|day|week|month|quarter|year)s?");
    private static final Pattern SPAN = Pattern.compile("(\\d{1,9}) *(second|minute|hour|day|week)s?");
    private static final Pattern TO_DATE = Pattern.compile("(day|week|month|quarter|year)[ -]to[ -]date");

    private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?) *(?:([kmgt])(i)?)?b?");

    private static final Pattern RANGE = Pattern.compile("(-?\\d{1,18}), *(-?\\d{1,18}), *(-?\\d{1,18})");

    private ValueWords() {}

    static <E extends Enum<?>> E constant(E[] constants, String text) {
        List<String> words = Stream.of(constants).map(Words::of).toList();
        return Stream.of(constants)
                .filter(constant -> Words.of(constant).equalsIgnoreCase(text.replace("-", "")))
                .findFirst()
                .orElseThrow(
                        () -> unknown(Words.quote(text) + " is none of " + Words.some(words, 10), text, words, ""));
    }

    private static VarveException unknown(String problem, String text, Collection<String> known, String fix) {
        return invalid(problem, Words.didYouMean(text, known).orElse(fix)).blaming(text);
    }

    static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException e) {
            throw unknown(
                    "there is no zone " + Words.quote(text),
                    text,
                    new TreeSet<>(ZoneId.getAvailableZoneIds()),
                    "give one such as Europe/Rome");
        }
    }

    static char mark(String text) {
        if (text.length() != 1) {
            throw invalid("the decimal mark cannot be " + Words.quote(text), "give \".\" or \",\"");
        }
        return text.charAt(0);
    }

    public static boolean isNone(String text) {
        return text.equalsIgnoreCase("none");
    }

    /** A partitioning in short: {@code ts}, {@code ts:month}, {@code id:0,100,10}, {@code ingestion:day} or {@code none}. */
    static Layout partition(Layout layout, String text) {
        if (isNone(text)) {
            return layout.unpartitioned();
        }
        int colon = text.lastIndexOf(':');
        String column = colon < 0 ? text : text.substring(0, colon);
        String how = colon < 0 ? "day" : text.substring(colon + 1).strip();
        Matcher range = RANGE.matcher(how);
        if (range.matches()) {
            return layout.partitionByRange(
                    column,
                    Long.parseLong(range.group(1)),
                    Long.parseLong(range.group(2)),
                    Long.parseLong(range.group(3)));
        }
        if (column.isEmpty() || !how.matches("\\p{Alpha}+")) {
            throw invalid(
                    Words.quote(text) + " is no partitioning",
                    "write it like ts:day, or id:0,100,10 for ranges of 10 from 0 to 100");
        }
        Grain per = constant(Grain.values(), how);
        return column.equals("ingestion") ? layout.partitionByIngestion(per) : layout.partition(column, per);
    }

    /** A number of bytes, such as {@code 500}, {@code 20MB} or {@code 1.5 GiB}. */
    static long bytes(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw invalid(Words.quote(text) + " is no size", "write it like 5000000 or 5MB");
        }
        int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
        return new BigDecimal(size.group(1))
                .multiply(
                        BigDecimal.valueOf(size.group(3) == null ? 1000 : 1024).pow(power))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    static Window window(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        Matcher toDate = TO_DATE.matcher(plain);
        Matcher last = LAST.matcher(plain);
        if (toDate.matches()) {
            return Varve.toDate(constant(Grain.values(), toDate.group(1)));
        }
        if (plain.matches("all[ -]time")) {
            return Varve.allTime();
        }
        if (!last.matches()) {
            throw invalid(
                            Words.quote(text) + " is no window",
                            "write it like \"28 days\", \"month to date\" or \"all time\"")
                    .blaming(text);
        }
        return new Extent.Last(Integer.parseInt(last.group(1)), constant(Grain.values(), last.group(2))).window();
    }

    /** Elapsed time, in which a day is 24 hours. */
    public static Duration span(String text) {
        Matcher span = SPAN.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!span.matches()) {
            throw invalid(
                            Words.quote(text) + " is no span of time",
                            "give whole seconds, minutes, hours, days or weeks, as in \"30 minutes\"")
                    .blaming(text);
        }
        return ChronoUnit.valueOf(span.group(2).toUpperCase(Locale.ROOT) + "S")
                .getDuration()
                .multipliedBy(Long.parseLong(span.group(1)));
    }
}
