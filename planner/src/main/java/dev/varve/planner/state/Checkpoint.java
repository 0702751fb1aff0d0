package dev.varve.planner.state;

import dev.varve.api.spi.Days;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.time.Horizon;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * What a table's rows were made from. It is a table property, committed with the rows, so it rolls back with them.
 *
 * @param kind the kind of step; an appending load is {@code append}
 * @param definition a fingerprint of all that decides the rows, the source aside
 * @param checks a fingerprint of the checks that the rows passed
 * @param version the table version that this was committed as
 * @param files a fingerprint of the table's files at that version
 * @param state the file in the table's state folder that holds the rest, or empty text
 * @param unfinishedFrom the day from which on all the table's rows are provisional, open or yet to come
 * @param missing the earlier days whose rows lack what some shard has yet to bring
 * @param fromShards whether it is computed from a migrated table that expects no more shards, as under {@code gaps: empty}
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
        Days missing,
        boolean fromShards,
        Optional<Result> result) {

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
        Result naming(List<PivotColumns.Given> given) {
            return new Result(source, others, repeatable, inputs, horizon, asOf, pending, expired, given);
        }
    }

    /** A stored checkpoint may lack {@code missing}. */
    public Checkpoint {
        missing = Objects.requireNonNullElse(missing, Days.NONE);
    }

    /** A checkpoint that a commit has yet to seal. */
    public static Checkpoint of(
            String kind, String definition, String checks, Days unfinished, Optional<Result> result) {
        int from = unfinished.endlessFrom();
        return new Checkpoint(
                FORMAT, kind, definition, checks, -1, "", "", from, unfinished.upTo(from - 1), false, result);
    }

    public Checkpoint sealed(long version, String files, String state) {
        return new Checkpoint(
                FORMAT, kind, definition, checks, version, files, state, unfinishedFrom, missing, fromShards, result);
    }

    public Checkpoint withFromShards(boolean computedFromShards) {
        return new Checkpoint(
                format,
                kind,
                definition,
                checks,
                version,
                files,
                state,
                unfinishedFrom,
                missing,
                computedFromShards,
                result);
    }

    /** Whether a day on which it has no rows, and expects none, is known to be empty. */
    public boolean followsShards() {
        return fromShards || kind.equals(MIGRATE);
    }

    /** The days on which more rows are expected. */
    public Days unfinished() {
        return missing.union(Days.from(unfinishedFrom));
    }

    /** With the names that a pivot's columns turned out to have. */
    public Checkpoint naming(List<PivotColumns.Given> names) {
        Optional<Result> named = result.map(was -> was.naming(names));
        return new Checkpoint(
                format, kind, definition, checks, version, files, state, unfinishedFrom, missing, fromShards, named);
    }

    /** That of a result, with the definition and the pins that it has under its inputs' new names. */
    public Checkpoint renamed(String defined, Map<String, Pin> others) {
        Optional<Result> pinned = result.map(was -> new Result(
                was.source,
                others,
                was.repeatable,
                was.inputs,
                was.horizon,
                was.asOf,
                was.pending,
                was.expired,
                was.names));
        return new Checkpoint(
                format, kind, defined, checks, version, files, state, unfinishedFrom, missing, fromShards, pinned);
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
}
