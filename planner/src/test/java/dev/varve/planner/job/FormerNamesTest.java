package dev.varve.planner.job;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Settings;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;

class FormerNamesTest {
    private static final RunContext RUN = new RunContext("", Instant.EPOCH, Settings.NONE, Settings.NONE);
    private static final FormerNames NAMES = new FormerNames(
            RUN,
            name -> name.equals("raw.new")
                    ? List.of(new Renaming("raw.old", name, List.of("raw.old"), "", Optional.empty()))
                    : List.of());

    @Test
    void onlyTheNamesOfTablesAreRewrittenInAQuery() {
        UnaryOperator<String> former =
                NAMES.rewritings(List.of("raw.new")).findFirst().orElseThrow();
        assertThat(
                        former.apply(
                                "select 'from raw.new' from raw.new a, `raw`.`new` b JOIN `raw.new` join raw.newer -- from raw.new"))
                .isEqualTo(
                        "select 'from raw.new' from raw.old a, `raw`.`old` b JOIN `raw.old` join raw.newer -- from raw.new");
    }

    @Test
    void aTableThatWasComputedFromALaterTableOfTheOldNameHasAnotherDefinition() {
        assertThat(carried(Map.of("raw.old", pin("first"))).isAsCommitted()).isTrue();
        assertThat(carried(Map.of("raw.old", pin("later"), "raw.new", pin("first")))
                        .hasItsDefinition())
                .isFalse();
    }

    private static Pin pin(String id) {
        return new Pin(id, 0, Optional.empty(), Optional.empty());
    }

    /** The facts of a query of raw.new, whose table was computed by the same query of raw.old. */
    private static StepFacts carried(Map<String, Pin> pins) {
        Checkpoint.Result result = new Checkpoint.Result(
                Optional.empty(), pins, true, "", Optional.empty(), Optional.empty(), Days.NONE, Days.NONE, List.of());
        Checkpoint made = Checkpoint.of("sql", "raw.old", "", Days.NONE, Optional.of(result));
        InputFacts input = new InputFacts(
                "raw.new", Optional.of(pin("first")), Optional.empty(), TableLayout.NONE, Optional.empty());
        TableFacts table = new TableFacts("mart.t", true, Optional.of(made), true, TableLayout.NONE, false);
        return NAMES.carry(
                new StepFacts("sql", "raw.new", "", table, true, List.of(input), RUN.request()),
                former -> former.apply("raw.new"));
    }
}
