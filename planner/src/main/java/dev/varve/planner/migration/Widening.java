package dev.varve.planner.migration;

import dev.varve.api.spi.Type;
import java.util.Comparator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The narrowest type that holds every value of some scalar types. It depends on the set alone, not on an order. */
final class Widening {
    private static final Map<Type, Integer> DIGITS =
            Map.of(Type.Scalar.BYTE, 3, Type.Scalar.SHORT, 5, Type.Scalar.INT, 10, Type.Scalar.LONG, 19);
    private static final Set<Type> FIT_A_DOUBLE =
            Set.of(Type.Scalar.BYTE, Type.Scalar.SHORT, Type.Scalar.INT, Type.Scalar.FLOAT, Type.Scalar.DOUBLE);

    private Widening() {}

    static Optional<Type> of(Set<Type> types) {
        if (types.size() == 1) {
            return types.stream().findFirst();
        }
        if (DIGITS.keySet().containsAll(types)) {
            return types.stream()
                    .max(Comparator.comparingInt(type -> exact(type).precision()));
        }
        if (FIT_A_DOUBLE.containsAll(types)) {
            return Optional.of(Type.Scalar.DOUBLE);
        }
        if (types.equals(Set.of(Type.Scalar.DATE, Type.Scalar.DATETIME))) {
            return Optional.of(Type.Scalar.DATETIME);
        }
        if (!types.stream().allMatch(type -> type instanceof Type.Numeric || DIGITS.containsKey(type))) {
            return Optional.empty();
        }
        int scale = types.stream().mapToInt(type -> exact(type).scale()).max().orElseThrow();
        int digits = types.stream()
                .map(Widening::exact)
                .mapToInt(type -> type.precision() - type.scale())
                .max()
                .orElseThrow();
        return digits + scale > Type.Numeric.MAX_PRECISION
                ? Optional.empty()
                : Optional.of(new Type.Numeric(digits + scale, scale));
    }

    private static Type.Numeric exact(Type type) {
        return type instanceof Type.Numeric numeric ? numeric : new Type.Numeric(DIGITS.getOrDefault(type, 0), 0);
    }

    /** The type for values in text beside typed ones: theirs if the text can be read as it, since text has none of its own. */
    static Type of(Type.Text text, Set<Type> beside) {
        Type own = of(text);
        boolean real = beside.contains(Type.Scalar.DOUBLE) || beside.contains(Type.Scalar.FLOAT);
        if (beside.contains(Type.Scalar.STRING) || own == Type.Scalar.STRING) {
            return Type.Scalar.STRING;
        }
        if (real && text.fits().contains(Type.Text.Reading.DOUBLE)) {
            return Type.Scalar.DOUBLE;
        }
        return beside.stream().anyMatch(Type.Numeric.class::isInstance)
                        && text.fits().contains(Type.Text.Reading.DECIMAL)
                        && text.digits() + text.scale() <= Type.Numeric.MAX_PRECISION
                ? new Type.Numeric(text.digits() + text.scale(), text.scale())
                : own;
    }

    /** The type for values in text. What is ambiguous stays text. */
    static Type of(Type.Text text) {
        return text.fits().stream()
                .sorted()
                .findFirst()
                .filter(reading -> doubt(text).isEmpty())
                .map(reading -> switch (reading) {
                    case BOOLEAN -> Type.Scalar.BOOLEAN;
                    case LONG -> Type.Scalar.LONG;
                    case DOUBLE -> Type.Scalar.DOUBLE;
                    case WHOLE, DECIMAL ->
                        text.digits() + text.scale() > Type.Numeric.MAX_PRECISION
                                ? Type.Scalar.STRING
                                : new Type.Numeric(Type.Numeric.MAX_PRECISION, text.scale());
                    case STATED_DATE, DATE -> Type.Scalar.DATE;
                    case DATETIME -> Type.Scalar.DATETIME;
                    case TIMESTAMP -> (Type) Type.Scalar.TIMESTAMP;
                })
                .orElse(Type.Scalar.STRING);
    }

    /** Why values that fit a type cannot be read as it without a guess, with the option that settles it. */
    static Optional<String> doubt(Type.Text text) {
        Set<Type.Text.Clue> clues = text.clues();
        boolean comma = clues.contains(Type.Text.Clue.DECIMAL_COMMA);
        if (text.fits().isEmpty()) {
            return Optional.empty();
        }
        if (clues.contains(Type.Text.Clue.EITHER_ORDER)
                && clues.contains(Type.Text.Clue.DAY_FIRST) == clues.contains(Type.Text.Clue.MONTH_FIRST)) {
            String option = text.fits().contains(Type.Text.Reading.DATE)
                    ? "dateFormat, such as dd/MM/yyyy"
                    : "timestampFormat, such as dd/MM/yyyy HH:mm";
            return Optional.of("its dates can be read with the day or the month first; give " + option);
        }
        if ((comma && clues.contains(Type.Text.Clue.LIKELY_POINT))
                || (clues.contains(Type.Text.Clue.EITHER_MARK)
                        && comma == clues.contains(Type.Text.Clue.DECIMAL_POINT))) {
            return Optional.of("its numbers can be read with a decimal point or a decimal comma; give decimalMark");
        }
        return Optional.empty();
    }
}
