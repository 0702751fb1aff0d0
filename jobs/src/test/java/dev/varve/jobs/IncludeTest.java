package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.report.Action;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Settings;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.time.Clock;
import java.time.Duration;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A job in several files is the job in one, and its errors point into the file that has the fault. */
class IncludeTest extends Sandbox {
    private Job job() {
        return JobFile.read(new Configuration(), folder.resolve("job.yaml").toString())
                .job();
    }

    private static Map<String, Settings> steps(Job job) {
        return job.settings().get(Keys.TABLES).stream()
                .collect(Collectors.toMap(
                        Named::name, table -> table.value().settings().without(Keys.FOLDER)));
    }

    private String refusal(String... flags) {
        Result result = varve(
                MoreLists.concat(List.of("plan", folder.resolve("job.yaml").toString()), List.of(flags))
                        .toArray(String[]::new));
        assertThat(result.exit()).as(result.err()).isEqualTo(2);
        return result.err().replace(folder + "/", "");
    }

    @Test
    void pathsStartFromTheFolderOfTheirFile() {
        write("job.yaml", "include: ['*.yaml', marts/*/*.yaml, marts/daily/a.yaml]");
        write("empty.yaml", "# Nothing yet.");
        write("marts/daily/.#a.yaml", "an editor's lock");
        write("marts/top.sql", "\uFEFFselect 1 as n\r\nfrom a.b;\r\n");
        write(
                "marts/daily/a.yaml",
                """
                tables:
                  a.shards: {migrate: {from: "../../export/e_{yyyyMMdd}", schema: e.json}}
                  a.origins: {migrate: {from: {web: {from: "w_{yyyyMMdd}", until: 2026-03-01}, old: "old.e_{yyyyMMdd}"}}}
                  a.remote: {load: {from: users, jdbc: {url: "jdbc:postgresql://db/app"}}}
                  a.file: {load: {from: [../../dump, /srv/x.csv, "s3a://b/x", "${root}/x.csv"], schema: "a:STRING"}}
                  ../out/t:
                    select: {from: a.b, lookup: {from: rates.csv, key: k}, columns: {from: a/b}}
                    extract: x.csv
                    checks: [{references: {columns: k, table: ../out/u}}]
                  a.top: {sql: {file: ../top.sql, inputs: {r: rates.csv}}}
                """);
        Job split = job();
        write(
                "job.yaml",
                """
                tables:
                  a.shards: {migrate: {from: "export/e_{yyyyMMdd}", schema: marts/daily/e.json}}
                  a.origins:
                    migrate: {from: {web: {from: "marts/daily/w_{yyyyMMdd}", until: 2026-03-01}, old: "old.e_{yyyyMMdd}"}}
                  a.remote: {load: {from: users, jdbc: {url: "jdbc:postgresql://db/app"}}}
                  a.file: {load: {from: [./dump, /srv/x.csv, "s3a://b/x", "${root}/x.csv"], schema: "a:STRING"}}
                  marts/out/t:
                    select: {from: a.b, lookup: {from: marts/daily/rates.csv, key: k}, columns: {from: a/b}}
                    extract: marts/daily/x.csv
                    checks: [{references: {columns: k, table: marts/out/u}}]
                  a.top: {sql: {query: "select 1 as n\\nfrom a.b;\\n", inputs: {r: marts/daily/rates.csv}}}
                """);
        assertThat(steps(split)).hasSize(6).isEqualTo(steps(job()));
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = '|',
            textBlock =
                    """
            tables:~  a.t:~    sql: x              | marts/b.yaml:2 | a.t is in both job.yaml and marts/b.yaml
            tables:~  a.u:~    selct: {from: a.t}  | marts/b.yaml:3 | select
            tables:~  a.u: [~                      | marts/b.yaml:3 | not valid YAML
            zone: UTC                              | marts/b.yaml:1 | only tables and tests
            tables:~  a.u:~    sql: {file: no.sql} | marts/b.yaml:3 | there is no SQL file marts/no.sql
            tables:~  a.u:~    sql: {file: q.sql}  | marts/q.sql:4  | wrong
            tables:~  a.u:~    view: {file: q.sql} | marts/q.sql:4  | wrong
            tables:~  a.u:~    sql: {file: v.sql}  | marts/v.sql:3  | has no value
            tables:~  a.u:~    sql: {file: s.sql}  | marts/s.sql:2  | Syntax error
            tables:~  ${e}.u:~    select:~      from: a.t~      where: m > 1 | marts/b.yaml:5 | has no column
            """)
    void anErrorNamesItsFileAndLine(String included, String where, String message) {
        write("job.yaml", "include: marts/*.yaml\ntables:\n  a.t: {sql: select 1 as n}\n");
        write("marts/b.yaml", included.replace('~', '\n'));
        write("marts/q.sql", "\n-- wrong is no column\nselect n as wrong,\n  wrong2\nfrom a.t");
        write("marts/v.sql", "-- :day is a date\nselect n from a.t\nwhere n = :day");
        write("marts/s.sql", "select n\nfrom a.t where ) n\nlimit 1");
        assertThat(refusal("--var", "e=dev")).contains(where, message);
    }

    @Test
    void aPatternThatMatchesNothingIsRefused() {
        write("job.yaml", "version: 1\ninclude: [mart/*.yaml]\n");
        assertThat(refusal()).contains("there is no job file mart/*.yaml", "job.yaml:2");
    }

    /** In cluster mode the job's folder has none of the folders that its files came from. */
    @Test
    void shippedFilesAreFoundByWhereTheyCameFrom() {
        write("job.yaml", "include: marts/*.yaml");
        String shipped = Stream.of(
                        write("origin/marts/a.yaml", "tables: {a.t: {sql: {file: sql/q.sql}}}"),
                        write("origin/other/b.yaml", "tables: {a.u: {sql: select 2}}"),
                        write("upload/q.sql", "select 1"))
                .map(file -> file.toUri().toString())
                .collect(Collectors.joining(","));
        System.setProperty("spark.yarn.dist.files", shipped);
        try {
            assertThat(steps(job()))
                    .isEqualTo(Map.of("a.t", Varve.sql("select 1").settings()));
        } finally {
            System.clearProperty("spark.yarn.dist.files");
        }
    }

    @Test
    void aQueryIsRedoneWhenItsAsOfDayMoves() {
        write("job.yaml", "include: marts/a.yaml\ntables: {a.e: {migrate: {from: 'e_{yyyyMMdd}.csv'}}}");
        write("marts/a.yaml", "tables: {a.age: {sql: {file: age.sql}}}");
        write("marts/age.sql", "select datediff(:as_of, min(shard_date)) * max(f) as age from a.e, `factor.csv`");
        write("marts/factor.csv", "f\n10\n");
        write("e_20260302.csv", "n\n1\n");
        write("e_20260304.csv", "n\n2\n");
        write("e_20261203.csv", "n\n3\n");
        engine().run(job());
        assertThat(query("select age from a.age")).containsExactly("20");

        write("marts/age.sql", "select datediff(:as_of, min(shard_date)) as age from a.e");
        engine().run(job(), Varve.options().asOf(LocalDate.of(2026, 3, 9)));
        Engine idle = Engine.onDemand(
                        () -> {
                            throw new AssertionError("Spark was asked for");
                        },
                        new Configuration())
                .warehouse(warehouse().toString())
                .clock(CLOCK);
        assertThat(idle.run(job(), Varve.options().asOf(LocalDate.of(2026, 3, 5)))
                        .table("a.age")
                        .warnings())
                .anyMatch(warning -> warning.startsWith("it stays as of 2026-03-09"));
        assertThat(query("select age from a.age")).containsExactly("7");
        engine().verify(job(), Varve.options().select("a.age"));

        Engine later = engine().clock(Clock.offset(CLOCK, Duration.ofDays(2)));
        assertThat(later.run(job()).table("a.age").reason()).isEqualTo("its as-of day moved to 2026-12-03");
        assertThat(query("select age from a.age")).containsExactly("276");
    }

    @Test
    void whatReadsATemporaryViewIsRedoneOnlyForAnotherRevision() {
        Job job = job("a.sum", Varve.sql("select sum(n) as n from passed_in"))
                .table("a.days", Varve.trailing("passed_in").time("d").measure("n", Varve.sum("n")));
        sql("select 1 as n, date '2026-03-02' as d").createOrReplaceTempView("passed_in");
        try {
            engine().run(job.revision("passed_in", "1"));
            sql("select 2 as n, date '2026-03-02' as d").createOrReplaceTempView("passed_in");
            assertThat(engine().run(job.revision("passed_in", "1")).tables())
                    .extracting(TableReport::action)
                    .containsOnly(Action.UNCHANGED);
            engine().run(job.revision("passed_in", "2"));
            assertThat(query("select n from a.sum union all select n from a.days"))
                    .containsExactly("2", "2");
            assertThat(engine().plan(job).tables())
                    .extracting(TableReport::action)
                    .containsOnly(Action.BUILT);
        } finally {
            TestSpark.SPARK.catalog().dropTempView("passed_in");
        }
    }
}
