package dev.varve.runtime.spark;

import dev.varve.api.error.VarveException;
import org.apache.spark.sql.AnalysisException;

/** As the cause of a failure, says where in a query's text Spark found the fault. */
public final class SqlPosition extends RuntimeException {
    private static final long serialVersionUID = 1;

    public final String sql;

    // Both count from 0.
    public final int line;
    public final int column;

    private SqlPosition(String sql, int line, int column, Exception cause) {
        super("at line " + (line + 1) + " of the query", cause, false, false);
        this.sql = sql;
        this.line = line;
        this.column = column;
    }

    /** The failure with its position, if Spark's own has one. */
    static VarveException onto(VarveException failure, Exception own, String sql) {
        if (own instanceof AnalysisException analysis
                && analysis.line().isDefined()
                && analysis.startPosition().isDefined()) {
            return failure.causedBy(new SqlPosition(
                    sql,
                    (Integer) analysis.line().get() - 1,
                    (Integer) analysis.startPosition().get(),
                    own));
        }
        return failure;
    }
}
