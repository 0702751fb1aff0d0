package dev.varve.jobs.undo;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.runtime.Engine;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.UUID;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RollbackTest extends Deploys {
    private static final String JOB =
            """
            tables:
              raw.orders:
                migrate: {from: "shards/orders_{yyyyMMdd}.csv"%s}
              mart.spent:
                aggregate: {from: raw.orders, by: [user_id], where: cents > %d, measures: {cents: {sum: cents}}}
                extract: out/spent.csv
              mart.large:
                view: select user_id from mart.spent where cents > %2$d
            """;

    @Test
    void aDeployIsPutBackThoughTheRollbackIsKilledAndEitherJobGoesOn() {
        shard(1, "ann,10", "bob,1");
        String old = JOB.formatted("", 0);
        run(old);
        Path second = shard(2, "ann,20", "bob,2");
        String deployed =
                JOB.formatted(", derive: {euros: cents / 100}", 5) + "  mart.all: {select: {from: raw.orders}}\n";
        run(deployed);
        assertThat(varve("history").ok().out()).contains("new -> 0", "0 -> 1");

        Path aside = folder.resolve("aside");
        assertThat(second.toFile().renameTo(aside.toFile())).isTrue();
        refused("WOULD_LOSE_DATA", "orders_20260302.csv", "rollback", "last");
        assertThat(aside.toFile().renameTo(second.toFile())).isTrue();

        failure(ErrorCode.RUN_FAILED, () -> dying(engine(), "committing", 2).rollback("last", Varve.options()));
        assertThat(actions(varve("rollback", "last", "--json").ok().json()))
                .containsEntry("mart.spent", "unchanged")
                .containsEntry("raw.orders", "refreshed");
        assertThat(rows("raw.orders", "*")).containsExactly("ann 10 2026-03-01", "bob 1 2026-03-01");
        assertThat(rows("mart.spent", "*")).containsExactly("ann 10", "bob 1");
        assertThat(query("select * from mart.large order by 1")).containsExactly("ann", "bob");
        assertThat(location("mart.all")).doesNotExist();

        String again = run(old).path("id").asText();
        assertThat(rows("mart.spent", "*")).containsExactly("ann 30", "bob 3");
        assertThat(text(folder.resolve("out/spent.csv"))).contains("bob,3");
        run(deployed);
        assertThat(rows("mart.spent", "*")).containsExactly("ann 30");
        refused("CANNOT_ROLL_BACK", "changed", "rollback", again);
        varve("rollback", "last").ok();
        varve("rollback", again).ok();
        assertThat(rows("mart.spent", "*")).containsExactly("ann 10", "bob 1");
    }

    @Test
    void erasedRowsClearValuesAndLostFilesStopItOrStayOut() {
        String job =
                """
                tables:
                  raw.requests: {load: {from: requests.csv}}
                  raw.orders:
                    migrate: {from: "shards/orders_{yyyyMMdd}.csv", erase: {from: raw.requests, key: user_id}%s}
                  mart.orders: {select: {from: raw.orders}}
                """;
        shard(1, "ann,10", "bob,1", "cy,5");
        write("requests.csv", "user_id\nnobody\n");
        run(job.formatted(""));
        shard(2, "ann,20", "bob,2");
        write("requests.csv", "user_id\nnobody\nbob\n");
        String erasing = run(job.formatted(""), "--select", "raw.requests,raw.orders")
                .path("id")
                .asText();
        run(job.formatted(""));
        // A run that is killed has not noted among the places that a table erases.
        Path places = warehouse().resolve("_varve/places");
        Path backup = backUp(places);
        delete(places);
        refused("CANNOT_ROLL_BACK", "rows that were erased from raw.orders", "rollback", "last");
        assertThat(backup.toFile().renameTo(places.toFile())).isTrue();

        varve("rollback", erasing).ok();
        assertThat(rows("raw.orders", "user_id", "cents")).containsExactly("ann 10", "cy 5");
        assertThat(rows("raw.requests", "*")).contains("bob");
        run(job.formatted(""));
        assertThat(rows("mart.orders", "user_id", "cents")).containsExactly("ann 10", "ann 20", "cy 5");
        varve("verify", job(job.formatted("")), "--select", "raw.orders").ok();

        String keyset = folder.resolve("keyset.json").toString();
        String variable = "KEYSET_" + UUID.randomUUID();
        varve("keyset", keyset).ok();
        System.setProperty(variable, keyset);
        List<Path> clear = files(location("raw.orders"), "part-.*parquet");
        run(
                job.formatted(", protect: {keysetEnv: " + variable + ", columns: {cents: encrypt}}"),
                "--select",
                "raw.orders");
        refused("CANNOT_ROLL_BACK", "clear values of cents", "rollback", "last");

        clear.forEach(this::delete);
        refused("CANNOT_ROLL_BACK", "has lost 2 files", "rollback", "last");
        refused("WOULD_LOSE_DATA", "has cents in the clear", "copy", "raw.orders@v0", "raw.orders");
        System.clearProperty(variable);
    }

    @Test
    @Tag(LONG)
    void neitherABackfillNorARestoreHidesErasedRows() {
        String job =
                """
                tables:
                  raw.orders:
                    migrate: {from: "shards/orders_{yyyyMMdd}.csv", erase: {from: requests.csv, key: user_id}}
                  mart.orders: {select: {from: raw.orders}}
                """;
        shard(1, "ann,10", "bob,1");
        shard(2, "ann,20");
        write("requests.csv", "user_id\nnobody\n");
        run(job);
        write("requests.csv", "user_id\nnobody\nbob\n");
        run(job, "--select", "raw.orders");
        run(job, "--select", "mart.orders", "--start", "2026-03-02", "--end", "2026-03-02");
        assertThat(rows("mart.orders", "user_id")).contains("bob");
        run(job);
        refused("CANNOT_ROLL_BACK", "rows that were erased", "rollback", "last");

        varve("copy", "raw.orders@v0", "raw.orders").ok();
        refused("CANNOT_ROLL_BACK", "varve copy raw.orders@v1 raw.orders", "rollback", "last");
    }

    @Test
    void whatWasComputedFromRowsThatHaveSinceExpiredIsNotDropped() {
        String source =
                """
                tables:
                  raw.orders:
                    migrate: {from: "shards/orders_{yyyyMMdd}.csv"}
                    layout: {expire: 30 days}
                """;
        String mart =
                source + "  mart.orders: {aggregate: {from: raw.orders, per: day, measures: {cents: {sum: cents}}}}\n";
        shard(1, "ann,10");
        shard(9, "bob,20");
        runOn("2026-03-10", source);
        String added = runOn("2026-03-11", mart);
        String dated = runOn("2026-03-12", source + "  \"days.orders_{yyyyMMdd}\": {select: {from: raw.orders}}\n");
        on("2026-04-05").maintain("raw.orders", Varve.options());
        runOn("2026-04-06", mart);
        refused("WOULD_LOSE_DATA", "have since expired", "rollback", added);
        refused("WOULD_LOSE_DATA", "have since expired", "rollback", dated);
    }

    private Engine on(String day) {
        return engine().clock(Clock.fixed(Instant.parse(day + "T12:00:00Z"), ZoneOffset.UTC));
    }

    private String runOn(String day, String yaml) {
        return on(day).run(JobFile.read(new Configuration(), job(yaml)).job()).id();
    }
}
