package dev.varve.runtime.migration;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.api.Job;
import dev.varve.api.Migration;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.runtime.testing.EngineSandbox;
import org.junit.jupiter.api.Test;

/** What a result does when a column of its source is not what it seems, or is no longer there. */
class DoubtfulColumnsTest extends EngineSandbox {
    private static final Migration SHARDS = Varve.migrate("e_{yyyyMMdd}.csv");

    private void assertRefused(Job job, ErrorCode code, String... words) {
        assertThatThrownBy(() -> engine().run(job)).isInstanceOfSatisfying(VarveException.class, refusal -> {
            assertThat(refusal.code()).isEqualTo(code);
            assertThat(refusal.problem() + " " + refusal.fix()).contains(words);
        });
    }

    private Job withGreatest(Migration shards) {
        return job("app.e", shards)
                .table("app.kept", Varve.select("app.e"))
                .table(
                        "m.top",
                        Varve.aggregate("app.kept")
                                .measure("most", Varve.max("n"))
                                .measure("last", Varve.max("name")));
    }

    private Object most() {
        return read("m.top").first().getAs("most");
    }

    @Test
    void nothingGoesByTheOrderOfNumbersThatAWordHasMadeText() {
        write("e_20260301.csv", "n,name\n9,ann\n10,bob\n");
        engine().run(withGreatest(SHARDS));
        assertThat(most()).isEqualTo(10L);

        write("e_20260302.csv", "n,name\n3,cy\nn/a,7\n4,di\n");
        assertRefused(withGreatest(SHARDS), ErrorCode.AMBIGUOUS_DATA, "n of app.e is text", "types: {n: bigint}");
        assertThat(most()).isEqualTo(10L);
        Job source = job("app.e", SHARDS);
        assertRefused(
                source.table("m.q", Varve.sql("select * from app.e order by n limit 1")),
                ErrorCode.AMBIGUOUS_DATA,
                "n of app.e");
        engine().run(
                        source.table(
                                "m.q",
                                Varve.sql(
                                        "select n, count(*) c, max(try_cast(n as int)) most from app.e where md5(n) < 'g' group by n order by n")));

        engine().run(withGreatest(SHARDS.type("n", "string")));
        assertThat(most()).isEqualTo("n/a");
    }

    @Test
    void aQueryStopsAtTheShardThatDropsAColumnWhichItNames() {
        Job job = job("app.e", SHARDS).table("m.q", Varve.sql("select sum(n) total from app.e"));
        write("e_20260301.csv", "id,n,other\n1,5,x\n");
        engine().run(job);
        write("e_20260302.csv", "id,n\n2,6\n");
        engine().run(job);
        write("e_20260303.csv", "id,amount\n3,7\n");
        assertRefused(job, ErrorCode.SCHEMA_CONFLICT, "has no n", "--allow-loss m.q");
        engine().run(job, Varve.options().allowLoss("m.q"));
        assertThat(read("m.q").first().getLong(0)).isEqualTo(11);
    }

    @Test
    void quotedDaysHaveTheirOrderAsTextAndQuotedAmountsDoNot() {
        write("e_20260301.json", "{\"day\":\"20260301\",\"n\":\"9\"}\n{\"day\":\"20260228\",\"n\":\"10\"}\n");
        Job source = job("app.e", Varve.migrate("e_{yyyyMMdd}.json"));
        engine().run(source.table("m.day", Varve.sql("select max(day) last from app.e")));
        assertThat(read("m.day").first().getString(0)).isEqualTo("20260301");
        assertRefused(
                source.table("m.most", Varve.sql("select max(n) most from app.e")),
                ErrorCode.AMBIGUOUS_DATA,
                "n of app.e");
    }

    @Test
    void soItIsOfFilesThatAreReadWhereTheyLie() {
        write("n.csv", "id,n\n1,9\n2,10\n3,n/a\n");
        assertRefused(
                job("m.top", Varve.aggregate("n.csv").measure("most", Varve.max("n"))),
                ErrorCode.AMBIGUOUS_DATA,
                "n of n.csv");
        assertRefused(
                job("m.top", Varve.sql("select max(n) most from `n.csv`")), ErrorCode.AMBIGUOUS_DATA, "n.csv is text");
        engine().run(job("m.top", Varve.aggregate("n.csv").measure("most", Varve.max("id"))));
        assertThat(most()).isEqualTo(3L);
    }
}
