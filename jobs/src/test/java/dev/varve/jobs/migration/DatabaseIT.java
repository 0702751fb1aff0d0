package dev.varve.jobs.migration;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableInfo;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.net.URL;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Shards in PostgreSQL, and in MariaDB or MySQL through MariaDB's driver. It runs where TEST_POSTGRES_URL and
 * TEST_MARIADB_URL name databases whose user varve has TEST_POSTGRES_PASSWORD.
 */
@Tag(Sandbox.DEPLOYMENT)
class DatabaseIT extends Sandbox {
    private static final String URL = System.getenv("TEST_POSTGRES_URL");
    private static final String PASSWORD = "TEST_POSTGRES_PASSWORD";

    private static final String MARIADB = System.getenv("TEST_MARIADB_URL");

    private static void execute(String statements) throws SQLException {
        execute(URL, statements);
    }

    private static void execute(String url, String statements) throws SQLException {
        assumeTrue(url != null, "no such database is given");
        try (Connection connection = DriverManager.getConnection(url, "varve", System.getenv(PASSWORD));
                Statement statement = connection.createStatement()) {
            for (String one : statements.lines().toList()) {
                statement.execute(one);
            }
        }
    }

    private Job migration(String url, String schema, UnaryOperator<Migration> keys) {
        return job(
                "app.log",
                keys.apply(migrate(schema + ".log_{yyyyMMdd}")
                        .jdbc(jdbc(url).user("varve").passwordEnv(PASSWORD))));
    }

    /** Each line has a column's type in the database, a value, its type in the table, and the value there as text. */
    private void assertExact(String url, String cases) throws SQLException {
        List<String[]> columns =
                cases.lines().map(line -> line.split(" +\\| +", -1)).toList();
        execute(
                url,
                """
        CREATE SCHEMA IF NOT EXISTS kinds
        DROP TABLE IF EXISTS kinds.log_20260301
        CREATE TABLE kinds.log_20260301 (id int, %s)
        INSERT INTO kinds.log_20260301 VALUES (1, %s)
        INSERT INTO kinds.log_20260301 (id) VALUES (2)"""
                        .formatted(
                                IntStream.range(0, columns.size())
                                        .mapToObj(i -> "v" + i + " " + columns.get(i)[0] + " NULL")
                                        .collect(Collectors.joining(", ")),
                                columns.stream().map(column -> column[1]).collect(Collectors.joining(", "))));
        Job job = migration(url, "kinds", keys -> keys);
        engine(TestSpark.GENERATED_CODE).run(job);
        List<TableInfo.ColumnInfo> types = engine().table("app.log").columns();
        List<Row> rows = engine().query(IntStream.range(0, columns.size())
                        .mapToObj(i -> (columns.get(i)[2].equals("binary") ? "hex(v" : "string(v") + i + ")")
                        .collect(Collectors.joining(", ", "SELECT ", " FROM app.log ORDER BY id")))
                .collectAsList();
        assertThat(IntStream.range(0, columns.size())
                        .mapToObj(
                                i -> columns.get(i)[0] + ": " + types.get(i + 1).type() + " "
                                        + rows.get(0).get(i) + " " + rows.get(1).get(i)))
                .containsExactlyElementsOf(columns.stream()
                        .map(column -> column[0] + ": " + column[2] + " " + column[3] + " null")
                        .toList());
        assertThat(engine().run(job).table("app.log").action()).isEqualTo(Action.UNCHANGED);
    }

    @Test
    void postgresTypesAreExactAtTheirExtremes() throws SQLException {
        assertExact(
                URL,
                """
        boolean          | true | boolean | true
        smallint         | -32768 | smallint | -32768
        integer          | 2147483647 | int | 2147483647
        bigint           | '-9223372036854775808' | bigint | -9223372036854775808
        real             | 3.4028235e38 | float | 3.4028235E38
        double precision | 4.9e-324 | double | 4.9E-324
        double precision | 'NaN' | double | NaN
        numeric          | 0.1234567890123456789012345 | decimal(38,25) | 0.1234567890123456789012345
        numeric          | -1.5 | decimal(38,18) | -1.500000000000000000
        numeric          | 1e37 | decimal(38,0) | 10000000000000000000000000000000000000
        numeric          | 1e38 | string | 100000000000000000000000000000000000000
        numeric          | 'NaN' | string | NaN
        numeric(38,1)    | 9999999999999999999999999999999999999.9 | decimal(38,1) | 9999999999999999999999999999999999999.9
        numeric(50,2)    | 1.5 | string | 1.50
        numeric(2,-3)    | 99000 | decimal(38,18) | 99000.000000000000000000
        money            | '92233720368547758.07' | string | $92,233,720,368,547,758.07
        char(2)[]        | '{a}' | array<string> | [a ]
        text             | '日本😀' | string | 日本😀
        bytea            | '\\x00ff' | binary | 00FF
        date             | '1582-10-10' | date | 1582-10-10
        date             | '4713-01-01 BC' | date | -4712-01-01
        date             | '5874897-12-31' | date | +5874897-12-31
        timestamp        | '2026-03-08 02:30:00.000001' | timestamp_ntz | 2026-03-08 02:30:00.000001
        timestamptz      | '0001-01-01 00:00:00.999999+02' | timestamp | 0000-12-31 22:00:00.999999
        time             | '12:30:00.123456' | string | 12:30:00.123456
        time             | '24:00:00' | string | 24:00:00
        timetz           | '12:30:00+05:45' | string | 12:30:00+05:45
        interval         | '1 month -1 day 00:00:00.000001' | string | 1 mon -1 days +00:00:00.000001
        uuid             | '00112233-4455-6677-8899-aabbccddeeff' | string | 00112233-4455-6677-8899-aabbccddeeff
        jsonb            | '{"a": 0.10000000000000000001}' | string | {"a": 0.10000000000000000001}
        inet             | '192.0.2.1' | string | 192.0.2.1
        bit(1)           | B'1' | boolean | true
        bit(3)           | B'010' | string | 010
        int4range        | '[1,3)' | string | [1,3)
        integer[]        | '{1,NULL}' | array<int> | [1, null]
        integer[]        | '{{1},{2}}' | array<array<int>> | [[1], [2]]
        integer[]        | '[0:0]={1}' | string | [0:0]={1}
        numeric[]        | '{0.1234567890123456789}' | array<decimal(38,19)> | [0.1234567890123456789]
        timestamp[]      | '{2026-03-08 02:30}' | array<timestamp_ntz> | [2026-03-08 02:30:00]
        """);
    }

    @Test
    void mariaDbTypesAreExactAtTheirExtremes() throws SQLException {
        assertExact(
                MARIADB,
                """
        tinyint(1)          | 5 | tinyint | 5
        tinyint(1) unsigned | 255 | smallint | 255
        tinyint             | -128 | tinyint | -128
        smallint unsigned   | 65535 | int | 65535
        mediumint           | -8388608 | int | -8388608
        int unsigned        | 4294967295 | bigint | 4294967295
        bigint              | -9223372036854775808 | bigint | -9223372036854775808
        bigint unsigned     | 18446744073709551615 | decimal(20,0) | 18446744073709551615
        float               | 16777215 | float | 1.6777215E7
        double              | 1.7976931348623157e308 | double | 1.7976931348623157E308
        decimal(38,2)       | -999999999999999999999999999999999999.99 | decimal(38,2) | -999999999999999999999999999999999999.99
        decimal(65,30)      | 1.000000000000000000000000000001 | string | 1.000000000000000000000000000001
        bit(1)              | 1 | boolean | true
        bit(64)             | 18446744073709551615 | binary | FFFFFFFFFFFFFFFF
        varchar(9) CHARACTER SET utf8mb4 | '日本😀' | string | 日本😀
        text CHARACTER SET latin1 | 'é' | string | é
        binary(2)           | 0xff | binary | FF00
        longblob            | 0x00ff | binary | 00FF
        date                | '1582-10-10' | date | 1582-10-10
        datetime(6)         | '2026-03-08 02:30:00.000001' | timestamp_ntz | 2026-03-08 02:30:00.000001
        timestamp(6)        | from_unixtime(2147483647.999999) | timestamp | 2038-01-19 03:14:07.999999
        time(6)             | '-838:59:58.999999' | string | -838:59:58.999999
        year                | 2155 | int | 2155
        enum('a', 'b')      | 'b' | string | b
        set('a', 'b')       | 'a,b' | string | a,b
        json                | '{"a": 9007199254740993}' | string | {"a": 9007199254740993}
        point               | point(1, 2) | binary | 000000000101000000000000000000F03F0000000000000040
        """);
    }

    static Stream<Arguments> oddDates() {
        return Stream.of(Arguments.of(URL, "infinity"), Arguments.of(MARIADB, "0000-00-00"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("oddDates")
    void aDateThatIsNoDayIsRefusedUnlessItIsKeptAsText(String url, String date) throws SQLException {
        execute(
                url,
                """
        CREATE SCHEMA IF NOT EXISTS odd
        DROP TABLE IF EXISTS odd.log_20260301
        CREATE TABLE odd.log_20260301 (d date)
        INSERT INTO odd.log_20260301 VALUES ('%s')"""
                        .formatted(date));
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(migration(url, "odd", keys -> keys))))
                .hasMessageContainingAll("odd.log_20260301: column d has " + date, "types: {d: string}");
        engine().run(migration(url, "odd", keys -> keys.type("d", "string")));
        assertThat(query("SELECT d FROM app.log")).containsExactly(date);
    }

    static Stream<Arguments> largeTables() {
        return Stream.of(
                Arguments.of(URL, "(n) AS SELECT n * 7 FROM generate_series(1, 200000) AS n"),
                Arguments.of(
                        MARIADB,
                        "(n int PRIMARY KEY) AS WITH RECURSIVE r(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM r WHERE i < 499)"
                                + " SELECT (a.i * 500 + b.i + 1) * 7 AS n FROM r a, r b WHERE a.i < 400"));
    }

    @ParameterizedTest(name = "{1}")
    @MethodSource("largeTables")
    void aLargeTableIsReadInRangesThatMustHaveTheRowsThatTheDatabaseCounted(String url, String rows)
            throws SQLException {
        execute(
                url,
                "CREATE SCHEMA IF NOT EXISTS big\nDROP TABLE IF EXISTS big.log_20260301\nCREATE TABLE big.log_20260301 "
                        + rows);
        Job job = migration(url, "big", keys -> keys);
        Engine meddled = engine().progress((table, stage) -> {
            if (stage.equals("writing")) {
                assertThatCode(() -> execute(url, "DELETE FROM big.log_20260301 WHERE n = 7"))
                        .doesNotThrowAnyException();
            }
        });
        assertThat(failure(ErrorCode.SOURCE_CHANGED, () -> meddled.run(job)))
                .hasMessageContaining("where the database had counted");
        execute(url, "INSERT INTO big.log_20260301 VALUES (7)");
        engine().run(job);
        assertThat(query("SELECT count(DISTINCT n), sum(n) FROM app.log")).containsExactly("200000 140000700000");
        assertThat(engine().table("app.log").files())
                .isEqualTo(Math.min(2, TestSpark.SPARK.sparkContext().defaultParallelism()));
    }

    @Test
    void tablesAreShardsWhoseRowsTellWhenTheyChange() throws SQLException {

        execute(
                """
                DROP SCHEMA IF EXISTS "Old Logs" CASCADE;
                CREATE SCHEMA "Old Logs";
                CREATE TABLE "Old Logs".log_20260301 AS SELECT 1::int AS id, 1.5::numeric(5,1) AS amount, '2026-03-01 10:00Z'::timestamptz AS at;
                CREATE TABLE "Old Logs".log_20260302 AS SELECT 2::bigint AS id, 2.25::numeric(5,2) AS amount, ARRAY['x'] AS tags, '2026-03-02 10:00'::timestamp AS wall;
                CREATE TABLE "Old Logs".log_20260302_old AS SELECT 3 AS id;
                """);
        Job job = job(
                "app.log",
                migrate("Old Logs.log_{yyyyMMdd}").jdbc(jdbc(URL).user("varve").passwordEnv(PASSWORD)));
        RunReport first = engine().run(job);
        assertThat(first.table("app.log").warnings()).singleElement().asString().contains("log_20260302_old");
        assertThat(query("SELECT id, amount, at, tags[0], wall FROM app.log ORDER BY id"))
                .containsExactly("1 1.50 2026-03-01T10:00:00Z null null", "2 2.25 null x 2026-03-02T10:00");
        assertThat(engine().run(job).table("app.log").action()).isEqualTo(Action.UNCHANGED);
        assertThat(engine().table("app.log").version()).isZero();

        execute("UPDATE \"Old Logs\".log_20260301 SET amount = 9");
        failure(ErrorCode.VERIFICATION_FAILED, () -> engine().verify(job));
        assertThat(engine().run(job).table("app.log").replaced()).hasToString("[2026-03-01]");
        engine().verify(job);
        assertThat(files(warehouse(), ".*\\.json"))
                .allSatisfy(file -> assertThat(file).content().doesNotContain(System.getenv(PASSWORD)));
        assertThat(failure(ErrorCode.RUN_FAILED, () -> engine().run(job(
                        "app.log",
                        migrate("log_{yyyyMMdd}")
                                .jdbc(jdbc(URL + "?password=hunter2").user("varve"))))))
                .hasMessageNotContaining("hunter2");
    }
}
