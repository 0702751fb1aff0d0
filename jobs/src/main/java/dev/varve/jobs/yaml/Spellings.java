package dev.varve.jobs.yaml;

import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.Varve;
import dev.varve.api.Window;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Extent;
import dev.varve.api.spi.Words;
import java.math.BigDecimal;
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

    private static final Pattern SIZE = Pattern.compile("(\\d+(?:\\.\\d+)?) *(?:([kmgt])(i)?)?b?");

    private static final Pattern RANGE = Pattern.compile("(-?\\d{1,18}), *(-?\\d{1,18}), *(-?\\d{1,18})");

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

    public static boolean isNone(String text) {
        return text.equalsIgnoreCase("none");
    }

    /** A partitioning in short: {@code ts}, {@code ts:month}, {@code id:0,100,10}, {@code ingestion:day} or {@code none}. */
    public static Layout partition(Layout layout, String text) {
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
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    Words.quote(text) + " is no partitioning",
                    "write it like ts:day, or id:0,100,10 for ranges of 10 from 0 to 100");
        }
        Grain per = constant(Grain.class, how);
        return column.equals("ingestion") ? layout.partitionByIngestion(per) : layout.partition(column, per);
    }

    /** A number of bytes, such as {@code 500}, {@code 20MB} or {@code 1.5 GiB}. */
    public static long bytes(String text) {
        Matcher size = SIZE.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!size.matches()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB, Words.quote(text) + " is no size", "write it like 5000000 or 5MB");
        }
        int power = size.group(2) == null ? 0 : "kmgt".indexOf(size.group(2)) + 1;
        return new BigDecimal(size.group(1))
                .multiply(
                        BigDecimal.valueOf(size.group(3) == null ? 1000 : 1024).pow(power))
                .min(BigDecimal.valueOf(Long.MAX_VALUE))
                .longValue();
    }

    public static Window window(String text) {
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
        return new Extent.Last(Integer.parseInt(last.group(1)), constant(Grain.class, last.group(2))).window();
    }
}
