package dev.varve.jobs.yaml;

import dev.varve.api.Grain;
import dev.varve.api.Varve;
import dev.varve.api.Window;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Words;
import java.time.DateTimeException;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads the words that job files and flags share. */
public final class Spellings {
    private static final Pattern LAST = Pattern.compile("(\\d{1,9}) *(hour|day|week|month|quarter|year)s?");
    private static final Pattern TO_DATE = Pattern.compile("(day|week|month|quarter|year)[ -]to[ -]date");

    private Spellings() {}

    public static <E extends Enum<E>> E constant(Class<E> type, String text) {
        List<E> constants = List.of(type.getEnumConstants());
        return constants.stream()
                .filter(constant -> Words.of(constant).equalsIgnoreCase(text.replace("-", "")))
                .findFirst()
                .orElseThrow(() -> new VarveException(
                                ErrorCode.INVALID_JOB,
                                Words.quote(text) + " is none of "
                                        + Words.some(
                                                constants.stream()
                                                        .map(Words::of)
                                                        .toList(),
                                                10),
                                Words.nearest(
                                                text,
                                                constants.stream()
                                                        .map(Words::of)
                                                        .toList())
                                        .map(near -> "did you mean \"" + near + "\"?")
                                        .orElse(""))
                        .blaming(text));
    }

    public static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException e) {
            throw new VarveException(
                            ErrorCode.INVALID_JOB,
                            "there is no zone " + Words.quote(text),
                            Words.nearest(text, new TreeSet<>(ZoneId.getAvailableZoneIds()))
                                    .map(near -> "did you mean \"" + near + "\"?")
                                    .orElse("give one such as Europe/Rome"))
                    .blaming(text);
        }
    }

    public static char mark(String text) {
        if (text.length() != 1) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB, "the decimal mark cannot be " + Words.quote(text), "give \".\" or \",\"");
        }
        return text.charAt(0);
    }

    static Window window(String text) {
        String plain = text.strip().toLowerCase(Locale.ROOT);
        Matcher toDate = TO_DATE.matcher(plain);
        Matcher last = LAST.matcher(plain);
        if (toDate.matches()) {
            return Varve.toDate(constant(Grain.class, toDate.group(1)));
        }
        if (plain.matches("all[ -]time")) {
            return Varve.allTime();
        }
        if (!last.matches()) {
            throw new VarveException(
                            ErrorCode.INVALID_JOB,
                            Words.quote(text) + " is no window",
                            "write it like \"28 days\", \"month to date\" or \"all time\"")
                    .blaming(text);
        }
        int count = Integer.parseInt(last.group(1));
        return switch (constant(Grain.class, last.group(2))) {
            case HOUR -> Varve.hours(count);
            case DAY -> Varve.days(count);
            case WEEK -> Varve.weeks(count);
            case MONTH -> Varve.months(count);
            case QUARTER -> Varve.quarters(count);
            case YEAR -> Varve.years(count);
        };
    }
}
