package dev.varve.jobs.testing;

import dev.varve.jobs.launch.SparkLauncher;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** The one Spark session of all tests. Its settings are ones that Varve must neither depend on nor change. */
public final class TestSpark {
    public static final SparkSession SPARK = new SparkLauncher(Map.of(
                    "spark.sql.shuffle.partitions",
                    "2",
                    "spark.sql.codegen.factoryMode",
                    "NO_CODEGEN",
                    "spark.sql.codegen.wholeStage",
                    "false",
                    "spark.sql.session.timeZone",
                    "America/Chicago",
                    "spark.sql.sources.partitionOverwriteMode",
                    "dynamic",
                    "spark.sql.ansi.enabled",
                    "false",
                    "spark.sql.datetime.java8API.enabled",
                    "true",
                    "spark.databricks.delta.allFilesInCrc.verificationMode.forceOnNonUTC.enabled",
                    "false",
                    "spark.hadoop.fs.watched.impl",
                    WatchedFiles.class.getName(),
                    "spark.sql.warehouse.dir",
                    new File("target/catalog-" + UUID.randomUUID()).getAbsolutePath()))
            .get();

    /** Over a few rows, generating code takes longer than running it, so only some tests ask for it, with these. */
    public static final Map<String, String> GENERATED_CODE =
            Map.of("spark.sql.codegen.factoryMode", "FALLBACK", "spark.sql.codegen.wholeStage", "true");

    private TestSpark() {}

    /** Each row as its values with spaces between. */
    public static List<String> lines(Dataset<Row> rows) {
        return rows.collectAsList().stream().map(row -> row.mkString(" ")).toList();
    }

    /** Makes a temporary view of a query, and returns its name. */
    public static String view(String query) {
        return view(SPARK.sql(query));
    }

    public static String view(Dataset<Row> rows) {
        String name = "view_" + UUID.randomUUID().toString().replace("-", "");
        rows.createOrReplaceTempView(name);
        return name;
    }
}
