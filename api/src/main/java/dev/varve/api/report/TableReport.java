package dev.varve.api.report;

import java.util.List;
import java.util.Optional;

/** What became of one table. */
public interface TableReport {
    /** The table's name in the job. */
    String table();

    /** What was done. */
    Action action();

    /** Why it was done or, after a failure, what went wrong. */
    String reason();

    /** The steps of the work, in order. It is empty if there is nothing to do. */
    List<PlannedAction> actions();

    /** The days whose rows were replaced. It is empty for a table without periods. */
    List<DayRange> replaced();

    /** The table's versions before and after the run, if the run committed any. A view and a dated name have none. */
    Optional<VersionRange> versions();

    /** The rows computed or copied. */
    long rowsWritten();

    /** The size of the source files that were opened, as stored. */
    long bytesRead();

    /** In a plan, the files that the run would open, where they can be told. */
    Optional<Cost> cost();

    /** In a diff, how the table would differ. It is empty for one that failed or was skipped. */
    Optional<Difference> difference();

    /** The time taken. */
    long millis();

    /** What deserves a look, though it did not stop the run. */
    List<String> warnings();

    /** Further findings for people, a line or a block each: a survey of shards, a proof, a plan. */
    List<String> details();
}
