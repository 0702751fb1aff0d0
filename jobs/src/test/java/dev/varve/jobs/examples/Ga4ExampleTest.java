package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;

/** The Google Analytics example agrees with DuckDB, on its own export and on a public one. */
class Ga4ExampleTest extends Sandbox {
    private static final Path EXAMPLE = ROOT.resolve("examples/ga4");
    private static final Path PUBLIC = ROOT.resolveSibling("shared/data/ga4-events/events.parquet");

    @Test
    void onItsOwnExport() throws IOException, SQLException {
        FileUtils.copyDirectory(
                EXAMPLE.resolve("export").toFile(), folder.resolve("export").toFile());
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:")) {
            execute(
                    duck,
                    "CREATE TABLE events AS SELECT *, strptime(regexp_extract(filename, '\\d{8}'), '%Y%m%d')::DATE AS day FROM read_json('"
                            + EXAMPLE.resolve("export/*.json") + "', filename = true, union_by_name = true)");
            runAndCompare(duck);
        }
        assertThat(query("SELECT DISTINCT period FROM mart.active WHERE NOT complete AND period > '2026-03-11'"))
                .containsExactly("2026-03-12");
        assertThat(query("SELECT min(shard_date) FROM ga.events WHERE device.language = 'en'"))
                .containsExactly("2026-03-07");
    }

    @Test
    void onAPublicExportSplitIntoShards() throws IOException, SQLException {
        assumeTrue(Files.exists(PUBLIC), "the public data sets are not here");
        Files.createDirectory(folder.resolve("export"));
        try (Connection duck = DriverManager.getConnection("jdbc:duckdb:")) {
            execute(
                    duck,
                    "CREATE TABLE events AS SELECT *, strptime(event_date, '%Y%m%d')::DATE AS day FROM '" + PUBLIC
                            + "'");
            for (String day : rows(duck, "SELECT DISTINCT event_date FROM events")) {
                execute(
                        duck,
                        "COPY (SELECT * EXCLUDE day FROM events WHERE event_date = '" + day + "') TO '"
                                + folder.resolve("export/events_" + day + ".parquet") + "'");
            }
            runAndCompare(duck);
        }
    }

    private void runAndCompare(Connection duck) throws IOException, SQLException {
        varve(
                        "run",
                        Files.copy(EXAMPLE.resolve("job.yaml"), folder.resolve("job.yaml"))
                                .toString())
                .ok();
        assertThat(query("SELECT unix_micros(ts), user_pseudo_id, page, item_id, revenue FROM ga.purchases"))
                .isNotEmpty()
                .containsExactlyInAnyOrderElementsOf(
                        rows(
                                duck,
                                """
SELECT DISTINCT event_timestamp, user_pseudo_id, list_filter(event_params, lambda p: p.key = 'page_location')[1].value.string_value,
  item.item_id, item.price * item.quantity
FROM events LEFT JOIN LATERAL (SELECT unnest(items) AS item) ON true WHERE event_name = 'purchase'"""));
        assertThat(query("SELECT cohort, source, age, size, retained, purchases FROM mart.retention"))
                .containsExactlyInAnyOrderElementsOf(
                        rows(
                                duck,
                                """
WITH weeks AS (SELECT *, date_trunc('week', day)::DATE AS week FROM events),
  users AS (SELECT user_pseudo_id, min(week) AS cohort, first(traffic_source.source ORDER BY day, traffic_source.source) AS source FROM weeks GROUP BY 1)
SELECT cohort, source, (period - cohort) // 7, count(DISTINCT user_pseudo_id), count(DISTINCT user_pseudo_id) FILTER (week = period),
  count(*) FILTER (event_name = 'purchase' AND week <= period)
FROM users JOIN weeks USING (user_pseudo_id) JOIN (SELECT DISTINCT week AS period FROM weeks) ON period >= cohort GROUP BY cohort, source, period"""));
        assertThat(Files.readAllLines(folder.resolve("out/active.csv")).stream()
                        .skip(1)
                        .map(line -> line.replaceFirst(",\\w+$", "").replace(',', ' ')))
                .containsExactlyInAnyOrderElementsOf(
                        rows(
                                duck,
                                """
SELECT period, platform, count(DISTINCT user_pseudo_id) FILTER (day = period), count(DISTINCT user_pseudo_id) FILTER (day > period - 7),
  count(DISTINCT user_pseudo_id) FILTER (day > period - 28)
FROM events JOIN (SELECT DISTINCT day AS period FROM events) ON day <= period GROUP BY 1, 2"""));
        assertThat(query("SELECT * FROM mart.events"))
                .containsExactlyInAnyOrderElementsOf(
                        rows(
                                duck,
                                """
SELECT day, count_if(event_name = 'first_visit'), count_if(event_name = 'page_view'), count_if(event_name = 'purchase'),
  count_if(event_name NOT IN ('first_visit', 'page_view', 'purchase')) FROM events GROUP BY 1"""));
    }

    private static void execute(Connection duck, String sql) throws SQLException {
        try (java.sql.Statement statement = duck.createStatement()) {
            statement.execute(sql);
        }
    }

    private static List<String> rows(Connection duck, String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (java.sql.Statement statement = duck.createStatement();
                ResultSet found = statement.executeQuery(sql)) {
            while (found.next()) {
                StringJoiner row = new StringJoiner(" ");
                for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
                    row.add(String.valueOf(found.getObject(i)));
                }
                rows.add(row.toString());
            }
        }
        return rows;
    }
}
