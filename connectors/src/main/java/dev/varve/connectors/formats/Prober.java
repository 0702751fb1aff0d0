package dev.varve.connectors.formats;

import dev.varve.api.Format;
import dev.varve.api.spi.Type;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.connectors.text.TextFile;
import dev.varve.connectors.text.TextOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;

/**
 * Learns one file's format and schema, on an executor. A text file is read to its end, so its types come from every
 * value.
 *
 * @param stated the format that the user gave, if any
 * @param strict whether the first bad record is an error; otherwise they are dealt with when rows are read
 */
record Prober(SerializableConfiguration configuration, @Nullable Format stated, TextOptions options, boolean strict)
        implements Serializable {
    Part probe(StoredFile file) {
        if (file.size() == 0) {
            return Part.ofText(file, Format.JSON, Type.Struct.EMPTY, List.of());
        }
        try {
            Format format = stated != null
                    ? stated
                    : FileNames.format(file.path().getName()).orElse(null);
            format = format != null ? format : sniff(file);
            return format == Format.CSV || format == Format.JSON ? text(file, format) : typed(file, format);
        } catch (IOException e) {
            throw TextFile.explain(file, options, e);
        }
    }

    /** BigQuery's part files have no extension. */
    private Format sniff(StoredFile file) throws IOException {
        try (InputStream bytes = TextFile.unpacked(configuration.value(), file, options)) {
            String start = new String(bytes.readNBytes(64), StandardCharsets.UTF_8);
            return start.startsWith("PAR1") || start.matches("(?s)PARE.*[\\x00-\\x08].*")
                    ? Format.PARQUET
                    : start.startsWith("Obj\1")
                            ? Format.AVRO
                            : start.matches("(?s)ORC.*[\\x00-\\x08].*")
                                    ? Format.ORC
                                    : start.matches("(?s)\uFEFF?\\s*\\{.*") ? Format.JSON : Format.CSV;
        }
    }

    private Part text(StoredFile file, Format format) throws IOException {
        try (TextFile text = TextFile.open(configuration.value(), file, format, options, bad -> {
            if (strict) {
                throw bad.toError();
            }
        })) {
            return Part.ofText(file, format, text.profile(), text.remarks());
        }
    }

    private Part typed(StoredFile file, Format format) {
        try (TypedFile typed = TypedFile.open(configuration.value(), file, format)) {
            return Part.ofTyped(file, format, typed.schema(), typed.access());
        } catch (Exception e) {
            throw TypedFile.unreadable(file, format, e);
        }
    }
}
