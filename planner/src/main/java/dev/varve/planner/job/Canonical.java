package dev.varve.planner.job;

import dev.varve.api.Extract;
import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.Lookup;
import dev.varve.api.Measure;
import dev.varve.api.Touches;
import dev.varve.api.Trait;
import dev.varve.api.spi.Assertion;
import dev.varve.api.spi.Extent;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.PivotValue;
import dev.varve.api.spi.Reach;
import dev.varve.api.spi.Settings;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * The text from which a definition is fingerprinted. Fingerprints are stored, so this is part of the stored format: it is
 * spelled out here, where renaming a class or rewording a message cannot change it.
 */
final class Canonical {
    private final List<String> texts = new ArrayList<>();
    private final UnaryOperator<String> rewriting;

    /** Each of the users' own texts is spelled as {@code rewriting} gives it. */
    Canonical(UnaryOperator<String> rewriting) {
        this.rewriting = rewriting;
    }

    /** The users' own texts among all that has been spelled. */
    List<String> texts() {
        return texts;
    }

    /** Throws for a kind of value that has no canonical form yet. */
    String of(Object value) {
        if (value instanceof String given) {
            String text = rewriting.apply(given);
            texts.add(text);
            return text;
        } else if (value instanceof Number || value instanceof Boolean || value instanceof Character) {
            return String.valueOf(value);
        } else if (value instanceof Enum<?> constant) {
            return constant.name();
        } else if (value instanceof Duration span) {
            return span.toString();
        } else if (value instanceof ZoneId zone) {
            return zone.getId();
        } else if (value instanceof Optional<?> optional) {
            return optional.map(present -> "Optional[" + of(present) + "]").orElse("Optional.empty");
        } else if (value instanceof List<?> list) {
            return list.stream().map(this::of).collect(Collectors.joining(", ", "[", "]"));
        } else if (value instanceof Named<?> named) {
            return of(named.name()) + ": " + of(named.value());
        } else if (value instanceof Settings settings) {
            return settings.stated().entrySet().stream()
                    .map(entry -> entry.getKey() + "=" + of(asFirstStored(entry.getKey(), entry.getValue())))
                    .collect(Collectors.joining(", ", "{", "}"));
        } else if (value instanceof Measure measure) {
            return of(measure.settings());
        } else if (value instanceof Trait trait) {
            return of(trait.settings());
        } else if (value instanceof Lookup lookup) {
            return of(lookup.settings());
        } else if (value instanceof Touches touches) {
            return of(touches.settings());
        } else if (value instanceof Layout layout) {
            return of(layout.settings());
        } else if (value instanceof Extract extract) {
            return of(extract.settings());
        } else if (value instanceof PivotValue pivot) {
            return "PivotValue[name=" + of(pivot.name()) + ", text=" + of(pivot.text()) + "]";
        } else if (value instanceof Extent.Last last) {
            return String.format(
                    Locale.ROOT, "%,d %s%s", last.count(), word(last.unit()), last.count() == 1 ? "" : "s");
        } else if (value instanceof Extent.ToDate toDate) {
            return word(toDate.unit()) + " to date";
        } else if (value instanceof Extent.AllTime) {
            return "all time";
        } else if (value instanceof Assertion.NotNull check) {
            return "NotNull[columns=" + of(check.columns()) + "]";
        } else if (value instanceof Assertion.Unique check) {
            return "Unique[columns=" + of(check.columns()) + "]";
        } else if (value instanceof Assertion.Expect check) {
            return "Expect[condition=" + of(check.condition()) + "]";
        } else if (value instanceof Assertion.References check) {
            return "References[columns=" + of(check.columns()) + ", table=" + of(check.table()) + ", key="
                    + of(check.key()) + "]";
        } else if (value instanceof Assertion.Warning check) {
            return "Warning[" + of(check.assertion()) + "]";
        } else if (value instanceof Reach reach) {
            return "Reach[back=" + reach.back() + ", ahead=" + reach.ahead() + "]";
        } else if (value instanceof Assertion.MinRows check) {
            return "MinRows[rows=" + check.rows() + "]";
        } else if (value instanceof Assertion.Fresh check) {
            return "Fresh[days=" + check.days() + "]";
        }
        throw new IllegalArgumentException(value.getClass() + " has no canonical form");
    }

    private static String word(Grain unit) {
        return unit.name().toLowerCase(Locale.ROOT);
    }

    /** A lone marker for NULL is spelled as text, and not as a list of one. */
    private static Object asFirstStored(String key, Object value) {
        return key.equals(Keys.NULL_MARKER.word()) && value instanceof List<?> markers && markers.size() == 1
                ? markers.get(0)
                : value;
    }
}
