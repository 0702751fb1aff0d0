package dev.varve.planner.plan;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.spi.Days;
import dev.varve.planner.decision.Request;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.time.Horizon;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class EffortTest {
    private static Optional<Checkpoint> made(Optional<Horizon> horizon) {
        return Optional.of(Checkpoint.of(
                "aggregate",
                "",
                "",
                Days.NONE,
                Optional.of(new Checkpoint.Result(
                        Optional.empty(),
                        Map.of(),
                        true,
                        "",
                        horizon,
                        Optional.empty(),
                        Days.NONE,
                        Days.NONE,
                        List.of()))));
    }

    private static Effort of(Optional<Checkpoint> made, boolean rebuild, long arriving) {
        Request request = new Request("", 10, rebuild, Optional.empty(), Optional.empty());
        return Effort.ofResult(made, request, List.of(new Effort.Input(() -> 1000, arriving)), () -> 7);
    }

    @Test
    void onlyARefreshByDaysReadsLessThanItsInputs() {
        Optional<Checkpoint> byDays = made(Optional.of(new Horizon(1, 9, 10)));
        assertThat(of(byDays, false, 0)).isEqualTo(Effort.NONE);
        assertThat(of(byDays, false, 10)).isEqualTo(new Effort(47, 10));
        assertThat(of(made(Optional.empty()), false, 10)).isEqualTo(new Effort(1010, 10));
        assertThat(of(byDays, true, 0)).isEqualTo(new Effort(1000, 1000));
        assertThat(of(Optional.empty(), false, 10)).isEqualTo(new Effort(1010, 1010));
    }
}
