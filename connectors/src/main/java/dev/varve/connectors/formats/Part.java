package dev.varve.connectors.formats;

import dev.varve.api.Format;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.connectors.encoding.StoredSchema;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.connectors.text.Remark;
import java.io.Serializable;
import java.util.List;
import java.util.Map;

/**
 * What one file turned out to hold.
 *
 * @param schema its fields under their own names, then those of its folders
 * @param stored for a format with types of its own, the schema that it is read with
 * @param folders the values of the columns that only the names of its folders have
 */
public record Part(
        StoredFile file,
        Format format,
        Type.Struct schema,
        StoredSchema stored,
        Access access,
        List<Remark> remarks,
        Map<String, String> folders)
        implements Serializable {
    /** How a file's rows get into a table. */
    public enum Access {
        /** Every Delta reader reads it alike, so it may be copied. */
        PORTABLE,
        /** Spark's reader reads it exactly. */
        SPARK,
        /** Only its format's own library does. */
        LIBRARY
    }

    static Part ofText(StoredFile file, Format format, Type.Struct schema, List<Remark> remarks) {
        return new Part(file, format, schema, StoredSchema.EMPTY, Access.LIBRARY, remarks, Map.of());
    }

    static Part ofTyped(StoredFile file, Format format, StoredSchema stored, Access access) {
        return new Part(file, format, stored.type(), stored, access, List.of(), Map.of());
    }

    public boolean isText() {
        return format == Format.CSV || format == Format.JSON;
    }

    /** Whether the file can be one of a table's as it is. */
    public boolean fits(Type.Struct table, Naming naming) {
        return file.size() == 0
                || (access == Access.PORTABLE
                        && folders.isEmpty()
                        && naming.keeps(schema)
                        && SparkTypes.readsAs(stored.fields(), SparkTypes.toSpark(table)));
    }
}
