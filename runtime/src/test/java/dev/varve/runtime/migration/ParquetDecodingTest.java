package dev.varve.runtime.migration;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.connectors.spark.BatchScan;
import dev.varve.connectors.spark.Dictionaries;
import dev.varve.connectors.spark.SecondDecoder;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.parquet.format.Encoding;
import org.apache.parquet.format.FileMetaData;
import org.apache.parquet.format.Util;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Parquet that Spark's vectorized decoder garbles or refuses gives its true values, wherever the file lies. */
@Isolated("Parquet keeps its choice of encodings in a static, so a writer beside these would change their files")
class ParquetDecodingTest extends EngineSandbox {
    private static final Map<String, String> PREFIXED_TEXTS =
            Map.of("parquet.writer.version", "v2", "spark.sql.parquet.compression.codec", "none");
    private static final Map<String, String> SPLIT_DOUBLES =
            Map.of("parquet.enable.bytestreamsplit", "true", "parquet.enable.dictionary", "false");
    private static final String EVENTS = "SELECT /*+ COALESCE(1) */ DATE '2026-03-01' AS day, * FROM"
            + " VALUES (1, 'view', 1.5D), (2, 'cart', -2.25D), (3, 'buy', NULL) AS given(id, name, price)";
    private static final List<String> ROWS = List.of("1 view 1.5", "2 cart -2.25", "3 buy null");

    /** Beside a checksum file, Hadoop hands out pages within larger buffers. */
    private static void store(Path file, byte[] bytes) throws IOException {
        try (LocalFileSystem checksummed = new LocalFileSystem()) {
            checksummed.initialize(java.net.URI.create("file:///"), new Configuration());
            try (OutputStream out = checksummed.create(new org.apache.hadoop.fs.Path(file.toUri()))) {
                out.write(bytes);
            }
        }
    }

    private void addChecksums() throws IOException {
        for (Path file : files(folder, "[^.].*\\.parquet")) {
            store(file, Files.readAllBytes(file));
        }
    }

    private List<String> rows(String table) {
        return TestSpark.lines(
                engine(TestSpark.GENERATED_CODE).query("SELECT id, name, price FROM " + table + " ORDER BY id"));
    }

    @Test
    void aDeltaTableOfPrefixedTextsIsMigratedLoadedAndReadAsItIs() throws IOException {
        sql(PREFIXED_TEXTS, "CREATE TABLE <old.e_20260301> USING delta AS " + EVENTS);
        addChecksums();
        Job job = job("app.migrated", migrate(location("old.e_") + "{yyyyMMdd}"))
                .table("app.loaded", load(location("old.e_20260301").toString()))
                .table("app.queried", Varve.sql("SELECT * FROM old.e_20260301"))
                .table(
                        "app.counted",
                        aggregate("old.e_20260301").time("day").by("name").measure("n", count("*")));
        engine(TestSpark.GENERATED_CODE).run(job);
        for (String table : List.of("old.e_20260301", "app.migrated", "app.loaded", "app.queried")) {
            assertThat(rows(table)).as(table).isEqualTo(ROWS);
        }
        assertThat(query("SELECT name, n FROM app.counted")).containsExactlyInAnyOrder("view 1", "cart 1", "buy 1");
    }

    @Test
    void splitDoublesAreReadBesideUsualFilesAtAnyDepth() {
        String rows = "SELECT id, id / 4 AS x, named_struct('xs', array(id / 2, NULL), 'm', map('k', float(id))) AS s,"
                + " parse_json(string(id)) AS v, int(id %% 2) AS part FROM range(%d, %d, 1, 1)";
        sql(SPLIT_DOUBLES, "CREATE TABLE <old.e> USING delta PARTITIONED BY (part) AS " + rows.formatted(0, 10_000));
        sql("INSERT INTO <old.e> " + rows.formatted(10_000, 10_002));
        String sums = "SELECT part, count(*), count_if(x = id / 4 AND s.xs <=> array(id / 2, NULL)"
                + " AND s.m['k'] = id AND v::int = id) FROM old.e GROUP BY part ORDER BY part";
        assertThat(TestSpark.lines(engine(TestSpark.GENERATED_CODE).query(sums)))
                .containsExactly("0 5001 5001", "1 5001 5001");
        assertThat(query(sums)).containsExactly("0 5001 5001", "1 5001 5001");
    }

    @Test
    void deletedRowsAndMappedColumnsAreKeptApartInSuchFiles() throws IOException {
        sql(
                PREFIXED_TEXTS,
                "CREATE TABLE <old.e> USING delta TBLPROPERTIES ('delta.enableDeletionVectors' = true,"
                        + " 'delta.columnMapping.mode' = 'name') AS " + EVENTS);
        sql("DELETE FROM <old.e> WHERE id = 2");
        sql("INSERT INTO <old.e> VALUES (DATE '2026-03-01', 4, 'pay', 0.5D)");
        addChecksums();
        engine().run(job("app.loaded", load(location("old.e").toString())));
        assertThat(rows("old.e")).containsExactly("1 view 1.5", "3 buy null", "4 pay 0.5");
        assertThat(rows("app.loaded")).containsExactly("1 view 1.5", "3 buy null", "4 pay 0.5");
    }

    @Test
    void aCheckpointOfPrefixedTextsStillNamesItsTable() throws IOException {
        sql(
                PREFIXED_TEXTS,
                "CREATE TABLE <old.e> USING delta TBLPROPERTIES ('delta.checkpointInterval' = 1) AS " + EVENTS);
        sql(PREFIXED_TEXTS, "DELETE FROM <old.e> WHERE id = 2");
        files(location("old.e"), "\\d+\\.crc").forEach(this::delete);
        addChecksums();
        forget(location("old.e"));
        assertThat(files(location("old.e"), "\\d+\\.checkpoint\\.parquet")).hasSize(1);
        assertThat(rows("old.e")).containsExactly("1 view 1.5", "3 buy null");
    }

    @Test
    void theFilesBeneathSparksOwnViewsAreGuardedToo() throws IOException {
        sql(PREFIXED_TEXTS, "CREATE TABLE <old.e> USING delta AS " + EVENTS);
        Path plain = folder.resolveSibling("plain");
        sql(PREFIXED_TEXTS, EVENTS).write().parquet(plain.toString());
        store(
                files(plain, "part.*").get(0),
                Files.readAllBytes(files(plain, "part.*").get(0)));
        addChecksums();
        String first = TestSpark.view(sql("SELECT * FROM <old.e> VERSION AS OF 0"));
        sql("INSERT INTO <old.e> VALUES (DATE '2026-03-01', 4, 'pay', 0.5D)");
        assertThat(rows(first)).isEqualTo(ROWS);
        assertThat(rows(TestSpark.view(TestSpark.SPARK.read().parquet(plain.toString()))))
                .isEqualTo(ROWS);
    }

    /** A footer that hides its encoding stands for any fault of Spark's decoder that the guard does not know. */
    @Test
    void aFaultOfOneDecoderFailsTheProof() throws IOException {
        sql(PREFIXED_TEXTS, "CREATE TABLE <old.e_20260301> USING delta AS " + EVENTS);
        Path file = files(folder, "part.*\\.parquet").get(0);
        store(file, withoutListedEncodings(Files.readAllBytes(file)));
        failure(ErrorCode.VERIFICATION_FAILED, () -> engine().run(
                        job("app.e", migrate(location("old.e_") + "{yyyyMMdd}"))));
        assertThat(location("app.e").resolve("_delta_log/00000000000000000000.json"))
                .doesNotExist();
    }

    @Test
    void aFileThatSparkWouldMisreadIsNotCopied() throws IOException {
        sql(PREFIXED_TEXTS, EVENTS).write().parquet(folder.resolve("written").toString());
        write(
                "e_20260301.parquet",
                withoutListedEncodings(
                        Files.readAllBytes(files(folder, "part.*\\.parquet").get(0))));
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(job("app.e", migrate("e_{yyyyMMdd}.parquet")))))
                .hasMessageContaining("e_20260301.parquet");
        assertThat(engine().tables()).isEmpty();
    }

    /** The shards differ in a nested field, and tasks share the row groups of each. Without them, verify goes by the ledger. */
    @ParameterizedTest
    @ValueSource(strings = {"copied", "widened", "rewritten"})
    void digestsByColumnAreThoseOfTheTablesRows(String way) {
        String rows =
                "SELECT id, array(named_struct('k', string(id %% 7)%s), NULL) AS l, map(id, array(id / 4)) AS m FROM range(0, 3000, 1, 1)";
        Map<String, String> smallGroups = Map.of("parquet.block.size", "8192");
        sql(smallGroups, rows.formatted(""))
                .write()
                .parquet(folder.resolve("in/e_20260301").toString());
        sql(smallGroups, rows.formatted(", 'v', id"))
                .write()
                .parquet(folder.resolve("in/e_20260302").toString());
        Migration plain = migrate("in/e_{yyyyMMdd}");
        Migration derived = plain.derive("twice", "2 * id").derive("same", "l");
        Job job = job(
                "app.e",
                switch (way) {
                    case "copied" -> plain;
                    case "widened" -> derived;
                    default -> derived.rename("m", "n");
                });
        Map<String, String> settings = new HashMap<>(TestSpark.GENERATED_CODE);
        settings.put("spark.sql.files.maxPartitionBytes", "20000");
        engine(settings).run(job);
        assertThat(query("SELECT count(*), sum(id), sum(l[0].v), count_if(l[0].k = string(id % 7)) FROM app.e"))
                .containsExactly("6000 8997000 4498500 6000");
        if (!way.equals("copied")) {
            assertThat(query("SELECT count_if(twice = 2 * id AND same <=> l) FROM app.e WHERE twice >= 5000"))
                    .containsExactly("1000");
        }
        delete(folder.resolve("in/e_20260301"));
        assertThat(engine().verify(job).table("app.e").reason())
                .contains("6,000 rows equal to 1 shard, and to the ledger for 1 now gone");
    }

    private static byte[] withoutListedEncodings(byte[] file) throws IOException {
        int length = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(file.length - 8);
        int start = file.length - 8 - length;
        FileMetaData footer = Util.readFileMetaData(new ByteArrayInputStream(file, start, length));
        footer.getRow_groups().forEach(group -> group.getColumns()
                .forEach(chunk -> chunk.getMeta_data().getEncodings().replaceAll(any -> Encoding.PLAIN)));
        ByteArrayOutputStream changed = new ByteArrayOutputStream();
        changed.write(file, 0, start);
        Util.writeFileMetaData(footer, changed);
        changed.write(file, file.length - 8, 8);
        return changed.toByteArray();
    }

    @Test
    void usualFilesStayWithTheVectorizedDecoder() {
        sql("CREATE TABLE <old.e> USING delta AS SELECT string(id % 2) AS name FROM range(0, 100, 1, 1)");
        Dataset<Row> table = engine(TestSpark.GENERATED_CODE).query("SELECT name FROM old.e");
        Dataset<Row> generated = dev.varve.connectors.spark.Rows.under(TestSpark.GENERATED_CODE, table);
        assertThat(BatchScan.of(generated)
                        .orElseThrow()
                        .batches()
                        .map(batch -> Dictionaries.idsOf(batch.column(0)) != null)
                        .collect())
                .as("only that decoder leaves a column in its dictionary")
                .containsExactly(true);
        assertThat(BatchScan.of(SecondDecoder.of(generated))).isEmpty();
    }

    @Test
    void aNegativeZeroIsFoundAsZero() {
        export("e_20260301", "parquet", "SELECT double(z) AS z FROM VALUES ('-0.0'), ('-0.0'), ('5') AS given(z)");
        engine().run(job("app.e", migrate("e_{yyyyMMdd}"))
                .table("app.zeros", aggregate("app.e").where("z = 0").measure("n", count("*"))));
        assertThat(query("SELECT n FROM app.zeros")).containsExactly("2");
    }
}
