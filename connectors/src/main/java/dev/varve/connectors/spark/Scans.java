package dev.varve.connectors.spark;

import dev.varve.connectors.storage.StoredFile;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.PlanExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.ReturnAnswer;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.datasources.FileIndex;
import scala.collection.immutable.Seq;

/** Finds the file scans that a Dataset would run, and runs none. */
public final class Scans {
    /** One scan, with the stored columns that it reads, and the filters that are known before it runs. */
    public record Scan(
            FileIndex index, List<String> columns, List<Expression> partitionFilters, List<Expression> dataFilters) {
        public List<StoredFile> files() {
            return Scala.list(index.listFiles(Scala.seq(partitionFilters), Scala.seq(dataFilters))).stream()
                    .flatMap(folder -> Scala.list(folder.files()).stream())
                    .map(file -> StoredFile.of(file.fileStatus()))
                    .toList();
        }
    }

    private Scans() {}

    public static List<Scan> of(Dataset<Row> rows) {
        LogicalPlan optimized = rows.queryExecution().optimizedPlan();
        return Stream.concat(Stream.of(optimized), Scala.list(optimized.subqueriesAll()).stream())
                .map(plan -> rows.sparkSession()
                        .sessionState()
                        .planner()
                        .plan(new ReturnAnswer(plan))
                        .next())
                .flatMap(plan -> Scala.<SparkPlan>list(plan.collectLeaves()).stream())
                .filter(FileSourceScanExec.class::isInstance)
                .map(FileSourceScanExec.class::cast)
                .map(scan -> new Scan(
                        scan.relation().location(),
                        List.of(scan.requiredSchema().fieldNames()),
                        known(scan.partitionFilters()),
                        known(scan.dataFilters())))
                .toList();
    }

    private static List<Expression> known(Seq<Expression> filters) {
        return Scala.list(filters).stream()
                .filter(filter -> !filter.exists(part -> part instanceof PlanExpression))
                .toList();
    }
}
