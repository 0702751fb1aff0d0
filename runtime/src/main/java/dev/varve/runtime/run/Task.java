package dev.varve.runtime.run;

import static org.apache.spark.sql.functions.lit;

import dev.varve.api.spi.Days;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.report.Outcome;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;

/** The work on one table of a job. */
public interface Task extends Operation {
    String UP_TO_DATE = "it is up to date";

    /**
     * What a table of the job will be like once it has run, for those that read it.
     *
     * @param rows a Dataset with its columns, of which the one that its layout adds may be missing
     * @param openEnded whether it may get more columns, from values that are yet to be discovered
     */
    record Promise(Dataset<Row> rows, TableLayout layout, boolean openEnded) {
        /** Of a table whose columns only the data can tell. */
        public static Promise unknown(SparkSession spark) {
            return new Promise(
                    spark.range(0)
                            .select(lit(null).cast(DataTypes.TimestampType).as(Plan.PERIOD)),
                    TableLayout.NONE,
                    true);
        }
    }

    /**
     * What a plan expects a run to do to a table, for those that read it.
     *
     * @param days those whose rows would be replaced
     * @param bytes an estimate of the size of the new rows
     */
    record Forecast(Days days, long bytes, Optional<Integer> asOf, int unfinishedFrom) {}

    /** The names that it reads, of those that a job could write. */
    List<String> inputs();

    /** Whether there is certainly nothing to do. It starts no Spark unless a source needs it. */
    boolean isCurrent(Outcome outcome);

    /** Finds every fault of the definition that can be found before work. */
    Promise check(Upstream upstream);

    /** Says what {@link #run} would do, after {@link #check}. Empty if it would change no rows. */
    Optional<Forecast> plan(Upstream upstream, Outcome outcome);

    /** Throws if the table's rows are not what they should be. */
    void verify(Outcome outcome);
}
