package dev.varve.connectors.text;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.SerializerProvider;
import com.fasterxml.jackson.databind.node.JsonNodeType;
import com.fasterxml.jackson.databind.node.ValueNode;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Type.Text.Reading;
import java.io.IOException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Base64;
import java.util.Set;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A value in a document whose database says what type it has, so that text is never taken for a date. */
public final class TypedNode extends ValueNode {
    private static final long serialVersionUID = 1;
    private static final long EXACT_IN_A_DOUBLE = 1L << 53;

    // JavaScript stores 2 as an integer and 2.5 as a double, so these two must go together as numbers in JSON do.
    private static final Type SMALL_INTEGER =
            new Type.Text(Set.of(Reading.LONG, Reading.WHOLE, Reading.DOUBLE, Reading.DECIMAL), Set.of(), 19, 0);
    private static final Type REAL = new Type.Text(Set.of(Reading.DOUBLE), Set.of(), 19, 0);

    private final Type.Scalar type;
    private final Object value;

    private TypedNode(Type.Scalar type, Object value) {
        this.type = type;
        this.value = value;
    }

    public static TypedNode of(String text) {
        return new TypedNode(Type.Scalar.STRING, text);
    }

    public static TypedNode of(long number) {
        return new TypedNode(Type.Scalar.LONG, number);
    }

    public static TypedNode of(double number) {
        return new TypedNode(Type.Scalar.DOUBLE, number);
    }

    public static TypedNode of(boolean truth) {
        return new TypedNode(Type.Scalar.BOOLEAN, truth);
    }

    public static TypedNode of(byte[] bytes) {
        return new TypedNode(Type.Scalar.BINARY, bytes);
    }

    public static TypedNode timestamp(long micros) {
        return new TypedNode(Type.Scalar.TIMESTAMP, micros);
    }

    /** What it asks of its column's type. */
    Type shape() {
        if (type == Type.Scalar.LONG && (long) value >= -EXACT_IN_A_DOUBLE && (long) value <= EXACT_IN_A_DOUBLE) {
            return SMALL_INTEGER;
        }
        return type == Type.Scalar.DOUBLE ? REAL : type;
    }

    boolean is(Type other) {
        return type == other;
    }

    /** The value in Spark's internal form. */
    Object internal() {
        return value instanceof String text ? UTF8String.fromString(text) : value;
    }

    @Override
    public String asText() {
        return switch (type) {
            case BINARY -> Base64.getEncoder().encodeToString((byte[]) value);
            case TIMESTAMP ->
                Instant.EPOCH.plus((long) value, ChronoUnit.MICROS).toString();
            default -> value.toString();
        };
    }

    @Override
    public JsonToken asToken() {
        return switch (type) {
            case LONG -> JsonToken.VALUE_NUMBER_INT;
            case DOUBLE -> JsonToken.VALUE_NUMBER_FLOAT;
            case BOOLEAN -> (boolean) value ? JsonToken.VALUE_TRUE : JsonToken.VALUE_FALSE;
            default -> JsonToken.VALUE_STRING;
        };
    }

    @Override
    public JsonNodeType getNodeType() {
        return asToken().isNumeric()
                ? JsonNodeType.NUMBER
                : asToken().isBoolean() ? JsonNodeType.BOOLEAN : JsonNodeType.STRING;
    }

    @Override
    public void serialize(JsonGenerator json, SerializerProvider provider) throws IOException {
        switch (type) {
            case LONG -> json.writeNumber((long) value);
            case DOUBLE -> json.writeNumber((double) value);
            case BOOLEAN -> json.writeBoolean((boolean) value);
            default -> json.writeString(asText());
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof TypedNode that && type == that.type && asText().equals(that.asText());
    }

    @Override
    public int hashCode() {
        return asText().hashCode();
    }
}
