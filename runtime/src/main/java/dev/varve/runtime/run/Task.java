package dev.varve.runtime.run;

import dev.varve.api.spi.Days;
import dev.varve.runtime.report.Outcome;
import java.util.Optional;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The work on one table of a job. */
public interface Task {
    /**
     * What a table of the job will be like once it has run, for those that read it.
     *
     * @param rows a Dataset with its columns
     * @param openEnded whether it may get more columns, from values that are yet to be discovered
     */
    record Promise(Dataset<Row> rows, Optional<String> defaultTime, boolean openEnded) {}

    /**
     * What a plan expects a run to do to a table, for those that read it.
     *
     * @param days those whose rows would be replaced
     * @param bytes an estimate of the size of the new rows
     */
    record Forecast(Days days, long bytes, Optional<Integer> asOf, int unfinishedFrom) {}

    Target target();

    /** The folder of the table that it reads, if it reads one that a job could write. */
    Optional<Path> input();

    /** Whether there is certainly nothing to do. It starts no Spark unless a source needs it. */
    boolean isCurrent(Outcome outcome);

    /** Finds every fault of the definition that can be found before work. {@code input} is set if that is yet to run. */
    Promise check(Optional<Promise> input);

    /** Says what {@link #run} would do, after {@link #check}. Empty if it would change no rows. */
    Optional<Forecast> plan(Optional<Forecast> input, Outcome outcome);

    /** Brings the table up to date. The caller holds its lock. */
    void run(Outcome outcome);

    /** Throws if the table's rows are not what they should be. */
    void verify(Outcome outcome);
}
