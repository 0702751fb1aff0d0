package dev.varve.jobs.output;

import com.ibm.icu.lang.UCharacter;
import com.ibm.icu.lang.UProperty;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.commons.lang3.StringUtils;

/** Makes users' text safe to print, and measures it. */
public final class Terminal {
    private static final Pattern CONTROLS = Pattern.compile("[\\p{Cc}\\u202a-\\u202e\\u2066-\\u2069]");

    private Terminal() {}

    /** Whether standard error is a terminal. Java cannot tell, so the launcher says. */
    public static boolean isWatched() {
        return Boolean.parseBoolean(System.getProperty("varve.terminal", "false"));
    }

    public static String red(String message) {
        return coloured(31, message);
    }

    public static String yellow(String message) {
        return coloured(33, message);
    }

    /** Colours all before the first colon, but only on a terminal, and not under {@code NO_COLOR}. */
    private static String coloured(int code, String message) {
        boolean wanted = isWatched() && StringUtils.isEmpty(System.getenv("NO_COLOR"));
        return wanted ? "\033[1;" + code + "m" + message.replaceFirst(":", "\033[0m:") : message;
    }

    /** One line in which control characters are spelled out, so that data cannot move the cursor. */
    public static String line(String text) {
        return CONTROLS.matcher(text)
                .replaceAll(control -> Matcher.quoteReplacement(
                        switch (control.group()) {
                            case "\n" -> "\\n";
                            case "\t" -> "\\t";
                            case "\r" -> "\\r";
                            default ->
                                String.format(Locale.ROOT, "\\u%04x", (int)
                                        control.group().charAt(0));
                        }));
    }

    /** As {@link #line}, but line breaks stay. */
    public static String lines(String text) {
        return text.lines().map(Terminal::line).collect(Collectors.joining("\n"));
    }

    /** The columns that a line takes. */
    static int width(String line) {
        return line.codePoints().map(Terminal::width).sum();
    }

    private static int width(int character) {
        if (character < 0x300) {
            return 1;
        }
        int width = UCharacter.getIntPropertyValue(character, UProperty.EAST_ASIAN_WIDTH);
        return Character.getType(character) == Character.NON_SPACING_MARK
                        || Character.getType(character) == Character.FORMAT
                ? 0
                : width == UCharacter.EastAsianWidth.WIDE || width == UCharacter.EastAsianWidth.FULLWIDTH ? 2 : 1;
    }
}
