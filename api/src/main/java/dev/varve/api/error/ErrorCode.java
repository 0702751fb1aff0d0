package dev.varve.api.error;

/** The kinds of failure. A code keeps its name and its exit code; more may be added. */
public enum ErrorCode {
    RUN_FAILED(
            1,
            "Spark, the storage or a destination failed.",
            "Run the job again, which is safe. If it fails again, add `--verbose` to see the log."),
    SOURCE_CHANGED(
            1,
            "A shard changed while Varve was reading it.",
            "Wait until the export has finished, and run the job again."),
    INVALID_JOB(
            2,
            "A job or an argument is malformed, is incomplete, or contradicts itself.",
            "Correct the place that the message points at. `varve plan` checks a job without running it."),
    UNKNOWN_KEY(
            2,
            "A job file has a key that means nothing where it stands.",
            "Check the key's spelling, and its indentation. `varve schema` lets an editor check both."),
    UNKNOWN_COLUMN(
            2,
            "SQL or an option names a column that is not there.",
            "Correct the name. `varve show TABLE` lists a table's columns."),
    UNKNOWN_SOURCE(
            2,
            "A table, view, file or pattern is not there.",
            "Check the name, and `--warehouse`. A path in a job file starts from that file's folder. `varve ls` lists the tables."),
    INVALID_SQL(
            2,
            "SQL does not parse, calls an unknown function, or looks at other rows where it may see only one.",
            "Write it in Spark's SQL. Put aggregates in `measures`, and windows, joins or subqueries in a `sql` step."),
    WRONG_TYPE(
            2,
            "An expression has a type that does not suit its use, such as a sum of text.",
            "Cast the expression, or give the column its type with `types` where it is migrated or loaded."),
    CYCLE(
            2,
            "Tables are built on each other, so none can be built first.",
            "Make one of the tables in the message read something else."),
    WOULD_LOSE_DATA(
            2,
            "The run would overwrite rows that Varve cannot compute again, or that belong to someone else.",
            "Write to another name. If those rows may go, do as the message says, which is usually `--allow-loss TABLE`."),
    FILTER_REQUIRED(
            2,
            "A query would read all of a table whose layout has `requireFilter`.",
            "Add a condition on the column that the table is partitioned by."),
    TOO_MANY_BYTES(
            2,
            "The work would read more bytes than `--max-bytes` allows.",
            "Narrow the days or the filter, or raise the limit."),
    UNSUPPORTED_VERSION(
            2,
            "A later release wrote the table, the table needs an unknown Delta feature, or this jar does not suit the cluster's Spark and Delta.",
            "Upgrade Varve, or take the jar that the message names."),
    BAD_SETUP(
            2,
            "The process lacks something that only you can give it: access, memory, a library, a secret or a setting.",
            "Supply what the message names, and run the job again."),
    BAD_DATA(
            3,
            "A file or a record cannot be read, or SQL met a value that it cannot work with.",
            "Correct or export again the file that the message names. `maxBadRecords` keeps bad records of text aside, and `try_cast` turns a bad value into NULL."),
    SCHEMA_CONFLICT(
            3,
            "Shards disagree on a field's type, and no wider type holds all its values.",
            "State the type that you want with `types`, or leave the field out with `drop`."),
    MISSING_SHARDS(
            3,
            "A day has no shard, and the job has `gaps: fail`.",
            "Deliver the missing shards, or let gaps be a warning."),
    SHARD_SHRANK(
            3,
            "A shard that was exported again has lost over half of its rows. That is often an export that was cut short.",
            "Export it again. If it really is smaller, run with `--allow-loss TABLE`."),
    LIMIT_EXCEEDED(
            3, "The data passes one of Varve's stated limits.", "Filter or split the input, as the message says."),
    CHECK_FAILED(
            3,
            "The new rows break one of the table's checks, or a promise such as `required` or `reach`. The table is as it was.",
            "Correct the source rows or the check. With `severity: warn`, a check only warns."),
    VERIFICATION_FAILED(
            3,
            "A table differs from its shards, from a rebuild, or from what was published.",
            "Keep the shards. Find out who else writes there, and then run with `--rebuild`."),
    ROWS_EXPIRED(
            3,
            "A result cannot take a change, because that needs source rows which have expired.",
            "Bring those days back to the source, or accept a result without them as the message says."),
    TABLE_BUSY(
            4,
            "Another run holds the table, or committed to it first.",
            "Run the job again when the other run has ended.");

    private final int exitCode;
    private final String cause;
    private final String remedy;

    ErrorCode(int exitCode, String cause, String remedy) {
        this.exitCode = exitCode;
        this.cause = cause;
        this.remedy = remedy;
    }

    /** The command line's exit code: 1 to retry, 2 to change the job, 3 for a fault in the data, 4 for a busy table. */
    public int exitCode() {
        return exitCode;
    }

    /** What failures of this kind have in common, in words that may change. */
    public String cause() {
        return cause;
    }

    /** What usually mends them. A failure's own {@link VarveException#fix} is more exact. */
    public String remedy() {
        return remedy;
    }
}
