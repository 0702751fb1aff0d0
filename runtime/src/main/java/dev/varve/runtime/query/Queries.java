package dev.varve.runtime.query;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.SparkErrors;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.CompoundBody;
import org.apache.spark.sql.catalyst.plans.logical.InsertIntoDir;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ParsedStatement;

/** Spark SQL over a warehouse. */
public final class Queries {
    private Queries() {}

    /** Refuses any statement that could write. */
    public static Dataset<Row> run(Workspace workspace, String sql) {
        SparkSession spark = workspace.spark();
        String catalog = "spark.sql.catalog." + WarehouseCatalog.NAME;
        spark.conf().set(catalog, WarehouseCatalog.class.getName());
        spark.conf()
                .set(
                        catalog + "." + WarehouseCatalog.ROOT,
                        workspace.warehouse().root().toString());
        spark.conf().set("spark.sql.defaultCatalog", WarehouseCatalog.NAME);
        try {
            LogicalPlan plan = spark.sessionState().sqlParser().parsePlan(sql);
            if (plan.exists(node -> node instanceof Command
                    || node instanceof ParsedStatement
                    || node instanceof InsertIntoDir
                    || node instanceof CompoundBody
                    || node.nodeName().matches(".*(Execute|Call|Restore).*"))) {
                throw new VarveException(
                        ErrorCode.INVALID_SQL,
                        "query runs only queries, which change nothing",
                        "write a SELECT; show describes a table");
            }
            return spark.sql(sql, workspace.variables());
        } catch (Exception e) {
            VarveException failure = SparkErrors.inQuery(e);
            throw failure.code() == ErrorCode.UNKNOWN_SOURCE
                    ? workspace.warehouse().noSuchTable(failure.culprit(), List.of())
                    : failure;
        }
    }
}
