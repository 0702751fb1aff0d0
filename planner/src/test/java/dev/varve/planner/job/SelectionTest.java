package dev.varve.planner.job;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelectionTest {
    private static final Map<String, List<String>> JOB = Map.of(
            "app.events",
            List.of(),
            "dim.users",
            List.of(),
            "mart.a",
            List.of("app.events", "dim.users"),
            "mart.b",
            List.of("mart.a"),
            "out.c",
            List.of("app.events"));

    @ParameterizedTest
    @CsvSource({
        "mart.*, mart.a mart.b",
        "+mart.b, app.events dim.users mart.a mart.b",
        "dim.users+, dim.users mart.a mart.b",
        "+mart.a+, app.events dim.users mart.a mart.b",
        "*.c, out.c"
    })
    void followsPatternsAndTheGraph(String selector, String tables) {
        assertThat(Selection.of(List.of(selector), JOB)).containsExactlyInAnyOrder(tables.split(" ", -1));
    }
}
