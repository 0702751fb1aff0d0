package dev.varve.connectors.text;

import dev.varve.api.Compression;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import java.io.Serializable;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How text files are read. What is null, the file itself tells.
 *
 * @param columns the names in the schema, if one is given
 * @param required the columns that must have a value, in lower case
 * @param exported whether the file is a machine's export, in which a row of NULLs is a row
 */
public record TextOptions(
        String encoding,
        @Nullable Compression compression,
        @Nullable String delimiter,
        boolean header,
        List<String> columns,
        List<String> required,
        boolean exported,
        @Nullable Integer skipRows,
        @Nullable String nullMarker,
        List<String> dateFormats,
        List<String> timestampFormats,
        @Nullable Character decimalMark)
        implements Serializable {
    public static TextOptions of(Settings ingest, List<String> columns, List<String> required, boolean hasSchemaFile) {
        return new TextOptions(
                ingest.get(Keys.ENCODING),
                ingest.find(Keys.COMPRESSION).orElse(null),
                ingest.find(Keys.DELIMITER).orElse(null),
                ingest.get(Keys.HEADER),
                columns,
                required,
                hasSchemaFile || !ingest.get(Keys.HEADER),
                ingest.find(Keys.SKIP_ROWS).orElse(null),
                ingest.find(Keys.NULL_MARKER).orElse(null),
                ingest.get(Keys.DATE_FORMAT),
                ingest.get(Keys.TIMESTAMP_FORMAT),
                ingest.find(Keys.DECIMAL_MARK).orElse(null));
    }
}
