package dev.varve.runtime.state;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Horizon;
import java.util.List;
import java.util.Optional;

/**
 * What a table's rows were made from. It is a table property, committed with the rows, so it rolls back with them.
 *
 * @param kind the kind of step; an appending load is {@code append}
 * @param definition a fingerprint of all that decides the rows, the source aside
 * @param checks a fingerprint of the checks that the rows passed
 * @param version the table version that this was committed as
 * @param files a fingerprint of the table's files at that version
 * @param state the file in {@link StateFolder} that holds the rest
 * @param unfinishedFrom the first day on which the table's rows are provisional or open
 */
public record Checkpoint(
        int format,
        String kind,
        String definition,
        String checks,
        long version,
        String files,
        String state,
        int unfinishedFrom,
        Optional<Result> result) {
    public static final String PROPERTY = "varve.checkpoint";
    public static final int FORMAT = 1;
    public static final String MIGRATE = "migrate";
    public static final String APPEND = "append";

    /**
     * What only a recipe's table has.
     *
     * @param source the Delta table that it was computed from, unless it must be recomputed on every run
     * @param inputs a fingerprint of the types of the source columns that it uses, and of its time
     * @param pending days that a backfill left out of date
     */
    public record Result(
            Optional<Pin> source,
            String inputs,
            Optional<Horizon> horizon,
            Days pending,
            List<PivotColumns.Given> names) {}

    /** One version of one table. */
    public record Pin(String id, long version) {
        public static Pin of(TableVersion table) {
            return new Pin(table.id(), table.version());
        }
    }

    /** The checkpoint of a table that Varve made. One of a later format is refused, not misread. */
    public static Optional<Checkpoint> of(TableVersion table) {
        String text = table.properties().getOrDefault(PROPERTY, "");
        int format = Json.read(text, JsonNode.class)
                .map(json -> json.path("format").asInt())
                .orElse(0);
        if (format > FORMAT) {
            throw new VarveException(
                    ErrorCode.UNSUPPORTED_VERSION,
                    Storage.display(table.location()) + " was written by a later Varve, in format " + format
                            + "; this one reads up to " + FORMAT,
                    "upgrade Varve");
        }
        return format < 1 ? Optional.empty() : Json.read(text, Checkpoint.class);
    }

    /** Whether the table's rows may be the only copy there is. */
    public boolean isPrimary() {
        return kind.equals(MIGRATE) || kind.equals(APPEND);
    }

    public Optional<Horizon> horizon() {
        return result.flatMap(Result::horizon);
    }

    /** Whether the table has exactly the files that it had when this was committed. */
    public boolean describes(TableVersion table) {
        return table.version() == version || DataFile.fingerprint(table.files()).equals(files);
    }
}
