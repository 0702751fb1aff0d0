package dev.varve.api.error;

/** The kinds of failure. A code keeps its name and its exit code; more may be added. */
public enum ErrorCode {
    /** Spark or the storage failed. A retry is safe. */
    RUN_FAILED(1),
    /** A shard changed while it was being read. A retry is safe. */
    SOURCE_CHANGED(1),
    /** A job or an argument is malformed, incomplete or contradicts itself. */
    INVALID_JOB(2),
    /** A job file has a key that means nothing where it stands. */
    UNKNOWN_KEY(2),
    /** SQL or an option names a column that is not there. */
    UNKNOWN_COLUMN(2),
    /** A table, view, file or pattern that is not there. */
    UNKNOWN_SOURCE(2),
    /** SQL that does not parse or resolve, or that does not work on one row at a time. */
    INVALID_SQL(2),
    /** An expression whose type does not suit its use. */
    WRONG_TYPE(2),
    /** Tables that are built on each other. */
    CYCLE(2),
    /** The run would overwrite rows that cannot be recomputed. */
    WOULD_LOSE_DATA(2),
    /** A table, an extract or a publication belongs to another warehouse or job. */
    OTHER_OWNER(2),
    /** A run cannot be rolled back exactly. */
    CANNOT_ROLL_BACK(2),
    /** A destination refuses the table, and will until someone changes one of them. */
    DESTINATION_REFUSED(2),
    /** The job can be read in ways that give different answers. */
    AMBIGUOUS_JOB(2),
    /** A query has no filter that skips partitions of a table that requires one. */
    FILTER_REQUIRED(2),
    /** The work would read more than its stated limit of bytes. */
    TOO_MANY_BYTES(2),
    /** The table was written by a later release or needs an unknown Delta feature, or the cluster has versions that this one does not support. */
    UNSUPPORTED_VERSION(2),
    /** The process lacks something that only its user can give it: access, memory, a library or a setting. */
    BAD_SETUP(2),
    /** A record or a file that cannot be read, or a value that SQL cannot work with. */
    BAD_DATA(3),
    /** Shards disagree on a field's type in a way that no lossless widening settles. */
    SCHEMA_CONFLICT(3),
    /** Shards are missing, and gaps were declared a failure. */
    MISSING_SHARDS(3),
    /** A re-exported shard has lost over half of its rows. */
    SHARD_SHRANK(3),
    /** The input can be read in ways that give different rows. */
    AMBIGUOUS_DATA(3),
    /** Someone who was erased would come back, or may still be held somewhere. */
    NOT_ERASED(3),
    /** The data passes one of the stated limits. */
    LIMIT_EXCEEDED(3),
    /** One of a table's checks does not hold. */
    CHECK_FAILED(3),
    /** Rows differ from their shard, or a result from its rebuild. */
    VERIFICATION_FAILED(3),
    /** A table's rows are not those that one of the job's tests expects. */
    TEST_FAILED(3),
    /** A result cannot take a change, since that needs source rows which have expired. */
    ROWS_EXPIRED(3),
    /** Another run holds the table, or won the commit. */
    TABLE_BUSY(4);

    private final int exitCode;

    ErrorCode(int exitCode) {
        this.exitCode = exitCode;
    }

    /** The command line's exit code: 1 to retry, 2 to change the job, 3 for a fault in the data, 4 for a busy table. */
    public int exitCode() {
        return exitCode;
    }

    /** Internal. A failure of this kind, with its remedy, which may be empty. */
    public VarveException failure(String problem, String fix) {
        return new VarveException(this, problem, fix);
    }
}
