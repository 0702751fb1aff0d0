package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import org.junit.jupiter.api.Test;

/** {@code verify} calls no table verified of which it compared nothing. */
class UncheckedTablesTest extends Sandbox {
    private void assertUnchecked(String job, String table) {
        assertThat(varve("verify", job, "--select", table).ok().out())
                .containsPattern(table + " +unchecked")
                .doesNotContain("verified");
        assertThat(varve("verify", job, "--select", table, "--json").ok().json().findValuesAsText("action"))
                .containsExactly("unchecked");
    }

    @Test
    void resultsOfRowsThatHaveAllExpired() {
        write("e_20200301.csv", "n\n1\n");
        String job = write(
                        "job.yaml",
                        """
                        tables:
                          app.events:
                            migrate: {from: "e_{yyyyMMdd}.csv"}
                            layout: {expire: 1 day}
                          mart.daily:
                            aggregate: {from: app.events, per: day, measures: {n: {sum: n}}}
                          mart.queried:
                            sql: {query: select sum(n) as n from app.events}
                        """)
                .toString();
        varve("run", job).ok();
        varve("maintain", "app.events").ok();
        assertUnchecked(job, "mart.daily");
        assertUnchecked(job, "mart.queried");
    }

    @Test
    void aQueryThatReadsTheClock() {
        String job = write("job.yaml", "tables: {mart.now: {sql: {query: select now() as at}}}")
                .toString();
        varve("run", job).ok();
        assertUnchecked(job, "mart.now");
    }
}
