package dev.varve.api.spi;

import java.util.regex.Pattern;

/** Takes users' values out of the messages of a step that protects columns. */
public final class Redaction {
    private static final Pattern OF_A_COLUMN = Pattern.compile("(?s)(column \\S+ has ).*(, which )");
    private static final Pattern QUOTED = Pattern.compile("(?s)\".*\"");

    private Redaction() {}

    /** All from the first quote to the last goes, since a value may have quotes of its own. */
    public static String of(String message) {
        return QUOTED.matcher(OF_A_COLUMN.matcher(message).replaceFirst("$1a value$2"))
                .replaceFirst("(withheld)");
    }
}
