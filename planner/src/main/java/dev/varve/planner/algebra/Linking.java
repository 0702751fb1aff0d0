package dev.varve.planner.algebra;

import dev.varve.api.Step;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * How a row names its device and its user, and the SQL that follows from that. A table of identities stores it for the recipes that
 * name that table, so its names are part of a format.
 *
 * @param ignored the user ids that stand for nobody, in any letter case
 */
public record Linking(String device, String user, List<String> ignored) {
    public static final String DEVICE = "device";
    public static final String PERSON = "person";
    public static final String LINKED = "linked";
    public static final String USERS = "users";

    private static final List<String> NOBODY =
            List.of("", "null", "undefined", "none", "unknown", "anonymous", "guest");

    /** That of an identities step, unless it lacks a key. Nothing for any other step. */
    public static Optional<Linking> of(Step<?> step) {
        Settings said = step.settings();
        if (!said.states(Keys.DEVICE) || !said.states(Keys.USER_ID)) {
            return Optional.empty();
        }
        List<String> ignored = said.find(Keys.IGNORE).orElse(NOBODY);

        return Optional.of(new Linking(said.get(Keys.DEVICE), said.get(Keys.USER_ID), ignored));
    }

    /** The same over rows that have the ids in other columns. */
    public Linking over(String deviceColumn, String userColumn) {
        return new Linking(deviceColumn, userColumn, ignored);
    }

    /** Ids are compared as text, so that a number in one source meets the same in another. */
    public String deviceText() {
        return "string(" + enclosed(device) + ")";
    }

    public String userText() {
        return "string(" + enclosed(user) + ")";
    }

    /** A condition that is never NULL. */
    public String hasUser() {
        String present = enclosed(user) + " IS NOT NULL";
        if (ignored.isEmpty()) {
            return present;
        }
        // Not lower(), whose first call in a process takes seconds to build Spark's tables of letter cases.
        String anyOf = ignored.stream()
                .map(id -> id.matches("\\w*") ? id : Pattern.quote(id))
                .collect(Collectors.joining("|"));
        return present + " AND " + userText() + " NOT RLIKE " + literal("(?iu)^(" + anyOf + ")\\z");
    }

    /** Whether a row links its device to its user. */
    public String links() {
        return enclosed(device) + " IS NOT NULL AND " + hasUser();
    }

    /** A row's person, given that of its device in the column {@link #PERSON}. */
    public String person() {
        return "coalesce(" + ownUser() + ", " + PERSON + ", concat('device:', " + deviceText() + "))";
    }

    /** A value that is NULL just where {@link #person} is, and needs no links. */
    public String anyone() {
        return "coalesce(" + deviceText() + ", " + ownUser() + ")";
    }

    private String ownUser() {
        return "CASE WHEN " + hasUser() + " THEN " + userText() + " END";
    }

    /** A comment at its end must not take the parenthesis with it. */
    private static String enclosed(String sql) {
        return sql.matches("[\\w.]+") ? sql : "(" + sql + (sql.contains("--") ? "\n)" : ")");
    }

    /** The brace is escaped so that no id is taken for a variable. */
    private static String literal(String text) {
        return "'" + text.replace("\\", "\\\\").replace("'", "\\'").replace("{", "\\{") + "'";
    }
}
