package dev.varve.runtime.etl;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.runtime.testing.EngineSandbox;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A query's table depends on all that the query reads, however it is spelled, and is no further along than that. */
class SqlStepTest extends EngineSandbox {
    @Test
    void aProvisionalDayStaysOpenThroughAQueryAndTheTablesAfterIt() {
        write("e_20260301.csv", "n\n1\n");
        write("early_20260302.csv", "n\n2\n");
        Job job = job("app.events", migrate("e_{yyyyMMdd}.csv", "early_{yyyyMMdd}.csv"))
                .table("app.queried", Varve.sql("SELECT shard_date, n FROM app.events"))
                .table("app.again", Varve.sql("SELECT * FROM app.queried"))
                .table("mart.windows", trailing("app.queried").measure("n", sum("n")))
                .table("mart.retention", retention("app.again").entity("n"));
        String complete = "SELECT day(period), complete FROM mart.windows"
                + " UNION SELECT day(period), complete FROM mart.retention ORDER BY 1";
        engine().run(job);
        assertThat(query(complete)).containsExactly("1 true", "2 false");

        write("e_20260302.csv", "n\n2\n");
        engine().run(job);
        assertThat(query(complete)).containsExactly("1 true", "2 true");
    }

    @Test
    void aProvisionalDayStaysOpenThroughAResultAndAQueryOfIt() {
        write("e_20260301.csv", "n\n1\n");
        write("early_20260302.csv", "n\n2\n");
        engine().run(job("app.events", migrate("e_{yyyyMMdd}.csv", "early_{yyyyMMdd}.csv"))
                .table("mart.daily", aggregate("app.events").per(DAY).measure("n", sum("n")))
                .table("mart.queried", Varve.sql("SELECT * FROM mart.daily"))
                .table("mart.windows", trailing("mart.queried").measure("n", sum("n"))));
        assertThat(query("SELECT complete FROM mart.windows ORDER BY period")).containsExactly("true", "false");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SELECT sum(n) AS n FROM IDENTIFIER('app.events')",
                "SELECT sum(n) AS n FROM IDENTIFIER('app.' || 'events')",
                "SELECT (SELECT sum(n) FROM IDENTIFIER(:source)) AS n"
            })
    void aTableOfTheWarehouseThatIsNamedByIdentifierIsFollowed(String query) {
        sql("CREATE TABLE <app.events> USING delta AS SELECT 1 AS n");
        Job job = job("mart.r", Varve.sql(query));
        engine().run(job, options().var("source", "app.events"));
        sql("INSERT INTO <app.events> VALUES (2)");
        engine().run(job, options().var("source", "app.events"));
        assertThat(query("SELECT n FROM mart.r")).containsExactly("3");
    }

    @ParameterizedTest
    @ValueSource(strings = {"IDENTIFIER('%s')", "IDENTIFIER('' || '%s')", "IDENTIFIER(:source)"})
    void aTableOfTheCatalogThatIsNamedByIdentifierIsFollowed(String form) {
        String table = "spark_catalog.default.t" + UUID.randomUUID().toString().replace("-", "");
        sql("CREATE TABLE " + table + " USING delta AS SELECT 1 AS n");
        Job job = job("mart.r", Varve.sql("SELECT sum(n) AS n FROM " + form.replace("%s", table)));
        engine().run(job, options().var("source", table));
        sql("INSERT INTO " + table + " VALUES (2)");
        engine().run(job, options().var("source", table));
        assertThat(query("SELECT n FROM mart.r")).containsExactly("3");
    }

    @ParameterizedTest
    @ValueSource(strings = {": v", ":/* the value */v", ":`v`"})
    void aVariableCountsHoweverItsMarkerIsSpaced(String marker) {
        sql("CREATE TABLE <app.events> USING delta AS SELECT 1 AS n");
        Job job = job("mart.queried", Varve.sql("SELECT " + marker + " AS v FROM app.events"))
                .table("mart.selected", select("app.events").column("v", marker));
        engine().run(job, options().var("v", "old"));
        engine().run(job, options().var("v", "new"));
        assertThat(query("SELECT * FROM mart.queried, mart.selected")).containsExactly("new new");
    }
}
