package dev.varve.connectors.dumps;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Utf8;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueHash;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueList;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueSet;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueStream;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueString;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueTTLHash;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyStringValueZSet;
import com.moilioncircle.redis.replicator.rdb.datatype.KeyValuePair;
import com.moilioncircle.redis.replicator.rdb.datatype.TTLValue;
import com.moilioncircle.redis.replicator.rdb.datatype.ZSetEntry;
import dev.varve.api.spi.Named;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Redis's values as JSON. What Redis keeps in no order is sorted, so equal values have equal text. */
final class RedisValues {
    private static final JsonNodeFactory JSON = JsonNodeFactory.instance;
    private static final Comparator<byte[]> BY_BYTES = Arrays::compareUnsigned;

    private RedisValues() {}

    /** A value under the name that Redis's TYPE gives its kind. */
    static Named<JsonNode> of(KeyValuePair<?, ?> pair) {
        if (pair instanceof KeyStringValueString string) {
            return new Named<>("string", text(string.getValue()));
        } else if (pair instanceof KeyStringValueList list) {
            return new Named<>("list", array(list.getValue().stream().map(RedisValues::text)));
        } else if (pair instanceof KeyStringValueSet set) {
            return new Named<>(
                    "set", array(set.getValue().stream().sorted(BY_BYTES).map(RedisValues::text)));
        } else if (pair instanceof KeyStringValueZSet scored) {
            return new Named<>(
                    "zset",
                    array(scored.getValue().stream()
                            .sorted(Comparator.comparingDouble(ZSetEntry::getScore)
                                    .thenComparing(ZSetEntry::getElement, BY_BYTES))
                            .map(member -> JSON.objectNode()
                                    .<ObjectNode>set("member", text(member.getElement()))
                                    .put("score", member.getScore()))));
        } else if (pair instanceof KeyStringValueHash hash) {
            return new Named<>("hash", fields(hash.getValue(), RedisValues::text));
        } else if (pair instanceof KeyStringValueTTLHash hash) {
            return new Named<>("hash", fields(hash.getValue(), RedisValues::expiring));
        }
        return new Named<>(
                "stream",
                array(((KeyStringValueStream) pair)
                        .getValue().getEntries().values().stream()
                                .filter(entry -> !entry.isDeleted())
                                .map(entry -> JSON.objectNode()
                                        .put("id", entry.getId().toString())
                                        .set("fields", fields(entry.getFields(), RedisValues::text)))));
    }

    private static JsonNode text(byte[] bytes) {
        return Utf8.isWellFormed(bytes)
                ? JSON.textNode(new String(bytes, StandardCharsets.UTF_8))
                : JSON.objectNode().put("base64", bytes);
    }

    private static JsonNode expiring(TTLValue field) {
        return field.getExpires() == null || field.getExpires() == 0
                ? text(field.getValue())
                : JSON.objectNode()
                        .<ObjectNode>set("value", text(field.getValue()))
                        .put("expires", Instant.ofEpochMilli(field.getExpires()).toString());
    }

    /** An object; or, if a field's name is no text, an array of pairs. */
    private static <V> JsonNode fields(Map<byte[], V> fields, Function<V, JsonNode> value) {
        Stream<Map.Entry<byte[], V>> sorted = fields.entrySet().stream().sorted(Map.Entry.comparingByKey(BY_BYTES));
        if (!fields.keySet().stream().allMatch(Utf8::isWellFormed)) {
            return array(sorted.map(
                    field -> JSON.arrayNode().add(text(field.getKey())).add(value.apply(field.getValue()))));
        }
        ObjectNode object = JSON.objectNode();
        sorted.forEach(field -> object.set(text(field.getKey()).asText(), value.apply(field.getValue())));
        return object;
    }

    private static ArrayNode array(Stream<? extends JsonNode> elements) {
        return JSON.arrayNode().addAll(elements.toList());
    }
}
