package dev.varve.connectors.text;

import dev.varve.api.Compression;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * How text files are read. What is null, the file itself tells.
 *
 * @param columns the names of the columns of CSV that has no header
 */
public record TextOptions(
        String encoding,
        @Nullable Compression compression,
        @Nullable String delimiter,
        boolean header,
        List<String> columns,
        @Nullable Integer skipRows,
        @Nullable String nullMarker,
        List<String> dateFormats,
        List<String> timestampFormats,
        @Nullable Character decimalMark)
        implements Serializable {
    public static TextOptions of(Settings ingest, Optional<Type.Struct> declared) {
        return new TextOptions(
                ingest.get(Keys.ENCODING),
                ingest.find(Keys.COMPRESSION).orElse(null),
                ingest.find(Keys.DELIMITER).orElse(null),
                ingest.get(Keys.HEADER),
                declared.map(Type.Struct::names).orElse(List.of()),
                ingest.find(Keys.SKIP_ROWS).orElse(null),
                ingest.find(Keys.NULL_MARKER).orElse(null),
                ingest.get(Keys.DATE_FORMAT),
                ingest.get(Keys.TIMESTAMP_FORMAT),
                ingest.find(Keys.DECIMAL_MARK).orElse(null));
    }
}
