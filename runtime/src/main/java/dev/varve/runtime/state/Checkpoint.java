package dev.varve.runtime.state;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.source.Source;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.spark.sql.SparkSession;

/**
 * What a table's rows were made from. It is a table property, committed with the rows, so it rolls back with them.
 *
 * @param kind the kind of step; an appending load is {@code append}
 * @param definition a fingerprint of all that decides the rows, the source aside
 * @param checks a fingerprint of the checks that the rows passed
 * @param version the table version that this was committed as
 * @param files a fingerprint of the table's files at that version
 * @param state the file in {@link StateFolder} that holds the rest, or empty text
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
    public static final String LOAD = "load";
    public static final String APPEND = "append";
    public static final String COPY = "copy";

    /**
     * What only a computed table has.
     *
     * @param source the Delta table whose changes it follows
     * @param others by name, the Delta tables of which any change changes all of it
     * @param repeatable whether the same inputs give the same rows
     * @param inputs a fingerprint of the types of the source columns that it uses, and of its time
     * @param asOf the as-of day that it hands on to tables built on it
     * @param pending days that a backfill left out of date
     * @param expired source days that it was computed from, and whose rows have since expired
     */
    public record Result(
            Optional<Pin> source,
            Map<String, Pin> others,
            boolean repeatable,
            String inputs,
            Optional<Horizon> horizon,
            Optional<Integer> asOf,
            Days pending,
            Days expired,
            List<PivotColumns.Given> names) {
        /** Which of {@link #others} has changed, if any. Compaction is no change. */
        public Optional<String> changeAmong(SparkSession spark, List<Source> now) {
            return now.stream()
                    .filter(source -> source.table()
                            .filter(table -> Optional.ofNullable(others.get(source.name()))
                                    .filter(pin -> pin.hasRowsOf(spark, table))
                                    .isPresent())
                            .isEmpty())
                    .findFirst()
                    .map(source ->
                            source.name() + (source.table().isEmpty() ? " has no log of its changes" : " changed"));
        }
    }

    /** One version of one table, and how far the table had expired. */
    public record Pin(String id, long version, Optional<String> expiredBefore) {
        public static Pin of(TableVersion table) {
            return new Pin(table.id(), table.version(), Layouts.of(table).expiredBefore());
        }

        /** Those of the sources that are Delta tables, by name. */
        public static Map<String, Pin> of(List<Source> sources) {
            Map<String, Pin> pins = new TreeMap<>();
            sources.forEach(source -> source.table().ifPresent(table -> pins.put(source.name(), of(table))));
            return pins;
        }

        public boolean hasExpiredSince(Pin earlier) {
            return id.equals(earlier.id) && expiredBefore.isPresent() && !expiredBefore.equals(earlier.expiredBefore);
        }

        private boolean hasRowsOf(SparkSession spark, TableVersion table) {
            return id.equals(table.id())
                    && version <= table.version()
                    && Changes.since(spark, table, version)
                            .filter(changes -> changes.commits().isEmpty())
                            .isPresent();
        }
    }

    /** A checkpoint that a commit has yet to seal. */
    public static Checkpoint of(
            String kind, String definition, String checks, int unfinishedFrom, Optional<Result> result) {
        return new Checkpoint(FORMAT, kind, definition, checks, -1, "", "", unfinishedFrom, result);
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

    public Checkpoint sealed(long version, String files, String state) {
        return new Checkpoint(FORMAT, kind, definition, checks, version, files, state, unfinishedFrom, result);
    }

    /** The word for the step in a job file. */
    public String stepKind() {
        return kind.equals(APPEND) ? LOAD : kind;
    }

    /** Whether the table's rows may be the only copy there is. */
    public boolean isPrimary() {
        return List.of(MIGRATE, APPEND, COPY).contains(kind);
    }

    public Optional<Horizon> horizon() {
        return result.flatMap(Result::horizon);
    }

    public Optional<Integer> asOf() {
        return result.flatMap(Result::asOf);
    }

    /** Whether the table has exactly the files that it had when this was committed. */
    public boolean describes(TableVersion table) {
        return table.version() == version || DataFile.fingerprint(table.files()).equals(files);
    }

    /** Whether it is of this definition, these checks and the table's present files. */
    public boolean isOf(String definition, Checks checks, TableVersion table) {
        return this.definition.equals(definition) && this.checks.equals(checks.fingerprint()) && describes(table);
    }
}
