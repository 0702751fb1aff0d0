package dev.varve.connectors.text;

import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A file of records that has no schema, open for a single pass: either to learn one, or to read its rows. */
public interface RecordFile extends Closeable {
    /** Reads records as rows. */
    interface Cursor {
        /** The next good record, as the columns' values and one free place after them; or null at the end. */
        @Nullable
        Object @Nullable [] next() throws IOException;
    }

    /** Reads every record, to learn the file's fields under their own names. */
    Type.Struct profile() throws IOException;

    /** What deserves a warning. Known once the file has been profiled. */
    List<Remark> remarks();

    /** For a database's export, the number of records in each collection. Known once the file has been profiled. */
    default Map<String, Long> collections() {
        return Map.of();
    }

    Cursor rows(Type.Struct columns, Naming naming);
}
