package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.spi.MoreLists;
import dev.varve.jobs.testing.Sandbox;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;

/** {@code varve test} runs a job on given rows alone, and tells a wrong table from a right one. */
class JobTestsTest extends Sandbox {
    private static final String TABLES =
            """
            tables:
              app.events:
                migrate:
                  from: {web: "real/w_{yyyyMMdd}", app: "real/a_{yyyyMMdd}"}
                  types: {zip: string, amount: "numeric(9,2)"}
                  derive: {twice: amount * 2}
                  protect: {keysetEnv: NOT_SET, columns: {user: pseudonym}}
                  erase: {from: requests.csv, key: user}
                layout: {expire: 3 days}
                checks: [{minRows: 1000}]
              out/kept:
                sql: select origin, user, zip, twice, geo, amount / 3d as third from app.events
                extract: out/kept.csv
              mart.n:
                sql: select count(*) as n from other.table
            """;

    private Result test(String tests, String... flags) {
        String job = write("job.yaml", TABLES + "tests:\n" + tests.indent(2)).toString();
        return varve(MoreLists.concat(List.of("test", job), List.of(flags)).toArray(String[]::new));
    }

    @Test
    void theShopsTestsPass() {
        for (String job : List.of("job.yaml", "orders.yaml")) {
            Result result = varve("test", ROOT.resolve("examples/shop/" + job).toString());
            assertThat(result.out()).as(result.err()).endsWith("1 test passed\n");
        }
        assertThat(warehouse()).doesNotExist();
    }

    @Test
    void eachTestIsJudgedByItselfAndLeavesNothing() throws Exception {
        write("first.csv", "shard_date;origin;user;zip;amount\n2026-03-02;web;ann;1.10;1,50\n");
        Path scratch = Files.createDirectory(folder.resolveSibling("scratch"));
        Result result = test(
                """
                right:
                  - given: {app.events: first.csv, requests.csv: {rows: [], types: {user: string}}}
                    expect: {out/kept: [{origin: web, user: ann, zip: 1.10, twice: 3, third: 0.5000000000001, geo: null}]}
                  - given:
                      app.events: [{shard_date: 2026-03-02, origin: app, user: bob, geo: {city: Rome, tags: [a]}}]
                      requests.csv: [{user: ann}]
                    expect: {out/kept: [{user: bob, geo: {tags: [a], city: Rome}}]}
                repeats <count>:
                  given: {other.table: [{k: 1}, {k: 1}]}
                  expect: {mart.n: [{n: 2}, {n: 2}]}
                ungiven:
                  expect: {mart.n: [{n: 0}]}
                misfit:
                  given: {other.table: [{k: 1}]}
                  expect: {mart.n: [{n: 1.2}]}
                misspelled:
                  given: {app.event: [{k: 1}]}
                  expect: {mart.n: []}
                """,
                "--junit",
                scratch.resolve("tests.xml").toString());
        assertThat(result.out())
                .contains(
                        "passed  right",
                        "FAILED  repeats",
                        "mart.n lacks 1 row that the test expects",
                        "job.yaml:26",
                        "mart.n needs other.table",
                        "does not fit its column",
                        "did you mean \"app.events\"");
        assertThat(result.exit()).isEqualTo(2);
        Element suite = DocumentBuilderFactory.newInstance()
                .newDocumentBuilder()
                .parse(scratch.resolve("tests.xml").toFile())
                .getDocumentElement();
        assertThat(Stream.of("tests", "failures", "errors").map(suite::getAttribute))
                .containsExactly("5", "1", "3");
        try (Stream<Path> left = Files.list(folder)) {
            assertThat(left.map(file -> file.getFileName().toString()))
                    .containsExactlyInAnyOrder("job.yaml", "first.csv");
        }
    }

    @Test
    void readersTakeAStandInForTheKindOfTableThatItIs() {
        Path job = write(
                "job.yaml",
                """
                tables:
                  app.people: {identities: {from: app.events, device: device, user: user}}
                  app.plans: {history: {from: app.users, of: snapshots, key: [user]}}
                  mart.who: {select: {from: app.events, identities: app.people, lookup: {from: app.plans, key: user}, columns: [person, plan]}}
                tests:
                  t:
                    given:
                      app.events: [{shard_date: 2026-03-02, device: d, user: null}, {shard_date: 2026-03-02, device: e, user: bob}]
                      app.people: [{device: d, person: ann}]
                      app.plans:
                        - {user: bob, plan: free, valid_from: 2026-03-01, valid_to: 2026-03-03}
                        - {user: bob, plan: pro, valid_from: 2026-03-03}
                    expect: {mart.who: [{person: ann}, {person: bob, plan: free}]}
                """);
        assertThat(varve("test", job.toString()).out()).endsWith("1 test passed\n");
    }

    @Test
    void aBadRecordOfAFixtureIsNamed() {
        write("bad.csv", "shard_date,origin,amount\n2026-03-02,web,n/a\n");
        assertThat(test("t: {given: {app.events: bad.csv}, expect: {app.events: []}}")
                        .out())
                .contains("bad.csv, line 2", "job.yaml:17", "none of a load's options");
    }

    @Test
    void wrongRowsAreExit3() {
        Result result = test("t: {given: {other.table: [{k: 1}]}, expect: {mart.n: []}}", "--json");
        assertThat(result.exit()).isEqualTo(3);
        assertThat(result.json().at("/tests/0/error/message").asText()).contains("has 1 other", "|found|1  |");
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            t: {given: {other.table: [{k: 1}]}}  | expects nothing
            t: {expect: {}}                      | expects nothing
            t: {expect: {mart.n: }}              | write [] for none
            t: {expect: {mart.n: [{n: 1,000}]}}  | "000" has no value
            t: {expct: {mart.n: []}}             | did you mean "expect"
            """)
    void aTestThatCannotMeanWhatItSaysIsRefused(String tests, String message) {
        Result result = test(tests);
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err()).contains(message, "job.yaml:17");
    }

    @Test
    void neitherAPatternNorHiddenNamesReachRealRows() {
        write("e_20260302.csv", "n\n1\n");
        Path job = write(
                "job.yaml",
                """
                tables:
                  mart.dated: {select: {from: "e_{yyyyMMdd}.csv"}}
                  mart.starred: {select: {from: "e_*.csv"}}
                  mart.changes: {sql: "select * from table_changes_by_path('real', 0)"}
                tests:
                  dated: {given: {e_20260302.csv: [{n: 2}]}, expect: {mart.dated: [{n: 1}]}}
                  starred: {given: {e_20260302.csv: [{n: 2}]}, expect: {mart.starred: [{n: 1}]}}
                  hidden: {expect: {mart.changes: []}}
                """);
        Result result = varve("test", job.toString());
        assertThat(result.out())
                .contains(
                        "mart.dated needs e_{yyyyMMdd}.csv",
                        "mart.starred needs e_*.csv",
                        "mart.changes hides what it reads");
        assertThat(result.exit()).isEqualTo(2);
    }
}
