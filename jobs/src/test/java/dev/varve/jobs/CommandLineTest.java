package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Commands, their output and their exit codes. */
class CommandLineTest extends Sandbox {
    private static final String JOB =
            """
            tables:
              app.${name}:
                migrate: {from: "e_{yyyyMMdd}.csv"}
              mart.sales:
                trailing:
                  from: app.${name}
                  where: amount >= :least
                  measures:
                    sales: {sum: amount, over: 7 days}
            """;

    private Result withJob(String job, String command, String... flags) {
        write("e_20260301.csv", "amount,city\n5,日本\n1,\"a,\033b\"\n");
        return varve(Stream.concat(
                        Stream.of(
                                command,
                                write("sales.yaml", job).toString(),
                                "--var",
                                "name=events",
                                "--var",
                                "least=2"),
                        Stream.of(flags))
                .toArray(String[]::new));
    }

    @Test
    void aWrongColumnOfATableYetToBeBuiltStopsTheWholeJob() {
        Result result = withJob(JOB.replace("sum: amount", "sum: amuont"), "run");
        String where = "  " + folder.resolve("sales.yaml") + ":9   sales: {sum: ";
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err().lines())
                .containsExactly(
                        "error[UNKNOWN_COLUMN]: app.events has no column \"amuont\"",
                        where + "amuont, over: 7 days}",
                        " ".repeat(where.length()) + "^^^^^^ did you mean \"amount\"?",
                        "  see: varve errors UNKNOWN_COLUMN");
        assertThat(location("app.events")).doesNotExist();
        assertThat(withJob(JOB.replace("sum: amount", "sum: city"), "run").err())
                .startsWith("error[WRONG_TYPE]");
        assertThat(varve("history").ok().out()).contains("failed", "amuont");
    }

    @Test
    void aJobFileThatIsRefusedLeavesNoEarlierResultStanding() {
        Path result = write("result.json", "{\"status\": \"succeeded\"}");

        assertThat(withJob("tabels: {}", "run", "--result", result.toString()).exit())
                .isEqualTo(2);
        assertThat(text(result))
                .contains("\"status\":\"failed\"", "UNKNOWN_KEY")
                .doesNotContain("succeeded");
    }

    @Test
    void planRunVerifyAndTheCommandsThatLook() throws IOException {
        assertThat(withJob(JOB, "plan", "--explain").ok().out())
                .contains("to build: the table is new", "Window [sales over 7 periods]", "Exchange");
        assertThat(warehouse()).doesNotExist();

        Path saved = folder.resolve("out/result.json");
        Result run = withJob(JOB, "run", "--json", "--result", saved.toString()).ok();
        assertThat(saved).hasContent(run.out());
        assertThat(Files.getPosixFilePermissions(saved)).isEqualTo(PosixFilePermissions.fromString("rw-------"));
        assertThat(run.json().path("status").asText()).isEqualTo("succeeded");
        assertThat(run.json().path("tables").get(1).toString())
                .matches(
                        "\\{\"table\":\"mart.sales\",\"action\":\"built\",\"reason\":\"the table is new\",\"actions\":\\[\\{\"kind\":\"replaceDays\".*}],\"replaced\":\\[\\{\"start\":\"2026-03-01\",\"end\":\"2026-03-01\"}],"
                                + "\"versions\":\\{\"before\":null,\"after\":0},"
                                + "\"rowsWritten\":1,\"bytesRead\":\\d+,\"millis\":\\d+,\"warnings\":\\[].*");
        assertThat(withJob(JOB, "verify").ok().out())
                .contains("verified: 2 rows equal to 1 shard", "verified: 1 row equal to a rebuild");
        assertThat(withJob(JOB, "run", "--select", "mart.sales", "--as-of", "2026-03-02")
                        .ok()
                        .out())
                .startsWith("mart.sales  refreshed: the as-of day moved");

        assertThat(varve("ls").ok().out()).contains("app.events", "shard_date", "2026-03-02");
        assertThat(varve("show", "mart.sales", "--json").json().path("columns").findValuesAsText("name"))
                .containsExactly("period", "sales", "complete");
        assertThat(varve("history", "app.events", "--json").json().path("runs").findValuesAsText("id"))
                .containsExactly(run.json().path("id").asText());
        String query = "select city, amount, null as n from app.events order by amount";
        assertThat(varve("query", query).out().lines())
                .containsExactly(
                        "city       amount     n",
                        "---------  ------  ----",
                        "a,\\u001bb       1  NULL",
                        "日本            5  NULL");
        assertThat(varve("query", query, "--format", "csv").out().lines())
                .containsExactly("city,amount,n", "\"a,\033b\",1,", "日本,5,");
        assertThat(varve("query", query, "--json").out()).endsWith("{\"city\":\"日本\",\"amount\":5,\"n\":null}\n");
    }

    @Test
    void aStepsKeysAreFlags() {
        String file = write("e_20260301.csv", "junk\nZip,When\n01,1/2/2026\n").toString();
        String pattern = file.replace("20260301", "{yyyyMMdd}");
        varve(
                        "migrate",
                        pattern,
                        "app.e",
                        "--skip-rows",
                        "1",
                        "--rename",
                        "When=day",
                        "--types",
                        "zip=int64",
                        "--date-format",
                        "d/M/yyyy",
                        "--date-column",
                        "exported")
                .ok();
        assertThat(query("SELECT Zip, day, exported FROM app.e")).containsExactly("1 2026-02-01 2026-03-01");
        varve("load", file, "app.l").ok();
        assertThat(varve("load", file, "app.l").err()).contains("--mode");
        write("e_20260301.csv", "Zip,When\n02,x\n");
        assertThat(varve("load", file, "app.l", "--mode", "replace", "--verify").exit())
                .isEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            run;missing.yaml                          | 2 | cannot read the job file
            run;job.yaml;--as-of;yesterday            | 2 | is no day
            run;job.yaml;--start;2026-01-01           | 2 | both --start and --end
            rnu                                       | 2 | run
            show;app.nothing                          | 2 | there is no table app.nothing
            show;app/../..                            | 2 | there is no table
            query;select * from app.nothing           | 2 | there is no table app.nothing
            query;drop table app.events               | 2 | only a query
            query;insert into app.events values (1)   | 2 | only a query
            query;selec 1                             | 2 | Syntax error
            query;select 1 / 0                        | 3 | Division by zero
            migrate;nowhere/e_{yyyyMMdd};app.e        | 2 | nothing matches
            migrate;nowhere/e_{yyyydd};app.e          | 2 | does not name a whole date
            """)
    void aFailureHasItsExitCodeAndNoStackTrace(String arguments, int exit, String message) {
        Result result = varve(arguments.split(";", -1));
        assertThat(result.err()).startsWith("error[").contains(message).doesNotContain("\tat ");
        assertThat(result.exit()).isEqualTo(exit);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "init",
                "completion",
                "schema",
                "run",
                "plan",
                "verify",
                "migrate",
                "load",
                "query",
                "ls",
                "show",
                "history",
                "extract",
                "relayout",
                "copy",
                "drop",
                "advise",
                "maintain",
                "partitions"
            })
    void helpGivesAnExampleAndTheExitCodes(String command) {
        assertThat(varve(command, "--help").ok().out()).contains("Examples:\n  varve " + command, "Exit codes:");
    }
}
