package dev.varve.runtime.recipes;

import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.count;
import static dev.varve.api.Varve.lookup;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.select;
import static dev.varve.api.Varve.sum;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Recipe;
import dev.varve.api.SelectRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.time.ZoneId;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;

/** Recipes whose plain result would be an answer to no question that their author had. */
class UnmeantAnswersTest extends EngineSandbox {
    private static final Migration ORDERS = migrate("o_{yyyyMMdd}.csv").eventTime("ts");

    @Test
    void aParentsValueIsNotMeasuredOnceForEachElement() {
        String carts = TestSpark.view("SELECT 35 AS total, 1 AS shop, array(1, 2) AS items, array('a', 'b') AS tags");
        String fees = TestSpark.view("SELECT * FROM VALUES (1, 5), (2, 7) t(id, fee)");
        AggregateRecipe items = aggregate(carts).flatten("items");
        for (Recipe<?> recipe : List.of(
                items.measure("m", sum("total")),
                items.measure("m", Varve.median("total * 2")),
                items.flatten("tags").measure("m", sum("items")),
                Varve.attribution(carts)
                        .flatten("items")
                        .time("timestamp_seconds(shop)")
                        .entity("shop")
                        .value("total")
                        .touches(Varve.touches(carts)
                                .time("timestamp_seconds(shop)")
                                .channel("shop")),
                items.lookup(lookup(fees).match("shop", "id")).measure("m", sum("fee")))) {
            assertThat(failure(ErrorCode.AMBIGUOUS_JOB, () -> engine().plan(job("mart.r", recipe))))
                    .hasMessageContainingAll("once for each element", "without flatten");
        }
        assertThat(TestSpark.lines(engine().dataset(items.lookup(lookup(fees).match("items", "id"))
                        .measure("a", sum("fee"))
                        .measure("b", sum("items * shop"))
                        .measure("c", Varve.max("total")))))
                .containsExactly("12 3 35");
    }

    private void orders(int day, String... rows) {
        write("o_2026030" + day + ".csv", "order_id,ts,amount\n" + String.join("\n", rows) + "\n");
    }

    private Job over(String table, SelectRecipe once) {
        return job("app.orders", ORDERS).table(table, once);
    }

    @Test
    void aKeyThatComesAgainOnALaterNightIsRefusedUnlessItCountsAnewEachDay() {
        SelectRecipe once = select("app.orders").distinct("order_id");
        orders(1, "1,2026-03-01T23:59:58Z,10", "1,2026-03-01T23:59:59Z,10");
        engine().run(over("app.once", once));
        orders(2, "2,2026-03-02T09:00:00Z,20");
        engine().run(over("app.once", once));

        orders(2, "1,2026-03-02T00:00:03Z,10", "2,2026-03-02T09:00:00Z,20");
        assertThat(failure(ErrorCode.AMBIGUOUS_DATA, () -> engine().run(over("app.once", once))))
                .hasMessageContainingAll("order_id = \"1\"", "2026-03-01 and on 2026-03-02", "per: day", "latest");
        assertThat(read("app.once").count()).isEqualTo(2);

        assertThat(engine().run(over("app.once", once.per(Grain.DAY)))
                        .table("app.once")
                        .replaced())
                .hasToString("[2026-03-02]");
        assertThat(read("app.once").count()).isEqualTo(3);
        failure(ErrorCode.AMBIGUOUS_DATA, () -> engine().run(over("app.once", once)));
    }

    @Test
    void aRepeatedKeyIsFoundWhereTheResultLacksIt() {
        SelectRecipe amounts = select("app.orders").columns("amount").distinct("order_id");
        orders(1, "1,2026-03-01T23:59:58Z,10");
        engine().run(over("app.once", amounts));
        orders(2, "1,2026-03-02T00:00:03Z,10");
        failure(ErrorCode.AMBIGUOUS_DATA, () -> engine().run(over("app.once", amounts)));
        failure(ErrorCode.AMBIGUOUS_DATA, () -> engine().run(over("app.once_{yyyyMM}", amounts)));
        failure(ErrorCode.AMBIGUOUS_DATA, () -> engine().dataset(amounts));
    }

    @Test
    void aParquetTimestampWithoutAZoneNeedsAType() {
        export("e_20260302", "parquet", "SELECT TIMESTAMP_NTZ'2026-03-02 23:30:00' AS ts");
        AggregateRecipe daily = aggregate("app.slim").per(Grain.DAY).measure("n", count("*"));
        Function<Migration, Job> inRome = events -> job("app.events", events)
                .zone(ZoneId.of("Europe/Rome"))
                .table("app.slim", select("app.events").column("at", "ts"));
        Migration events = migrate("e_{yyyyMMdd}");
        for (Recipe<?> recipe :
                List.of(aggregate("app.events").time("ts").per(Grain.DAY), daily.time("at"), daily.time("date(at)"))) {
            assertThat(failure(ErrorCode.AMBIGUOUS_JOB, () -> engine().run(
                                    inRome.apply(events).table("mart.r", recipe))))
                    .hasMessageContainingAll("timestamp}", "datetime}");
        }
        engine().plan(inRome.apply(events).table("mart.r", daily.time("to_timestamp_ntz(at)")));
        assertThat(engine().tables()).isEmpty();

        engine().run(inRome.apply(events.type("ts", "datetime")).table("mart.r", daily.time("at")));
        assertThat(query("SELECT period FROM mart.r")).containsExactly("2026-03-02");
        delete(warehouse());
        engine().run(inRome.apply(events.type("ts", "timestamp")).table("mart.r", daily.time("at")));
        assertThat(query("SELECT period FROM mart.r")).containsExactly("2026-03-03");
    }

    @Test
    void aSelectOfAQueryIsDatedAsTheQueryIs() {
        orders(1, "1,2026-03-01T10:00:00Z,10");
        engine().run(job("app.orders", ORDERS)
                .table(
                        "app.days",
                        Varve.sql("SELECT shard_date AS day, amount FROM app.orders")
                                .time("day"))
                .table("app.slim", select("app.days").columns("amount"))
                .table(
                        "mart.sums",
                        Varve.sql("SELECT day, sum(amount) AS total FROM s GROUP BY day")
                                .input("s", "app.slim")
                                .time("day")
                                .reach("s", 0, 0)));
        assertThat(query("SELECT * FROM mart.sums")).containsExactly("2026-03-01 10");
    }

    @Test
    void aLookupsRepeatedKeyIsRefusedThoughNoRowHasIt() {
        orders(1, "1,2026-03-01T10:00:00Z,10");
        write("notes.csv", "order_id,note\n1,a\n7,b\n");
        Job job = job("app.orders", ORDERS)
                .table("dim.notes", Varve.load("notes.csv"))
                .table(
                        "app.noted",
                        select("app.orders").lookup(lookup("dim.notes").key("order_id")));
        engine().run(job);
        write("notes.csv", "order_id,note\n1,a\n7,b\n7,c\n");
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(job))).hasMessageContaining("duplicate key");
    }

    @Test
    void aTimeOrAnEntityThatNoRowHasIsRefused() {
        String rows =
                TestSpark.view("SELECT DATE'2026-03-01' AS shard_date, date(NULL) AS never, string(NULL) AS nobody");
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(
                                job("mart.r", aggregate(rows).time("never").per(Grain.DAY)))))
                .hasMessageContaining("never is NULL in all");
        assertThat(failure(ErrorCode.BAD_DATA, () -> engine().run(
                                job("mart.r", Varve.lifecycle(rows).entity("nobody")))))
                .hasMessageContaining("nobody is NULL in every row");
        engine().run(job("mart.r", Varve.lifecycle(rows).entity("nobody").where("nobody is not null")));
        assertThat(read("mart.r").count()).isZero();
    }
}
