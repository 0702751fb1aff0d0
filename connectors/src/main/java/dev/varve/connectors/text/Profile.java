package dev.varve.connectors.text;

import dev.varve.api.spi.Type;
import dev.varve.api.spi.Type.Text.Clue;
import dev.varve.api.spi.Type.Text.Reading;
import dev.varve.api.spi.Words;
import java.math.BigDecimal;
import java.util.EnumSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Learns, from every value of one field of one file, which types would hold them all without loss. */
final class Profile {
    private static final Set<Reading> WHOLE = EnumSet.of(Reading.LONG, Reading.WHOLE, Reading.DOUBLE, Reading.DECIMAL);
    // Digits are rounded up to these, so that most shards of one source have equal profiles.
    private static final int USUAL_DIGITS = 19;
    private static final int USUAL_SCALE = 9;

    private final DateTimeParser moments;
    private final MostlyTypedText strays = new MostlyTypedText();
    private final EnumSet<Reading> fits = EnumSet.allOf(Reading.class);
    private final EnumSet<Clue> clues = EnumSet.noneOf(Clue.class);
    /** Plain numbers are not measured, and have at most this many. */
    private int digits = NumberParser.PLAIN_DIGITS;

    private int scale;
    private boolean seen;

    private final NumberForms forms = new NumberForms();
    private boolean literal;

    Profile(DateTimeParser moments) {
        this.moments = moments;
    }

    /**
     * Takes a value that may be anything.
     *
     * @param mark the decimal mark, if it is known
     * @param european whether the file is of the kind in which 1.234 may well mean a thousand
     */
    void add(String value, @Nullable Character mark, boolean european) {
        String text = isSurelyText() ? "" : value.strip();
        if (text.isEmpty()) {
            return;
        }
        Set<Reading> readings = EnumSet.noneOf(Reading.class);
        if (text.equalsIgnoreCase("true") || text.equalsIgnoreCase("false")) {
            readings.add(Reading.BOOLEAN);
        } else if (fits.isEmpty() || fits.contains(Reading.DOUBLE) || fits.contains(Reading.DECIMAL)) {
            number(text, mark, european, readings);
        }
        keep(text, readings);
    }

    /** Takes a value that its file marks as a number or a truth value, so that its spelling says nothing. */
    void addLiteral(String value) {
        literal = true;
        add(value, '.', false);
    }

    /** Takes a value that its file marks as a string, which a date is too. */
    void addString(String value) {
        if (!isSurelyText()) {
            keep(
                    value,
                    NumberParser.special(value) == null ? EnumSet.noneOf(Reading.class) : EnumSet.of(Reading.DOUBLE));
        }
    }

    private boolean isSurelyText() {
        return fits.isEmpty() && strays.isSettled();
    }

    /** Says why the field stays text, if its values suggest that it was not meant to. */
    Optional<Remark> remark(List<String> path) {
        return strays.culprit()
                .filter(value -> fits.isEmpty())
                .map(value -> new Remark(
                        path,
                        String.join(".", path) + " stays text for values such as " + Words.quote(value)
                                + "; give it a type in types, or use nullMarker or skipRows"));
    }

    private void keep(String text, Set<Reading> readings) {
        DateTimeParser.Moment moment = (fits.isEmpty() && readings.isEmpty())
                        || fits.contains(Reading.DATETIME)
                        || fits.contains(Reading.TIMESTAMP)
                ? moments.read(text, true)
                : null;
        if (moment != null) {
            readings.add(moment.zone() == null ? Reading.DATETIME : Reading.TIMESTAMP);
            if (moment.time() == null) {
                readings.addAll(moment.stated() ? List.of(Reading.STATED_DATE, Reading.DATE) : List.of(Reading.DATE));
            }
            Optional.ofNullable(moment.clue()).ifPresent(clues::add);
        }
        if (readings.isEmpty()) {
            strays.add(text);
        } else {
            strays.addTyped();
        }
        seen = true;
        fits.retainAll(readings);
    }

    private void number(String text, @Nullable Character mark, boolean european, Set<Reading> readings) {
        if (NumberParser.isPlain(text)) {
            readings.addAll(WHOLE);
            forms.addPlain();
            return;
        }
        if (NumberParser.special(text) != null) {
            readings.add(Reading.DOUBLE);
            return;
        }
        BigDecimal point = Objects.equals(mark, ',') ? null : NumberParser.read(text, '.');
        BigDecimal comma = Objects.equals(mark, '.') ? null : NumberParser.read(text, ',');
        BigDecimal number = point == null || (comma != null && comma.scale() > point.scale()) ? comma : point;
        if (number == null || NumberParser.isCode(text)) {
            return;
        }
        if (point == null || comma == null) {
            clues.add(point == null ? Clue.DECIMAL_COMMA : Clue.DECIMAL_POINT);
        } else if (point.compareTo(comma) != 0) {
            clues.add(text.contains(".") && !european ? Clue.LIKELY_POINT : Clue.EITHER_MARK);
        }
        digits = Math.max(digits, number.precision() - number.scale());
        scale = number.scale() > 0 ? Math.max(Math.max(scale, USUAL_SCALE), number.scale()) : scale;
        readings.add(Reading.DECIMAL);
        if (NumberParser.fitsDouble(number)) {
            readings.add(Reading.DOUBLE);
        }
        if (!literal) {
            forms.add(text, number);
        }
        if (number.scale() == 0) {
            readings.addAll(
                    number.unscaledValue().bitLength() < Long.SIZE
                            ? List.of(Reading.WHOLE, Reading.LONG)
                            : List.of(Reading.WHOLE));
        }
    }

    Type type() {
        if (!seen) {
            return Type.Scalar.NULL;
        }
        if (fits.isEmpty()) {
            return strays.wouldMisorder() ? Type.Text.MOSTLY_TYPED : Type.Text.PLAIN;
        }
        return new Type.Text(
                Set.copyOf(fits),
                Set.copyOf(clues),
                scale > USUAL_DIGITS ? digits : Math.max(digits, USUAL_DIGITS),
                scale,
                literal ? Set.of() : forms.all());
    }
}
