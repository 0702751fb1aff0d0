package dev.varve.jobs.migration;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.varve.api.Job;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.jobs.testing.Sandbox;
import java.net.URL;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;

/** Shards in PostgreSQL. It runs where TEST_POSTGRES_URL names a database whose user varve has TEST_POSTGRES_PASSWORD. */
class DatabaseIT extends Sandbox {
    private static final String URL = System.getenv("TEST_POSTGRES_URL");
    private static final String PASSWORD = "TEST_POSTGRES_PASSWORD";

    private static void execute(String statements) throws SQLException {
        try (Connection connection = DriverManager.getConnection(URL, "varve", System.getenv(PASSWORD));
                Statement statement = connection.createStatement()) {
            statement.execute(statements);
        }
    }

    @Test
    void tablesAreShardsWhoseRowsTellWhenTheyChange() throws SQLException {
        assumeTrue(URL != null, "no PostgreSQL is given");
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
