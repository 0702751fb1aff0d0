package dev.varve.connectors.formats;

import dev.varve.api.Format;
import dev.varve.api.spi.Type;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.connectors.text.Remark;
import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.types.StructType;

/**
 * What one file turned out to hold.
 *
 * @param schema its fields under their own names
 * @param stored for a format with types of its own, the schema that Spark reads it with
 */
public record Part(StoredFile file, Format format, Type.Struct schema, StructType stored, List<Remark> remarks)
        implements Serializable {
    public boolean isText() {
        return format == Format.CSV || format == Format.JSON;
    }
}
