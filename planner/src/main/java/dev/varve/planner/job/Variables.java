package dev.varve.planner.job;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Named;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A run's variables, which fill <code>${name}</code> in names and paths and are bound to {@code :name} in SQL. */
public record Variables(SortedMap<String, String> values) {
    private static final Pattern IN_NAME = Pattern.compile("\\$\\{([^}]*)}");

    /** SQL lets spaces and comments stand between the colon and the name, and backticks around the name. */
    private static final String BEFORE_NAME = "(?s):(?:\\s|/\\*.*?\\*/|--[^\\n]*)*+`?";

    /** A name in backticks, text in quotes, or a variable. */
    private static final Pattern SQL_PART =
            Pattern.compile("(?s)`[^`]*+`|'(?:[^'\\\\$]++|\\\\.|\\$(?!\\{))*+'|--[^\\n]*+|\\$\\{([^}]*+)}");

    /** Refuses SQL that has a variable where none is filled in. */
    public static void refuseInSql(String sql) {
        SQL_PART.matcher(sql)
                .results()
                .filter(part -> part.group(1) != null)
                .findFirst()
                .ifPresent(variable -> {
                    throw ErrorCode.INVALID_SQL
                            .failure(
                                    variable.group()
                                            + " is filled in only in names and paths, and never pasted into SQL",
                                    "write :" + variable.group(1)
                                            + " with no quotes around it, which binds the value as text; in a table's name, put backticks around the name")
                            .blaming(variable.group());
                });
    }

    /** Later ones win. */
    static Variables of(Stream<Named<String>> given) {
        return new Variables(
                given.collect(Collectors.toMap(Named::name, Named::value, (first, last) -> last, TreeMap::new)));
    }

    public String fill(String text) {
        return IN_NAME.matcher(text).replaceAll(variable -> {
            String value = values.get(variable.group(1));
            if (value == null) {
                String name = variable.group(1).replaceFirst("(?s):.*", "");
                String fallback = variable.group(1).substring(name.length()).replaceFirst("^:[-=]?", "");
                String fix = fallback.isEmpty()
                        ? "give --var " + name + "=VALUE, or a default under the job's vars"
                        : "write ${" + name + "}, and give its default in the job, as vars: {" + name + ": " + fallback
                                + "}";
                throw ErrorCode.INVALID_JOB
                        .failure(variable.group() + " has no value", fix)
                        .blaming(variable.group());
            }
            return Matcher.quoteReplacement(value);
        });
    }

    /** A fingerprint of settings, with the values of the variables that they mention. */
    public String fingerprint(Object... definition) {
        return fingerprintRewritten(UnaryOperator.identity(), List.of(definition));
    }

    /** The same, had each text been as {@code rewriting} gives it. */
    String fingerprintRewritten(UnaryOperator<String> rewriting, List<?> definition) {
        Canonical canonical = new Canonical(rewriting);
        String text = canonical.of(definition);
        List<String> parts = new ArrayList<>(List.of(text));
        values.forEach((name, value) -> {
            Pattern bound = Pattern.compile(BEFORE_NAME + Pattern.quote(name));
            if (text.contains("${" + name + "}") || canonical.texts().stream().anyMatch(bound.asPredicate())) {
                parts.add(name + "=" + value);
            }
        });
        return Fingerprint.of(parts.stream());
    }
}
