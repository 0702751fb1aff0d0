package dev.varve.jobs.undo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class ChangedColumnsTest extends Deploys {
    private static final String JOB =
            """
            tables:
              raw.orders:
                migrate:
                  from: "shards/orders_{yyyyMMdd}.csv"
                  derive: {at: "timestamp(shard_date)", %s}
                  eventTime: [at, tie]
              mart.spent:
                aggregate: {from: raw.orders, per: day, by: [user_id], measures: {cents: {sum: cents}}}
              mart.count:
                sql: select count(*) as orders, max(user_id) as last from raw.orders
              mart.filtered:
                sql: select count(*) as orders from raw.orders where tie > 0
              mart.first:
                select: {from: raw.orders, columns: [user_id, cents], distinct: [user_id]}
              mart.all:
                select: {from: raw.orders}
              mart.users:
                sql: select distinct user_id from mart.all
            """;

    @Test
    void onlyTheTablesThatUseAColumnFollowIt() {
        shard(1, "ann,10", "ann,30", "bob,1");
        run(JOB.formatted("tie: cents"));
        assertThat(changed(run(JOB.formatted("tie: cents, euros: cents / 100"))))
                .containsExactly("mart.all", "raw.orders");

        assertThat(changed(run(JOB.formatted("tie: -cents"))))
                .containsExactly("mart.all", "mart.filtered", "mart.first", "raw.orders");
        assertThat(rows("mart.first", "user_id", "cents")).containsExactly("ann 30", "bob 1");
        assertThat(rows("mart.filtered", "*")).containsExactly("0");

        shard(2, "cy,7");
        JsonNode night = run(JOB.formatted("tie: cents"));
        assertThat(night.path("tables").get(1).path("replaced").findValuesAsText("start"))
                .containsExactly("2026-03-02");
        assertThat(rows("mart.count", "*")).containsExactly("4 cy");
    }

    @Test
    void valuesThatOnlyChangeRowsAreAChange() {
        String job =
                """
                tables:
                  app.pairs:
                    sql: select * from values %s as pairs(name, size)
                  mart.small:
                    sql: select name from app.pairs where size = 1
                """;
        run(job.formatted("('a', 1), ('b', 2)"));
        run(job.formatted("('a', 2), ('b', 1)"));
        assertThat(rows("mart.small", "*")).containsExactly("b");
    }

    private static List<String> changed(JsonNode run) {
        return actions(run).entrySet().stream()
                .filter(table -> !table.getValue().equals("unchanged"))
                .map(Map.Entry::getKey)
                .toList();
    }
}
