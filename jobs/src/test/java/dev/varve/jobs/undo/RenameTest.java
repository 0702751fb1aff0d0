package dev.varve.jobs.undo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.Status;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.runtime.Engine;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class RenameTest extends Deploys {
    private static final String JOB =
            """
            tables:
              NAME:
                migrate: {from: "shards/orders_{yyyyMMdd}.csv"}
                extract: out/orders.csv
                FORMERLY
              mart.spent:
                aggregate: {from: NAME, by: [user_id], measures: {cents: {sum: cents}}}
              mart.daily:
                sql: {query: "select shard_date, 'raw.orders' as label, sum(cents) as cents from NAME group by 1", time: shard_date, reach: {NAME: 0 days}}
              mart.paid:
                view: select * from NAME where cents > 0
              mart.viewed:
                sql: select count(*) as orders from mart.paid
              mart.newest:
                latest: {from: NAME, of: changes, key: [user_id]}
            """;

    private static String named(String name, String formerly) {
        return JOB.replace("NAME", name).replace("FORMERLY", formerly.isEmpty() ? "" : "formerly: " + formerly);
    }

    @Test
    void nothingIsRebuiltAlsoWhereShardsAreGoneAndARollbackGivesTheNameBack() {
        Path first = shard(1, "ann,10");
        shard(2, "bob,20");
        run(named("raw.orders", ""));
        delete(first);
        String renamed = named("shop.sales", "raw.orders");

        refused("UNKNOWN_COLUMN", "cnets", "run", job(renamed.replace("sum: cents", "sum: cnets")));
        refused(
                "INVALID_JOB",
                "reads raw.orders",
                "run",
                job(renamed.replace("{from: shop.sales, by", "{from: raw.orders, by")));
        JsonNode plan = varve("plan", job(renamed), "--json").ok().json();
        assertThat(actions(plan).values()).containsOnly("unchanged");
        assertThat(location("shop.sales")).doesNotExist();
        JsonNode done = run(renamed);
        assertThat(actions(done).values()).containsOnly("unchanged");
        assertThat(done.findValuesAsText("kind"))
                .isEqualTo(plan.findValuesAsText("kind"))
                .containsExactly("rename", "putView");
        assertThat(location("raw.orders")).doesNotExist();
        assertThat(files(warehouse().resolve("_varve/places"), "\\w+\\.json"))
                .noneMatch(file -> text(file).contains("raw.orders"));
        assertThat(varve("history", "shop.sales").ok().out()).contains("the table is new");
        assertThat(run(renamed).findValuesAsText("kind")).isEmpty();

        varve("rollback", "last").ok();
        assertThat(run(named("raw.orders", "")).findValuesAsText("kind")).isEmpty();

        run(renamed);
        shard(3, "ann,5");
        JsonNode night = run(named("shop.sales", ""));
        assertThat(actions(night))
                .containsEntry("mart.spent", "refreshed")
                .containsEntry("mart.daily", "refreshed")
                .containsEntry("mart.newest", "refreshed");
        assertThat(rows("mart.spent", "*")).containsExactly("ann 15", "bob 20");
        assertThat(rows("mart.daily", "cents")).containsExactly("10", "20", "5");
    }

    /** A file system of another scheme is copied file by file, as an object store is. */
    @Test
    void aCopyThatIsKilledAtAnyStepLeavesTheTableWholeUnderOneName() {
        Path first = shard(1, "ann,10");
        shard(2, "bob,20");
        Migration orders = Varve.migrate("shards/orders_{yyyyMMdd}.csv");
        Engine engine = engine();
        engine.run(job("raw.orders", orders));
        delete(first);
        Path away = folder.resolve("away/sales");
        Job renamed = job("watched:" + away, orders.formerly("raw.orders"));

        List<Status> whileCopying = new ArrayList<>();
        failure(ErrorCode.RUN_FAILED, () -> engine.progress((table, stage) -> {
                    if (stage.equals("renaming: copying its log")) {
                        engine.history().forEach(run -> whileCopying.add(run.status()));
                        throw new IllegalStateException("killed");
                    }
                })
                .run(renamed));
        assertThat(whileCopying).contains(Status.UNFINISHED);
        assertThat(files(warehouse().resolve("_varve/places"), "\\w+\\.json"))
                .anyMatch(file -> text(file).contains("away/sales"));

        for (String stage : List.of("copying its log", "depart", "delete", "deleting its files", "finish")) {
            failure(ErrorCode.RUN_FAILED, () -> dying(engine, "renaming: " + stage, 1)
                    .run(renamed));
            boolean departed = !Files.exists(location("raw.orders").resolve("_delta_log"))
                    || Files.exists(location("raw.orders").resolve("_varve/departed"));
            assertThat(read(departed ? away : location("raw.orders")).count())
                    .as(stage)
                    .isEqualTo(2);
            if (stage.equals("deleting its files")) {
                failure(ErrorCode.INVALID_JOB, () -> engine.run(job("raw.orders", orders)));
            }
        }
        assertThat(engine.run(renamed).tables().get(0).action()).isEqualTo(Action.UNCHANGED);
        assertThat(location("raw.orders")).doesNotExist();
        engine.verify(renamed);
    }

    @Test
    @Tag(LONG)
    void lookupsViewsDatedTablesAndATrialFollowARename() {
        String job =
                """
                tables:
                  ORDERS: {migrate: {from: "shards/orders_{yyyyMMdd}.csv"}WAS_ORDERS}
                  USERS: {load: {from: users.csv}WAS_USERS}
                  mart.paid: {view: "select * from ORDERS where cents > 0"}
                  mart.plans:
                    aggregate: {from: mart.paid, lookup: {from: USERS, key: user_id}, by: [plan], measures: {cents: {sum: cents}}}
                  "days.orders_{yyyyMMdd}": {select: {from: ORDERS, columns: [user_id]}}
                """;
        shard(1, "ann,10", "bob,20");
        write("users.csv", "user_id,plan\nann,free\nbob,free\n");
        run(job.replaceAll("WAS_\\w+", "").replace("ORDERS", "raw.orders").replace("USERS", "raw.users"));
        String renamed = job.replace("WAS_ORDERS", ", formerly: raw.orders")
                .replace("WAS_USERS", ", formerly: raw.users")
                .replace("ORDERS", "shop.orders")
                .replace("USERS", "shop.users");

        Job deployed = JobFile.read(new Configuration(), job(renamed)).job();
        engine().warehouse(folder.resolve("trial").toString())
                .run(
                        deployed,
                        Varve.options()
                                .defer(warehouse().toString())
                                .select("mart.paid")
                                .select("mart.plans"));
        assertThat(read(folder.resolve("trial/mart/plans")).count()).isOne();
        assertThat(location("raw.orders")).exists();

        assertThat(actions(run(renamed)).values()).containsOnly("unchanged");
        write("users.csv", "user_id,plan\nann,free\nbob,premium\n");
        assertThat(actions(run(renamed))).containsEntry("mart.plans", "refreshed");
        assertThat(rows("mart.plans", "*")).containsExactly("free 10", "premium 20");
    }
}
