package dev.varve.api.spi;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A table's name apart from its decorators.
 *
 * @param partition what follows {@code $}: a partition's id
 * @param time what follows {@code @}: {@code v12}, milliseconds, or a range of milliseconds
 */
public record TableName(String table, Optional<String> partition, Optional<String> time) {
    private static final Pattern DECORATED = Pattern.compile(
            "(?s)(.+?)(?:\\$(-?\\d{1,19}|__NULL__|__UNPARTITIONED__))?(?:@(v\\d{1,18}|-?\\d{1,18}(?:-(?:-?\\d{1,18})?)?))?");

    public static TableName of(String name) {
        Matcher parts = DECORATED.matcher(name);
        return parts.matches()
                ? new TableName(
                        parts.group(1), Optional.ofNullable(parts.group(2)), Optional.ofNullable(parts.group(3)))
                : new TableName(name, Optional.empty(), Optional.empty());
    }

    public boolean isDecorated() {
        return partition.isPresent() || time.isPresent();
    }

    /** Whether it means the rows appended between two times. */
    public boolean isRange() {
        return time.filter(text -> text.indexOf('-', 1) > 0).isPresent();
    }
}
