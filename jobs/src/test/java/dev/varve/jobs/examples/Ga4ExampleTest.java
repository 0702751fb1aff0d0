package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Maps;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.testing.EngineSandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Each table of the Google Analytics example agrees with DuckDB, on its own export and, as init writes it, on a public one. */
@Tag(EngineSandbox.DEPLOYMENT)
class Ga4ExampleTest extends Sandbox {
    private static final Path EXAMPLE = ROOT.resolve("examples/ga4");
    private static final Path PUBLIC = ROOT.resolveSibling("shared/data/ga4-events/events.parquet");
    private static final String SOURCES = "ga4-sources.csv";
    private static final List<String> TABLES = List.of(
            "ga.flat",
            "ga.people",
            "ga.purchases",
            "ga.visits",
            "ga.sessions",
            "ga.users",
            "mart.credit",
            "mart.channels",
            "mart.channel_shares",
            "mart.top_items",
            "mart.funnel",
            "mart.lifecycle",
            "mart.retention",
            "mart.active",
            "mart.events");

    private Connection duck;

    @BeforeEach
    void openDuckDb() throws SQLException {
        duck = DriverManager.getConnection("jdbc:duckdb:");
    }

    @AfterEach
    void closeDuckDb() throws SQLException {
        duck.close();
    }

    @Test
    void onItsOwnExportWithEventsThatLookLikeRepeatsAndOneWithoutAUser(@TempDir Path temporary)
            throws SQLException, IOException {
        FileUtils.copyDirectory(EXAMPLE.toFile(), folder.toFile());
        String shirt = "{'item_id':'shirt','item_variant':'%s','price':10.0,'quantity':1}";
        String more = event("add_to_cart", "'twin'", 0, shirt.formatted("S"))
                + event("add_to_cart", "'twin'", 1, shirt.formatted("S"))
                + event("purchase", "'twin'", 2, shirt.formatted("S") + "," + shirt.formatted("M"))
                        .repeat(2)
                + event("view_item", "null", 0, "");
        Files.writeString(folder.resolve("export/events_20260311.json"), more, StandardOpenOption.APPEND);
        Path extra = Files.writeString(temporary.resolve("events_20260311.json"), more);
        execute(
                "CREATE TABLE events AS SELECT *, strptime(regexp_extract(filename, '(\\d{8}).json', 1), '%Y%m%d')::DATE AS day FROM read_json(['"
                        + EXAMPLE.resolve("export/*.json") + "', '" + extra
                        + "'], filename = true, union_by_name = true)");
        runAndCompare("--report", folder.resolve("report.html").toString());
        assertThat(query("SELECT sum(revenue) FROM ga.purchases WHERE item_id = 'shirt'"))
                .containsExactly("20.0");
        assertThat(query("SELECT event_name FROM ga.flat WHERE user_pseudo_id = 'twin' OR user_pseudo_id IS NULL"))
                .containsExactlyInAnyOrder("add_to_cart", "add_to_cart", "purchase", "view_item");
        assertThat(query("SELECT DISTINCT period FROM mart.active WHERE NOT complete AND period > '2026-03-11'"))
                .containsExactly("2026-03-12");
        assertThat(query("SELECT min(shard_date) FROM ga.events WHERE device.language = 'en'"))
                .containsExactly("2026-03-07");
        assertThat(text(folder.resolve("out/active.csv")).lines().skip(1))
                .hasSameSizeAs(query("SELECT * FROM mart.active"));

        Document page = Jsoup.parse(text(folder.resolve("report.html")));
        assertThat(page.select("#graph g")).hasSize(TABLES.size() + 2);
        assertThat(page.select(".funnel tbody td:nth-child(3)").eachText())
                .isEqualTo(query("SELECT sum(reached) FROM mart.funnel GROUP BY step ORDER BY step"));
        assertThat(
                        query(
                                "SELECT DISTINCT round(sum(conversions), 6), round(sum(value), 6) FROM mart.credit GROUP BY model"))
                .isEqualTo(query("SELECT double(count(*)), sum(revenue) FROM ga.flat WHERE event_name = 'purchase'"));
        assertThat(page.select(".credit tbody tr").stream()
                        .map(line -> line.child(0).text() + " " + line.child(1).ownText()))
                .containsExactlyInAnyOrderElementsOf(query(
                        "SELECT channel, round(sum(if(model = 'first', value, 0)), 1) FROM mart.credit GROUP BY 1"));
        assertThat(page.select(".stacks > div").eachAttr("title"))
                .hasSize(11)
                .startsWith("2026-03-02: 2 active, 2 new, 0 retained, 0 resurrected, 0 churned");
        assertThat(page.select(".columns tr").eachText())
                .contains(
                        "landing string The first page of the session. ga.flat.page",
                        "channel string ga.sessions.channel",
                        "share double mart.channels.channel, mart.channels.period, mart.channels.sessions");
    }

    @Test
    void itsOwnTestsPass() {
        assertThat(varve("test", EXAMPLE.resolve("job.yaml").toString()).ok().out())
                .contains("1 test passed");
    }

    @Test
    void onAPublicExportInOneFile() throws SQLException {
        assumeTrue(Files.exists(PUBLIC), "the public data sets are not here");
        execute("CREATE TABLE events AS SELECT *, strptime(event_date, '%Y%m%d')::DATE AS day FROM '" + PUBLIC + "'");
        init(PUBLIC.resolveSibling("."));
        runAndCompare();
        assertThat(
                        query(
                                "SELECT DISTINCT source FROM ga.sessions WHERE medium = 'referral' AND landing LIKE 'https://shop.%'"))
                .contains("analytics.google.com")
                .doesNotContain("shop.googlemerchandisestore.com", "googlemerchandisestore.com");
    }

    private void init(Path export) {
        assertThat(varve(
                                "init",
                                export.normalize().toString(),
                                "--output",
                                folder.resolve("job.yaml").toString())
                        .ok()
                        .out())
                .contains("an export of Google Analytics 4");
    }

    @Test
    void onAPublicExportAfterALateShardARestatedShardWithLoginsAndAChangedSource() throws SQLException, IOException {
        assumeTrue(Files.exists(PUBLIC), "the public data sets are not here");
        Files.createDirectory(folder.resolve("export"));
        execute("CREATE TABLE everything AS SELECT *, strptime(event_date, '%Y%m%d')::DATE AS day FROM '" + PUBLIC
                + "'");
        execute("CREATE TABLE events AS FROM everything WHERE event_date <> '20201215'");
        for (String day : rows("SELECT DISTINCT event_date FROM events")) {
            export(day);
        }
        init(folder.resolve("export"));
        runAndCompare();

        execute("INSERT INTO events FROM everything WHERE event_date = '20201215'");
        export("20201215");
        execute("DELETE FROM events WHERE event_date = '20210110' AND event_timestamp % 5 = 0");
        execute("UPDATE events SET user_id = 'customer-' || event_timestamp % 40 WHERE event_date = '20210110'");
        export("20210110");
        assertThat(runAndCompare().get("ga.flat").path("replaced").findValuesAsText("start"))
                .containsExactly("2020-12-15", "2021-01-10");

        write(SOURCES, text(folder.resolve(SOURCES)) + "analytics.google.com,Search\n");
        assertThat(Maps.filterValues(
                        runAndCompare(), table -> !table.path("action").asText().equals("unchanged")))
                .containsOnlyKeys(
                        "dim.sources",
                        "ga.sessions",
                        "ga.users",
                        "mart.credit",
                        "mart.channels",
                        "mart.channel_shares");
    }

    private static String event(String name, String user, int index, String items) {
        return ("{'event_timestamp':1773230400000000,'event_name':'%s','user_pseudo_id':%s,'platform':'WEB','batch_event_index':%d,"
                        + "'event_params':[{'key':'ga_session_id','value':{'int_value':1}}],"
                        + "'traffic_source':{'source':'google','medium':'organic'},'items':[%s]}\n")
                .formatted(name, user, index, items)
                .replace('\'', '"');
    }

    private void export(String day) throws SQLException {
        execute("COPY (SELECT * EXCLUDE day FROM events WHERE event_date = '" + day + "') TO '"
                + folder.resolve("export/events_" + day + ".parquet") + "'");
    }

    /** Returns each table's report. */
    private Map<String, JsonNode> runAndCompare(String... flags) throws SQLException {
        JsonNode report = varve(Stream.concat(
                                Stream.of("run", folder.resolve("job.yaml").toString(), "--json"), Stream.of(flags))
                        .toArray(String[]::new))
                .ok()
                .json();
        execute(
                "CREATE OR REPLACE TABLE sources AS SELECT line[1] AS source, line[2] AS kind FROM (SELECT split(unnest(split('"
                        + text(folder.resolve(SOURCES)) + "', chr(10))), ',') AS line)");
        execute(text(ROOT.resolve("jobs/src/test/resources/ga4/oracle.sql")));
        for (String table : TABLES) {
            String oracle = table.replace('.', '_');
            Dataset<Row> own = read(table)
                    .selectExpr(rows("SELECT column_name FROM (DESCRIBE " + oracle + ")").stream()
                            .map(column -> column.matches("ts|started|ended") ? "unix_micros(" + column + ")" : column)
                            .toArray(String[]::new));
            assertThat(own.collectAsList().stream()
                            .map(row -> line(IntStream.range(0, row.size()).mapToObj(row::get)))
                            .sorted()
                            .toList())
                    .as(table)
                    .isEqualTo(rows("FROM " + oracle).stream().sorted().toList());
            // Nobody logs in on the public export.
            assertThat(table.equals("ga.people") || !own.isEmpty())
                    .as("whether %s has rows", table)
                    .isTrue();
        }
        return Maps.uniqueIndex(
                report.path("tables"), table -> table.path("table").asText());
    }

    /** Sums of doubles depend on their order in the last places. Scaled by pi, no round amount lies on the edge of a rounding. */
    private static String line(Stream<Object> values) {
        return values.map(value -> value instanceof Double number
                        ? String.valueOf(Math.round(number * 1e4 * Math.PI))
                        : String.valueOf(value))
                .collect(Collectors.joining(" "));
    }

    private void execute(String sql) throws SQLException {
        try (java.sql.Statement statement = duck.createStatement()) {
            statement.execute(sql);
        }
    }

    private List<String> rows(String sql) throws SQLException {
        List<String> rows = new ArrayList<>();
        try (java.sql.Statement statement = duck.createStatement();
                ResultSet found = statement.executeQuery(sql)) {
            while (found.next()) {
                List<Object> row = new ArrayList<>();
                for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
                    row.add(found.getObject(i));
                }
                rows.add(line(row.stream()));
            }
        }
        return rows;
    }
}
