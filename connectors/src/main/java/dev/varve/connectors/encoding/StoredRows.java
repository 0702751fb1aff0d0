package dev.varve.connectors.encoding;

import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** A table's rows as they are read, before any value is converted. */
public record StoredRows(Dataset<Row> rows, StoredSchema schema) {
    public static StoredRows of(Dataset<Row> rows) {
        return new StoredRows(rows, StoredSchema.of(rows.schema()));
    }
}
