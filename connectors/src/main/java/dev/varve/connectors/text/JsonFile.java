package dev.varve.connectors.text;

import com.google.common.collect.Streams;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.google.common.collect.Lists;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.storage.StoredFile;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.MalformedInputException;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** A file with one JSON object on each line. */
final class JsonFile extends TextFile {
    private static final JsonMapper JSON = JsonMapper.builder()
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS, DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
            .build();
    private static final int CACHED_SHAPES = 1000;

    private final IdentityHashMap<Type.Struct, Map<List<String>, int[]>> places = new IdentityHashMap<>();
    private final Values values;
    private long line;
    private String record = "";

    JsonFile(StoredFile file, InputStream bytes, TextOptions options, Consumer<BadRecord> rejected) throws IOException {
        super(file, bytes, options, rejected);
        values = new Values(options);
    }

    @Override
    public Type.Struct profile() throws IOException {
        JsonProfile profile = new JsonProfile(new Moments(options), 0);
        for (JsonNode object = next(); object != null; object = next()) {
            profile.add(object);
        }
        profile.remarks(List.of()).forEach(remarks::add);
        return profile.record(file);
    }

    @Override
    public Cursor rows(Type.Struct columns, Naming naming) {
        return () -> {
            for (JsonNode object = next(); object != null; object = next()) {
                try {
                    return complete(fields(object, columns, naming, 1), columns);
                } catch (Misfit misfit) {
                    reject(line, misfit, record);
                }
            }
            return null;
        };
    }

    private @Nullable JsonNode next() throws IOException {
        for (String read = text.readLine(); read != null; read = text.readLine()) {
            record = read;
            recordEnded();
            if (++line <= Objects.requireNonNullElse(options.skipRows(), 0) || record.isBlank()) {
                continue;
            }
            if (record.startsWith("\0") || record.startsWith("{\0")) {
                throw new MalformedInputException(1);
            }
            String problem = "it is no object";
            try {
                JsonNode node = record.contains("-0.0")
                        ? JSON.readTree(new SignedZeros(JSON.createParser(record)))
                        : JSON.readTree(record);
                if (node.isObject()) {
                    return node;
                }
            } catch (JsonProcessingException e) {
                problem = String.valueOf(e.getOriginalMessage())
                        .replaceFirst(
                                "(?s)( ?\\((start marker|bound as|for |not recognized|consider enabling)|: (enable|maybe a|not allowed as per)).*",
                                "");
            }
            reject(
                    line,
                    new Misfit("JSON lines have one whole object on each line, and " + Words.quote(record)
                            + " is none: " + problem),
                    record);
        }
        return null;
    }

    private @Nullable Object[] fields(JsonNode object, Type.Struct struct, Naming naming, int spare) throws Misfit {
        Map<List<String>, int[]> known = places.computeIfAbsent(struct, unused -> new HashMap<>());
        if (known.size() > CACHED_SHAPES) {
            known.clear();
        }
        int[] place =
                known.computeIfAbsent(Lists.newArrayList(object.fieldNames()), keys -> places(keys, naming, struct));
        @Nullable Object[] row = new Object[struct.members().size() + spare];
        int key = 0;
        for (JsonNode value : object) {
            int at = place[key++];
            if (at >= 0) {
                row[at] = value(
                        value, struct.members().get(at).type(), struct.members().get(at), naming, "");
            }
        }
        return row;
    }

    /** {@code siblings} names the column, and {@code part} says whether the value is within the key of a map. */
    private @Nullable Object value(JsonNode node, Type type, Type.Member column, Naming siblings, String part)
            throws Misfit {
        if (node.isNull() || node.isMissingNode()) {
            return null;
        }
        if (type == Type.Scalar.JSON) {
            return UTF8String.fromString(node.toString());
        }
        if (node.isObject() && type instanceof Type.Struct struct) {
            return new GenericInternalRow(fields(node, struct, siblings.within(column.name() + part), 0));
        }
        if (node.isArray() && type instanceof Type.ListOf list) {
            @Nullable Object[] elements = new Object[node.size()];
            for (int i = 0; i < elements.length; i++) {
                elements[i] = value(node.get(i), list.element(), column, siblings, part);
            }
            return new GenericArrayData(elements);
        }
        if (node.isArray()
                && type instanceof Type.MapOf map
                && Streams.stream(node).allMatch(entry -> entry.hasNonNull("key"))) {
            @Nullable Object[] keys = new Object[node.size()];
            @Nullable Object[] entries = new Object[node.size()];
            for (int i = 0; i < keys.length; i++) {
                keys[i] = value(node.get(i).get("key"), map.key(), column, siblings, part + Naming.KEYS);
                entries[i] = value(node.get(i).path("value"), map.value(), column, siblings, part);
            }
            return new org.apache.spark.sql.catalyst.util.ArrayBasedMapData(
                    new GenericArrayData(keys), new GenericArrayData(entries));
        }
        if (node.isContainerNode()) {
            throw new Misfit(
                    "column " + column.name() + " has " + Words.quote(node.toString()) + ", which is no " + type);
        }
        return node.isNumber()
                ? values.readNumber(node.asText(), type, column)
                : values.read(node.asText(), type, column);
    }

    /** Jackson keeps a number as a double, and so keeps the sign of a zero, only if it is told that no decimal can hold it. */
    private static final class SignedZeros extends com.fasterxml.jackson.core.util.JsonParserDelegate {
        SignedZeros(com.fasterxml.jackson.core.JsonParser parser) {
            super(parser);
        }

        @Override
        public boolean isNaN() throws IOException {
            return super.isNaN() || getText().equals("-0.0");
        }
    }
}
