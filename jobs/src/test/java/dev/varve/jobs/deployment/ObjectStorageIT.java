package dev.varve.jobs.deployment;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.statistics.IOStatisticsSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Shards, job, warehouse, state and extracts on s3a://, served by SeaweedFS. */
@Tag(Sandbox.DEPLOYMENT)
class ObjectStorageIT extends Sandbox {
    private static final String LAKE = "s3a://lake/";
    private static ObjectStore store;
    private static Map<String, String> settings;
    private static Storage storage;

    @BeforeAll
    static void startTheStore(@TempDir java.nio.file.Path data) throws IOException {
        store = ObjectStore.start(
                data,
                """
                "name": "test", "credentials": [{"accessKey": "test-key", "secretKey": "test-secret"}]""");
        settings = ObjectStore.settings(store.port(), "SimpleAWSCredentialsProvider");
        settings.putAll(Map.of("fs.s3a.access.key", "test-key", "fs.s3a.secret.key", "test-secret"));
        Configuration hadoop = new Configuration();
        settings.forEach(hadoop::set);
        storage = new Storage(hadoop);
        // The store makes a bucket on the first write to it.
        touch("first");
    }

    @AfterAll
    static void stopTheStore() {
        store.close();
    }

    private static void touch(String name) {
        ObjectStore.touch(storage, new Path(LAKE + name));
    }

    private static void put(String name, String text) {
        storage.write(new Path(LAKE + name), text.getBytes(StandardCharsets.UTF_8));
    }

    private static String get(String name) {
        return new String(storage.read(new Path(LAKE + name)), StandardCharsets.UTF_8);
    }

    @Test
    void aJobRunsRefreshesAndIsKeptUpWithNothingLocal() throws IOException {
        List<java.nio.file.Path> shards = files(ROOT.resolve("examples/shop/shards"), ".*\\.csv");
        shards.subList(0, 26).forEach(shard -> put("my shop/shards/" + shard.getFileName(), text(shard)));
        put("my shop/job.yaml", text(ROOT.resolve("examples/shop/job.yaml")) + "    extract: out/active-*.csv\n");
        Job job =
                JobFile.read(storage.configuration(), LAKE + "my shop/job.yaml").job();
        Engine engine = engine(settings).warehouse(LAKE + "warehouse");
        engine.run(job);
        shards.subList(26, 28).forEach(shard -> put("my shop/shards/" + shard.getFileName(), text(shard)));
        RunReport night = engine.run(job, options().report(LAKE + "report.html").result(LAKE + "result.json"));

        assertThat(night.tables()).allMatch(table -> table.action() == Action.REFRESHED);
        assertThat(night.table("mart.retention").bytesRead())
                .as("stored states stand in for old days")
                .isLessThan(engine.table("shop.events").bytes() / 2);
        assertThat(engine.run(job).tables()).allMatch(table -> table.action() == Action.UNCHANGED);
        engine.verify(job);
        varve("run", ROOT.resolve("examples/shop/job.yaml").toString()).ok();
        assertThat(engine.tables()).hasSize(5).allSatisfy(table -> assertThat(
                        TestSpark.lines(engine.query("SELECT * FROM " + table.name())))
                .containsExactlyInAnyOrderElementsOf(query("SELECT * FROM " + table.name())));
        assertThat(get("my shop/out/active-000000000000.csv")).hasLineCount(29);
        assertThat(get("result.json")).contains(night.id());
        assertThat(get("report.html")).contains("mart.retention").doesNotContain("test-secret");
        assertThat(engine.history()).hasSize(3);

        engine.extract(
                "shop.events",
                extract(LAKE + "parquet/e_{yyyyMMdd}.parquet").where("shard_date < '2026-03-05'"),
                options());
        engine.run(Varve.job()
                .table(
                        "app.copied",
                        migrate(LAKE + "parquet/e_{yyyyMMdd}.parquet").dateColumn("exported")));
        engine.relayout("app.copied", layout().partition("ts", MONTH).cluster("user_id"), options());
        assertThat(TestSpark.lines(engine.query("SELECT count(ts) FROM app.copied")))
                .isEqualTo(query("SELECT count(*) FROM shop.events WHERE shard_date < '2026-03-05'"));
        Job renamed = Varve.job()
                .table(
                        "old.copied",
                        migrate(LAKE + "parquet/e_{yyyyMMdd}.parquet")
                                .dateColumn("exported")
                                .formerly("app.copied"));
        assertThat(engine.run(renamed).table("old.copied").rowsWritten()).isZero();
        assertThat(storage.hasFiles(new Path(LAKE + "warehouse/app/copied"))).isFalse();
        engine.rollback(
                engine.history()
                        .filter(run -> run.json().contains("\"rename\""))
                        .findFirst()
                        .orElseThrow()
                        .id(),
                options());
        assertThat(storage.hasFiles(new Path(LAKE + "warehouse/old/copied"))).isFalse();
        assertThat(TestSpark.lines(engine.query("SELECT count(ts) FROM app.copied")))
                .isEqualTo(query("SELECT count(*) FROM shop.events WHERE shard_date < '2026-03-05'"));
        engine.drop("app.copied", options().allowLoss("app.copied"));
        assertThat(storage.hasFiles(new Path(LAKE + "warehouse/app/copied"))).isFalse();
        assertThat(engine.tables()).hasSize(5);
        engine.run(Varve.job().table("app.copied", Varve.sql("SELECT 1 AS again")));
        assertThat(engine.table("app.copied").version()).isZero();
    }

    @Test
    void thousandsOfFoldersAreListedInAFewCalls() {
        IntStream.range(0, 2000)
                .parallel()
                .mapToObj(LocalDate.of(2020, 1, 1)::plusDays)
                .forEach(day -> touch("many/" + day.toString().replace('-', '/') + "/000000000000"));
        put("many/2020/01/01/000000000001", "a");
        put("many/2020/01/01/_SUCCESS", "");
        put("many/other/file", "");
        long before = calls();
        List<Shard> shards = new FileLister(storage, new Path(LAKE), "many/{yyyy}/{MM}/{dd}")
                .shards()
                .shards();
        assertThat(calls() - before).isBetween(1L, 6L);
        assertThat(shards).hasSize(2000);
        assertThat(shards.get(0).files()).map(StoredFile::size).containsExactly(0L, 1L);
    }

    private static long calls() {
        return storage.at(new Path(LAKE), files -> Stream.of(
                        "object_list_request", "object_continue_list_request", "object_metadata_request")
                .mapToLong(IOStatisticsSupport.retrieveIOStatistics(files).counters()::get)
                .sum());
    }
}
