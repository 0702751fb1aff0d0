package dev.varve.connectors.text;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import dev.varve.api.spi.SafeNames;
import java.io.Closeable;
import java.io.IOException;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The documents in one file of a database's export. Of all that it passes it gives those of one collection: the one
 * that is wanted, or else the first.
 */
public abstract class Documents implements Closeable {
    private final Map<String, Long> sizes = new TreeMap<>();
    private @Nullable String wanted;

    protected Documents(@Nullable String wanted) {
        this.wanted = wanted;
    }

    /** The next one, or null at the end. */
    protected abstract @Nullable ObjectNode next() throws IOException;

    /** Counts a document of a collection, and says whether it is to be given. */
    protected final boolean takes(String collection) {
        sizes.merge(collection, 1L, Long::sum);
        wanted = wanted == null ? collection : wanted;
        return collection.equals(wanted);
    }

    /** The number of documents that have been passed, by collection. */
    final Map<String, Long> sizes() {
        return sizes;
    }

    /** A field that is itself named {@code _id} or {@code _path} is kept, as {@code _id_2} or {@code _path_2}. */
    protected static ObjectNode document(String id, String path, ObjectNode fields) {
        ObjectNode document = fields.objectNode();
        document.set("_id", TypedNode.of(id));
        document.set("_path", TypedNode.of(path));
        for (Map.Entry<String, JsonNode> field : fields.properties()) {
            String name = field.getKey();
            document.set(
                    document.has(name) ? new SafeNames(Lists.newArrayList(fields.fieldNames())).claim(name) : name,
                    field.getValue());
        }
        return document;
    }
}
