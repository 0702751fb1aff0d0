package dev.varve.jobs.undo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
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

    @Test
    @Tag(LONG)
    void viewsLookupsHistoriesAndRecursiveQueriesUseOnlyWhatTheyRead() {
        String job =
                """
                tables:
                  raw.orders:
                    migrate: {from: "shards/orders_{yyyyMMdd}.csv", derive: {size: %s, other: %s}}
                  mart.large: {view: "select user_id, cents, other, shard_date from raw.orders where size > 5"}
                  mart.viewed: {aggregate: {from: mart.large, measures: {cents: {sum: cents}}}}
                  mart.versions: {history: {from: raw.orders, of: changes, key: [user_id], track: [size]}}
                  mart.joined: {aggregate: {from: raw.orders, lookup: {from: app.sizes, key: size}, by: [label], measures: {cents: {sum: cents}}}}
                  app.sizes: {sql: "select 10L as size, 'ten' as label, %2$s as unused"}
                  mart.recursive:
                    sql: >
                      with recursive steps(n) as (select 1L union all select n + 1 from steps join raw.orders on size = n)
                      select max(n) as reached, (select count(user_id) from raw.orders) as orders from steps
                """;
        shard(1, "ann,10", "bob,1");
        run(job.formatted("cents", 1));
        assertThat(changed(run(job.formatted("cents", 2))))
                .containsExactly("app.sizes", "mart.recursive", "raw.orders");
        run(job.formatted("cents * 10", 2));
        assertThat(rows("mart.viewed", "*")).containsExactly("11");
        assertThat(rows("mart.versions", "user_id", "size")).containsExactly("ann 100", "bob 10");
        assertThat(rows("mart.joined", "*")).contains("ten 1");
        assertThat(rows("mart.recursive", "*")).containsExactly("1 2");
    }

    private static List<String> changed(JsonNode run) {
        return actions(run).entrySet().stream()
                .filter(table -> !table.getValue().equals("unchanged"))
                .map(Map.Entry::getKey)
                .toList();
    }
}
