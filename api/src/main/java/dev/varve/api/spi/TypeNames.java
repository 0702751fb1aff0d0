package dev.varve.api.spi;

import static dev.varve.api.spi.Refusals.invalid;

import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the type names that users write: BigQuery's with their aliases, and Spark's where they differ. */
public final class TypeNames {
    private static final Pattern SHAPE =
            Pattern.compile("\\s*(\\w+)\\s*(?:\\(\\s*(\\d{1,9})\\s*(?:,\\s*(\\d{1,2})\\s*)?\\))?\\s*");
    private static final Map<String, Type> TYPES = new TreeMap<>();

    static {
        name(Type.Scalar.BOOLEAN, "bool", "boolean");
        name(Type.Scalar.LONG, "int64", "integer", "int", "smallint", "bigint", "tinyint", "byteint", "long");
        name(Type.Scalar.DOUBLE, "float64", "float", "double");
        name(new Type.Numeric(38, 9), "numeric", "decimal");
        name(Type.Scalar.BINARY, "bytes", "binary");
        name(Type.Scalar.DATE, "date");
        name(Type.Scalar.DATETIME, "datetime", "timestamp_ntz");
        name(Type.Scalar.TIMESTAMP, "timestamp");
        name(Type.Scalar.JSON, "json", "range");
        // Delta has no type that holds every value of the last five.
        name(Type.Scalar.STRING, "string", "bignumeric", "bigdecimal", "time", "interval", "geography");
    }

    private TypeNames() {}

    private static void name(Type type, String... names) {
        Stream.of(names).forEach(name -> TYPES.put(name, type));
    }

    public static Type parse(String text) {
        Matcher shape = SHAPE.matcher(text);
        String name = shape.matches() ? shape.group(1).toLowerCase(Locale.ROOT) : text;
        Type type = TYPES.get(name);
        if (type == null) {
            throw invalid("there is no type \"" + text + "\"", Words.suggest(name, TYPES.keySet()))
                    .blaming(text);
        }
        if (shape.group(2) == null || !(name.endsWith("numeric") || name.endsWith("decimal"))) {
            return type;
        }
        int precision = Integer.parseInt(shape.group(2));
        int scale = shape.group(3) == null ? 0 : Integer.parseInt(shape.group(3));
        if (precision == 0 || scale > precision) {
            throw invalid("there is no type \"" + text + "\"", "give a precision of 1 or more, and no greater scale");
        }
        return precision > Type.Numeric.MAX_PRECISION ? Type.Scalar.STRING : new Type.Numeric(precision, scale);
    }
}
