package dev.varve.connectors.shards;

import dev.varve.api.Format;
import dev.varve.api.spi.PathNames;
import java.util.Locale;
import java.util.Optional;

/** What the names of data files say. */
public final class FileNames {
    static final String EXTENSION = PathNames.EXTENSION;

    private FileNames() {}

    /** Whether a name is a path, as opposed to a table's. */
    public static boolean isPath(String name) {
        return PathNames.isPath(name);
    }

    public static Optional<Format> format(String name) {
        String plain = name.toLowerCase(Locale.ROOT).replaceFirst("\\.gz$", "");
        return switch (plain.substring(plain.lastIndexOf('.') + 1)) {
            case "csv", "tsv" -> Optional.of(Format.CSV);
            case "json", "jsonl", "ndjson" -> Optional.of(Format.JSON);
            case "avro" -> Optional.of(Format.AVRO);
            case "parquet" -> Optional.of(Format.PARQUET);
            case "orc" -> Optional.of(Format.ORC);
            default -> Optional.empty();
        };
    }

    /** Markers, checksums and files on their way in. */
    static boolean isHidden(String name) {
        return name.startsWith(".") || (name.startsWith("_") && !name.contains("=")) || name.endsWith("._COPYING_");
    }
}
