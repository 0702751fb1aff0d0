package dev.varve.runtime.recipes;

import static dev.varve.api.Varve.*;
import static dev.varve.runtime.testing.TestSpark.lines;
import static dev.varve.runtime.testing.TestSpark.view;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.varve.api.AggregateRecipe;
import dev.varve.api.Check;
import dev.varve.api.Job;
import dev.varve.api.PivotRecipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.time.ZoneId;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A recipe as a Dataset means what it means as a table. */
class DatasetTest extends EngineSandbox {
    private static final String ROWS =
            "SELECT timestamp(at) AS ts, who FROM VALUES ('2026-03-01T03:00:00Z', 'a'), ('2026-03-02T12:00:00Z', 'b') AS t(at, who)";

    private final AggregateRecipe daily =
            aggregate(view(ROWS)).time("ts").per(DAY).measure("n", count("*"));

    @Test
    void belongsToTheCallersSession() {
        assertThat(engine().dataset(daily).sparkSession()).isSameAs(TestSpark.SPARK);
    }

    @Test
    void aResultIsTheSourceOfAnother() {
        String first = view(engine().dataset(daily));
        assertThat(lines(engine().dataset(trailing(first).measure("n", sum("n").over(days(2))))))
                .containsExactlyInAnyOrder("2026-03-01 1 false", "2026-03-02 2 true");
    }

    @Test
    void aSelectionKeepsTheTimeOfItsSource() {
        sql("CREATE TABLE <app.events> USING delta PARTITIONED BY (day) AS SELECT DATE'2026-03-01' AS day, 1 AS n");
        String selected = view(engine().dataset(select("app.events").columns("n")));
        assertThat(lines(engine().dataset(aggregate(selected).per(DAY).measure("n", sum("n")))))
                .containsExactly("2026-03-01 1");
    }

    @Test
    void aSelectionKeepsTheTimeThatItWasGiven() {
        String selected = view(engine().dataset(select(view(ROWS)).time("ts")));
        assertThat(lines(engine().dataset(aggregate(selected).per(DAY).measure("n", count("*")))))
                .containsExactlyInAnyOrder("2026-03-01 1", "2026-03-02 1");
    }

    @Test
    void aChainTakesAZoneAtEachLink() {
        Job chicago = Varve.job().zone(ZoneId.of("America/Chicago"));
        String hours = view(engine().dataset(daily.per(HOUR), chicago, options()));
        assertThat(lines(engine().dataset(aggregate(hours).per(DAY).measure("n", sum("n")), chicago, options())))
                .containsExactlyInAnyOrder("2026-02-28 1", "2026-03-02 1");
    }

    @Test
    void aViewKeepsTheZoneThatItWasMadeIn() {
        Job chicago = Varve.job().zone(ZoneId.of("America/Chicago"));
        String days = view(engine().dataset(daily, chicago, options()));
        assertThat(lines(engine().dataset(aggregate(days).per(MONTH).measure("n", sum("n")))))
                .containsExactlyInAnyOrder("2026-02-01 1", "2026-03-01 1");
    }

    @Test
    void checksAreRun() {
        assertThat(lines(engine().dataset(daily.check(minRows(2)).check(unique("period")))))
                .hasSize(2);
        for (Check check : List.of(minRows(3), unique("n"), expect("n > 1"), fresh(days(1)))) {
            failure(ErrorCode.CHECK_FAILED, () -> engine().dataset(daily.check(check))
                    .collectAsList());
        }
    }

    @Test
    void aPivotWithoutAnyColumnSaysThatItsSourceHasNoRows() {
        sql("CREATE TABLE <app.events> (name STRING) USING delta");
        sql("CREATE TABLE <app.filled> USING delta AS SELECT 'view' AS name");
        PivotRecipe empty = pivot("app.events").across("name").measure("n", count("*"));
        PivotRecipe filtered =
                pivot("app.filled").where("name = 'buy'").across("name").measure("n", count("*"));
        for (Runnable work : List.<Runnable>of(
                () -> engine().run(job("mart.r", empty)),
                () -> engine().run(job("mart.r", filtered)),
                () -> engine().dataset(empty))) {
            VarveException failure = catchThrowableOfType(VarveException.class, work::run);
            assertThat(failure).isNotNull();
            assertThat(failure.code().exitCode()).as(failure.getMessage()).isEqualTo(3);
            assertThat(failure.problem()).containsIgnoringCase("no ").contains("name");
        }
    }
}
