package dev.varve.runtime.migration;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Joiner;
import dev.varve.connectors.delta.PlainParquetEngine;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import io.delta.kernel.Snapshot;
import io.delta.kernel.TableManager;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.internal.InternalScanFileUtils;
import io.delta.kernel.internal.ScanImpl;
import io.delta.kernel.internal.actions.AddFile;
import java.util.List;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.delta.DeltaLog;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The reader of checkpoints for Spark 4.0, on every Spark, against what Delta's Spark code reads from the same log. */
class PlainParquetEngineTest extends EngineSandbox {
    @ParameterizedTest
    @ValueSource(strings = {"classic", "v2"})
    void aCheckpointGivesTheTablesFilesAndProperties(String policy) {
        sql(
                """
                CREATE TABLE <app.t> USING delta PARTITIONED BY (p) TBLPROPERTIES (
                delta.enableDeletionVectors = true, delta.checkpointInterval = 1, delta.checkpointPolicy = '%s', note = 'é')
                AS SELECT id, nullif(id %% 3, 0) AS p FROM range(0, 12, 1, 1)"""
                        .formatted(policy));
        sql("DELETE FROM <app.t> WHERE id = 4 OR p = 2");
        List<String> expected = DeltaLog.forTable(
                        TestSpark.SPARK, location("app.t").toString())
                .unsafeVolatileSnapshot()
                .allFiles()
                .selectExpr("concat_ws(' ', path, size, partitionValues.p, deletionVector.cardinality, stats) AS file")
                .as(Encoders.STRING())
                .collectAsList();
        delete(location("app.t").resolve("_delta_log/00000000000000000000.json"));
        files(location("app.t"), "\\d+\\.crc").forEach(this::delete);

        Engine engine = new PlainParquetEngine(TestSpark.SPARK.sessionState().newHadoopConf());
        Snapshot snapshot =
                TableManager.loadSnapshot("file:" + location("app.t")).build(engine);
        List<String> read = ((ScanImpl) snapshot.getScanBuilder().build())
                .getScanFiles(engine, true).toInMemoryList().stream()
                        .flatMap(batch -> batch.getRows().toInMemoryList().stream())
                        .map(PlainParquetEngineTest::describe)
                        .toList();

        assertThat(read).hasSize(2).containsExactlyInAnyOrderElementsOf(expected);
        assertThat(snapshot.getPartitionColumnNames()).containsExactly("p");
        assertThat(snapshot.getTableProperties()).containsEntry("note", "é");
    }

    private static String describe(io.delta.kernel.data.Row row) {
        AddFile file = new AddFile(row.getStruct(InternalScanFileUtils.ADD_FILE_ORDINAL));
        return Joiner.on(' ')
                .skipNulls()
                .join(
                        file.getPath(),
                        file.getSize(),
                        InternalScanFileUtils.getPartitionValues(row).get("p"),
                        file.getDeletionVector()
                                .map(vector -> vector.getCardinality())
                                .orElse(null),
                        file.getStatsJson().orElseThrow());
    }
}
