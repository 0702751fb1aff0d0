package dev.varve.jobs.layout;

import static dev.varve.api.Varve.layout;
import static dev.varve.api.Varve.load;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;
import static dev.varve.api.Varve.pivot;
import static dev.varve.api.Varve.retention;
import static dev.varve.api.Varve.select;
import static dev.varve.api.Varve.sql;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.Varve;
import dev.varve.api.report.TableInfo;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** delta-rs, which shares no code with Spark, reads each kind of table with the same rows. */
class OtherReadersIT extends Sandbox {
    private static final String READER =
            """
import json, os, sys, pyarrow
from deltalake import DeltaTable, QueryBuilder
for folder in sys.argv[1:]:
    rows = QueryBuilder().register("t", DeltaTable(folder)).execute("select * from t").read_all()
    print(json.dumps(pyarrow.table(rows).to_pylist(), default=lambda value: value.isoformat() if hasattr(value, "isoformat") else float(value)), flush=True)
os._exit(0)
""";

    @Test
    void deltaRsReadsEveryKindOfTable(@TempDir Path plain) {
        String python = System.getenv("DELTALAKE_PYTHON");
        assumeTrue(python != null, "DELTALAKE_PYTHON does not name a Python that has deltalake");
        String rows =
                "SELECT id, timestamp_seconds(1772323200 + id * 50000) AS ts, TIMESTAMP_NTZ'2026-03-01 10:00:00' AS wall, array(named_struct('a', id)) AS list, 1.5BD AS fee, nullif(string(id % 3), '0') AS name FROM range(4)";
        export("p_20260301", "parquet", rows);
        export("p_20260302", "parquet", rows.replace("SELECT", "SELECT true AS added,"));
        write("h_2026030109.csv", "id\n1\n");
        Map<String, Step<?>> tables = new TreeMap<>(Map.of(
                "t.copied",
                migrate("p_{yyyyMMdd}"),
                "t.hourly",
                migrate().origin("a b", "h_{yyyyMMddHH}.csv"),
                "t.by_hour",
                migrate("p_{yyyyMMdd}")
                        .layout(layout().partition("ts", Grain.HOUR).cluster("name")),
                "t.by_range",
                load("p_20260301").layout(layout().partitionByRange("id", 1, 3, 1)),
                "t.by_ingestion",
                load("p_20260301").layout(layout().partitionByIngestion(Grain.DAY)),
                "t.pivot",
                pivot("t.copied").per(Grain.DAY).across("name").measure("n", sum("fee")),
                "t.retention",
                retention("t.copied").entity("id"),
                "t.selected",
                select("t.by_hour").columns("id", "list"),
                "t.queried",
                Varve.sql("SELECT max(wall) AS wall FROM t.copied"),
                "t.day_{yyyyMMdd}",
                select("t.copied")));
        Job job = Varve.job().relativeTo(folder.toString());
        for (Map.Entry<String, Step<?>> table : tables.entrySet()) {
            job = job.table(table.getKey(), table.getValue());
        }
        Engine engine = engine().warehouse(plain.toString());
        engine.run(job);
        engine.copy("t.copied", "t.relaid", options());
        engine.relayout("t.relaid", layout().partition("wall", Grain.MONTH), options());

        List<TableInfo> made = engine.tables();
        List<String> read = launch(
                        Map.of(),
                        python,
                        Stream.concat(Stream.of("-c", READER), made.stream().map(table -> table.location()
                                        .replaceFirst("^file:", "")))
                                .toArray(String[]::new))
                .ok()
                .out()
                .lines()
                .toList();
        assertThat(read).hasSize(12);
        for (int i = 0; i < made.size(); i++) {
            Dataset<Row> ours = sql("SELECT * FROM delta.`" + made.get(i).location() + "`");
            Dataset<Row> theirs = TestSpark.SPARK
                    .read()
                    .schema(ours.schema())
                    .option("mode", "FAILFAST")
                    .json(TestSpark.SPARK.createDataset(List.of(read.get(i)), Encoders.STRING()));
            assertThat(theirs.collectAsList())
                    .as(made.get(i).name())
                    .isNotEmpty()
                    .containsExactlyInAnyOrderElementsOf(ours.collectAsList());
        }
    }
}
