package dev.varve.api;

import static dev.varve.api.Varve.DAY;
import static dev.varve.api.Varve.WEEK;
import static dev.varve.api.Varve.aggregate;
import static dev.varve.api.Varve.cohort;
import static dev.varve.api.Varve.count;
import static dev.varve.api.Varve.days;
import static dev.varve.api.Varve.extract;
import static dev.varve.api.Varve.jdbc;
import static dev.varve.api.Varve.layout;
import static dev.varve.api.Varve.lookup;
import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.sum;
import static dev.varve.api.Varve.trailing;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** A key that is stated again keeps its last value, and says so. */
class StepTest {
    @Test
    void aSecondFilterReplacesTheFirstWithAWarning() {
        AggregateRecipe twice = aggregate("a.b").where("x > 0").where("y > 0");
        AggregateRecipe once = aggregate("a.b").where("y > 0");

        assertThat(twice).isEqualTo(once).hasSameHashCodeAs(once).hasToString("aggregate{from=a.b, where=y > 0}");
        assertThat(twice.warnings())
                .containsExactly("where is given twice, and the second, \"y > 0\", replaces the first, \"x > 0\";"
                        + " to keep both, join them with AND");
        assertThat(once.warnings()).isEmpty();
    }

    @Test
    void aDefaultCountsAsStatedWhetherItComesFirstOrSecond() {
        assertThat(trailing("a.b").per(DAY).per(WEEK).warnings())
                .containsExactly("per is given twice, and the second, week, replaces the first, day; give it once");
        assertThat(trailing("a.b").per(WEEK).per(DAY).warnings()).hasSize(1);
        assertThat(trailing("a.b").per(WEEK).per(DAY)).isEqualTo(trailing("a.b"));
    }

    @Test
    void theWarningNamesThePartOfTheStep() {
        assertThat(cohort("a.b")
                        .measure("n", count("*").where("a").where("b"))
                        .summary("s", sum("n").where("a").where("b"))
                        .extract(extract("out.csv").delimiter(";").delimiter("|"))
                        .layout(layout().expire(days(3)).withoutExpiry())
                        .warnings())
                .map(warning -> warning.replaceFirst(" is given twice.*", ""))
                .containsExactly(
                        "in the measure n, where",
                        "in the measure s, where",
                        "in the extract to out.csv, delimiter",
                        "in the layout, expire");
    }

    @Test
    void keysThatAddAndRepeatedValuesDoNotWarn() {
        assertThat(aggregate("a.b")
                        .by("x")
                        .by("y")
                        .where("x > 0")
                        .where("x > 0")
                        .lookup(lookup("d.x").key("x").key("y"))
                        .measure("n", count("*").where("y > 0"))
                        .measure("m", count("*").where("z > 0"))
                        .warnings())
                .isEmpty();
    }

    @Test
    void aReplacedDatabaseShowsNoPassword() {
        assertThat(migrate("t_{yyyyMMdd}")
                        .jdbc(jdbc("jdbc:postgresql://one/db?password=hunter2"))
                        .jdbc(jdbc("jdbc:postgresql://two/db?password=hunter2"))
                        .warnings())
                .singleElement()
                .asString()
                .contains("//one/db", "//two/db")
                .doesNotContain("hunter2");
    }
}
