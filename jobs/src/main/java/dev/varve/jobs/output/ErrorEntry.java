package dev.varve.jobs.output;

import dev.varve.api.error.ErrorCode;

/** What the manual and {@code varve errors} say of a code: what its failures have in common, and what usually mends them. */
public record ErrorEntry(String cause, String fix) {
    public static ErrorEntry of(ErrorCode code) {
        return switch (code) {
            case RUN_FAILED ->
                new ErrorEntry(
                        "Spark, the storage or a destination failed.",
                        "Run the job again, which is safe. If it fails again, add `--verbose` to see the log.");
            case SOURCE_CHANGED ->
                new ErrorEntry(
                        "A shard changed while Varve was reading it.",
                        "Wait until the export has finished, and run the job again.");
            case INVALID_JOB ->
                new ErrorEntry(
                        "A job or an argument is malformed, is incomplete, or contradicts itself.",
                        "Correct the place that the message points at. `varve plan` checks a job without running it.");
            case UNKNOWN_KEY ->
                new ErrorEntry(
                        "A job file has a key that means nothing where it stands.",
                        "Check the key's spelling, and its indentation. `varve schema` lets an editor check both.");
            case UNKNOWN_COLUMN ->
                new ErrorEntry(
                        "SQL or an option names a column that is not there.",
                        "Correct the name. `varve show TABLE` lists a table's columns.");
            case UNKNOWN_SOURCE ->
                new ErrorEntry(
                        "A table, view, file or pattern is not there.",
                        "Check the name, and `--warehouse`. A path in a job file starts from that file's folder. `varve ls` lists the tables.");
            case INVALID_SQL ->
                new ErrorEntry(
                        "SQL does not parse, calls an unknown function, or looks at other rows where it may see only one.",
                        "Write it in Spark's SQL. Put aggregates in `measures`, and windows, joins or subqueries in a `sql` step.");
            case WRONG_TYPE ->
                new ErrorEntry(
                        "An expression has a type that does not suit its use, such as a sum of text.",
                        "Cast the expression, or give the column its type with `types` where it is migrated or loaded.");
            case CYCLE ->
                new ErrorEntry(
                        "Tables are built on each other, so none can be built first.",
                        "Make one of the tables in the message read something else.");
            case WOULD_LOSE_DATA ->
                new ErrorEntry(
                        "The run would overwrite rows that Varve cannot compute again, or that belong to someone else.",
                        "Write to another name. If those rows may go, do as the message says, which is usually `--allow-loss TABLE`.");
            case OTHER_OWNER ->
                new ErrorEntry(
                        "A table, an extract or a publication belongs to another warehouse or job.",
                        "Write somewhere else, or try the job with `--defer`. To take it over, give"
                                + " `--allow-loss TABLE`.");
            case CANNOT_ROLL_BACK ->
                new ErrorEntry(
                        "A run cannot be rolled back exactly, and nothing was changed.",
                        "Roll later runs back first. Or run the job as it was before, which computes its tables again.");
            case DESTINATION_REFUSED ->
                new ErrorEntry(
                        "A destination refuses the table, and a retry would meet the same refusal.",
                        "Change the table or the destination, as the message says. The job's own tables go on.");
            case AMBIGUOUS_JOB ->
                new ErrorEntry(
                        "The job can be read in ways that give different answers, such as `first` over rows that"
                                + " have no stated order.",
                        "Say which you mean, with the key that the message names.");
            case FILTER_REQUIRED ->
                new ErrorEntry(
                        "A query would read all of a table whose layout has `requireFilter`.",
                        "Add a condition on the column that the table is partitioned by.");
            case TOO_MANY_BYTES ->
                new ErrorEntry(
                        "The work would read more bytes than `--max-bytes` allows.",
                        "Narrow the days or the filter, or raise the limit.");
            case UNSUPPORTED_VERSION ->
                new ErrorEntry(
                        "A later release wrote the table, the table needs an unknown Delta feature, or this jar does not suit the cluster's Spark and Delta.",
                        "Upgrade Varve, or take the jar that the message names.");
            case BAD_SETUP ->
                new ErrorEntry(
                        "The process lacks something that only you can give it: access, memory, a library, a secret or a setting.",
                        "Supply what the message names, and run the job again.");
            case BAD_DATA ->
                new ErrorEntry(
                        "A file or a record cannot be read, or SQL met a value that it cannot work with.",
                        "Correct or export again the file that the message names. `maxBadRecords` keeps bad records of text aside, and `try_cast` turns a bad value into NULL.");
            case SCHEMA_CONFLICT ->
                new ErrorEntry(
                        "Shards disagree on a field's type, or a file shares no column with the others.",
                        "State the type with `types`. Take a stray file out, or join its columns with `rename`.");
            case MISSING_SHARDS ->
                new ErrorEntry(
                        "An export lacks some of its parts, or a day has no shard and the job has `gaps: fail`.",
                        "Deliver what is missing. Give an origin that has ended `until`, or set `gaps` to `report`."
                                + " `--allow-loss TABLE` takes the parts that are there.");
            case SHARD_SHRANK ->
                new ErrorEntry(
                        "A shard, or the files of a load, have under half of the rows that they would replace."
                                + " That is often an export that was cut short.",
                        "Export it again. If it really is smaller, run with `--allow-loss TABLE`."
                                + " If it often is, add `mayShrink: true`.");
            case AMBIGUOUS_DATA ->
                new ErrorEntry(
                        "The input can be read in ways that give different rows. Examples are a part left over from"
                                + " an older export, an appended file that has changed, and a row of totals.",
                        "Remove the file that the message names, or say what you mean with the key that it names.");
            case NOT_ERASED ->
                new ErrorEntry(
                        "Someone who was erased would come back, or a purge knows of a place that may still hold them.",
                        "Put the request back, or clean the place that the message names. `--allow-loss TABLE` lets"
                                + " the rows come back, and `purge --waive PLACE` vouches for a place.");
            case LIMIT_EXCEEDED ->
                new ErrorEntry(
                        "The data passes one of Varve's stated limits.",
                        "Filter or split the input, as the message says.");
            case CHECK_FAILED ->
                new ErrorEntry(
                        "The new rows break one of the table's checks or constraints. The table is as it was.",
                        "Correct the source rows or the check. With `severity: warn`, a check only warns.");
            case VERIFICATION_FAILED ->
                new ErrorEntry(
                        "A table differs from its shards, from a rebuild, or from what was published. Or a query"
                                + " depends on more days than its `reach` says.",
                        "Keep the shards. Find out who else writes there, and then run with `--rebuild`."
                                + " For a query, widen its `reach`.");
            case TEST_FAILED ->
                new ErrorEntry(
                        "A table's rows are not those that one of the job's tests expects.",
                        "Correct the table's definition or, if the change is meant, the rows under `expect`.");
            case ROWS_EXPIRED ->
                new ErrorEntry(
                        "A result cannot take a change, because that needs source rows which have expired.",
                        "Bring those days back to the source, or accept a result without them as the message says.");
            case TABLE_BUSY ->
                new ErrorEntry(
                        "Another run holds the table, or committed to it first.",
                        "Run the job again when the other run has ended.");
        };
    }
}
