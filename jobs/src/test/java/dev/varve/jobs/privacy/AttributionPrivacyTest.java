package dev.varve.jobs.privacy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Concealment;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Protection;
import dev.varve.api.Touches;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Erasure and protection reach an attribution through its touches. */
class AttributionPrivacyTest extends People {
    private static final Migration VISITS = Varve.migrate("shards/events_{yyyyMMdd}.csv");
    private static final Migration ORDERS = Varve.migrate("orders_{yyyyMMdd}.csv");
    private static final Touches TOUCHES = Varve.touches("app.visits").time("timestamp(shard_date)");

    private Job credit(Migration visits, Migration orders, Touches touches) {
        write("orders_20260302.csv", "user_id\nann\n" + ZED + "\n");
        return job("app.visits", visits)
                .table("app.orders", orders)
                .table(
                        "mart.credit",
                        Varve.attribution("app.orders")
                                .entity("user_id")
                                .time("timestamp(shard_date)")
                                .touches(touches)
                                .extract(Varve.extract("out/credit.csv")));
    }

    @Test
    void anErasedTouchLeavesTheTableAndItsExtractAndATrialBesideThemReadsBothInputsFromThere() {
        shard(1, "ann", ZED);
        requests("nobody");
        Migration visits = VISITS.erase(Varve.erase("requests.csv").key("user_id"));
        Job job = credit(visits, ORDERS, TOUCHES.channel("'mail to ' || user_id"));
        engine().run(job);
        assertThat(text(folder.resolve("out/credit.csv"))).contains("mail to " + ZED);

        requests("nobody", ZED);
        assertThat(engine().plan(job).table("mart.credit").reason()).contains("app.visits will have changed");
        engine().purge(job);
        assertThat(traces("mail to " + ZED)).isEmpty();
        assertThat(query("select channel, conversions, value from mart.credit order by 1"))
                .containsExactly("null 1.0 null", "mail to ann 1.0 null");

        Engine trial = engine().warehouse(folder.resolve("trial").toString());
        trial.run(
                credit(visits, ORDERS, TOUCHES.channel("cents")),
                Varve.options().select("mart.credit").defer(warehouse().toString()));
        assertThat(TestSpark.lines(trial.query("select channel from mart.credit order by 1")))
                .containsExactly("null", "10");
    }

    @Test
    void aPseudonymMeetsOnlyAnotherAndIsNoChannel() {
        shard(1, "ann");
        newKeyset("keyset.json");
        Protection pseudonym = Varve.protect(variable).column("user_id", Concealment.PSEUDONYM);
        Touches byCents = TOUCHES.channel("cents");
        for (Job job : List.of(
                credit(VISITS.protect(pseudonym), ORDERS, byCents),
                credit(VISITS, ORDERS.protect(pseudonym), byCents),
                credit(VISITS.protect(pseudonym), ORDERS.protect(pseudonym), TOUCHES.channel("user_id")))) {
            assertThat(failure(ErrorCode.WRONG_TYPE, () -> engine().run(job)))
                    .hasMessageContaining(".user_id is protected");
        }
        assertThat(location("app.visits")).doesNotExist();

        engine().run(credit(VISITS.protect(pseudonym), ORDERS.protect(pseudonym), byCents));
        assertThat(query("select channel from mart.credit order by 1")).containsExactly("null", "10");
    }
}
