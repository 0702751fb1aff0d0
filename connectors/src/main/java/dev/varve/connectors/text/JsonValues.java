package dev.varve.connectors.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Reads JSON objects as rows of one schema. */
final class JsonValues {
    private static final int CACHED_SHAPES = 1000;

    private final IdentityHashMap<Type.Struct, Map<List<String>, int[]>> places = new IdentityHashMap<>();
    private final Values values;

    JsonValues(TextOptions options) {
        values = new Values(options);
    }

    /** The columns' values, and one free place after them. */
    @Nullable
    Object[] row(JsonNode object, Type.Struct columns, Naming naming) throws Misfit {
        return fields(object, columns, naming, 1);
    }

    private @Nullable Object[] fields(JsonNode object, Type.Struct struct, Naming naming, int spare) throws Misfit {
        Map<List<String>, int[]> known = places.computeIfAbsent(struct, unused -> new HashMap<>());
        if (known.size() > CACHED_SHAPES) {
            known.clear();
        }
        int[] place = known.computeIfAbsent(
                Lists.newArrayList(object.fieldNames()), keys -> TextFile.places(keys, naming, struct));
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
        if (node instanceof TypedNode typed && typed.is(type)) {
            return typed.internal();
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
}
