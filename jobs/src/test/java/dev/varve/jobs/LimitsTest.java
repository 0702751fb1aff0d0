package dev.varve.jobs;

import static dev.varve.api.Varve.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.varve.api.Grain;
import dev.varve.api.Job;
import dev.varve.api.Recipe;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.Named;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.FillingFiles;
import dev.varve.runtime.testing.TestSpark;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Input past a limit is refused by name, and storage that gives out loses nothing. */
class LimitsTest extends Sandbox {
    static Stream<Named<String>> oversizedJobs() {
        return Stream.of(
                new Named<>("MiB", "#".repeat(Limits.JOB_FILE_BYTES + 1)),
                new Named<>("levels of nesting", "[".repeat(1_000_000)),
                new Named<>("1,000 aliases", "a: &a x\nb: [" + "*a, ".repeat(1001) + "]"),
                new Named<>("aliases spelled out", "a: &a [*a]"),
                new Named<>(
                        "aliases spelled out",
                        "a0: &a0 x\n"
                                + IntStream.range(0, 30)
                                        .mapToObj(
                                                i -> "a%d: &a%1$d [%s]\n".formatted(i + 1, ("*a" + i + ", ").repeat(9)))
                                        .collect(Collectors.joining())));
    }

    @ParameterizedTest(name = "{index}")
    @MethodSource("oversizedJobs")
    void aJobFileHasLimits(Named<String> job) {
        Result result = varve("plan", write("job.yaml", job.value()).toString());
        assertThat(result.exit()).isEqualTo(2);
        assertThat(result.err()).contains(job.name());
    }

    @Test
    void oneRowOfTheYearOneIsNamedWhateverTheGrain() {
        String rows = TestSpark.view(
                "SELECT 1 AS who, timestamp(d) AS ts FROM VALUES ('0001-01-01'), ('2026-03-01') AS t(d)");
        for (Grain grain : Grain.values()) {
            for (Recipe<?> recipe : List.of(
                    retention(rows).time("ts").per(grain).entity("who"),
                    trailing(rows).time("ts").per(grain).measure("n", count("*")))) {
                assertThat(failure(ErrorCode.LIMIT_EXCEEDED, () -> engine().dataset(recipe))
                                .problem())
                        .contains("0001-01-01");
            }
        }
    }

    @Test
    void anObjectWhoseKeysAreDataIsKeptAsTextWithAWarning() {
        write(
                "a.json",
                IntStream.rangeClosed(0, Limits.JSON_FIELDS + 1)
                        .mapToObj(i -> "{\"by\": {\"k" + i + "\": 1}}\n")
                        .collect(Collectors.joining()));
        assertThat(engine().run(job("app.a", load("a.json"))).table("app.a").warnings())
                .singleElement()
                .asString()
                .contains("by is kept as JSON text");
        assertThat(query("SELECT min(`by`) FROM app.a")).containsExactly("{\"k0\":1}");
    }

    @Test
    void noNameLeadsOutOfTheWarehouse() {
        for (String name : List.of("..", "...x", "a...", "..\\x.y", "_varve.runs", "a.${up}", "a.b\0")) {
            failure(ErrorCode.INVALID_JOB, () -> engine().run(
                            job(name, Varve.sql("SELECT 1 AS a")), options().var("up", "..")));
        }
        assertThat(folder.toFile().list()).isSubsetOf("warehouse");
    }

    /** In turn: the run's record, a shard's copy, the ledger, the log, stored states, and a result's rows. */
    @Test
    void aDiskThatFillsAtAnyWriteSaysSoAndLosesNothing() {
        assumeTrue(Files.exists(Path.of(FillingFiles.FULL_DEVICE)));
        Engine engine = engine(Map.of(
                        "fs.filling.impl",
                        FillingFiles.class.getName(),
                        "fs.AbstractFileSystem.filling.impl",
                        FillingFiles.ForContext.class.getName()))
                .warehouse("filling:" + warehouse());
        Job job = job("app.events", migrate("e_{yyyyMMdd}.csv"))
                .table("mart.users", aggregate("app.events").by("who").measure("n", count("*")));
        write("e_20260301.csv", "who\nann\n");
        engine.run(job);
        write("e_20260320.csv", "who\nann\n");
        for (String file : List.of(
                "/runs/",
                "events/shard_date=",
                "events/_varve/state",
                "events/_delta_log",
                "users/_varve/partials",
                "users/part-",
                "users/_delta_log")) {
            FillingFiles.fullAt = file;
            try {
                assertThat(failure(ErrorCode.RUN_FAILED, () -> engine.run(job)).problem())
                        .as(file)
                        .startsWith("a disk is full");
            } finally {
                FillingFiles.fullAt = null;
            }
            assertThat(query("SELECT * FROM mart.users")).containsExactly("ann 1");
        }
        engine.run(job);
        assertThat(query("SELECT * FROM mart.users")).containsExactly("ann 2");
        engine.verify(job);
    }

    @Test
    void aFolderThatCannotBeWrittenIsNamed() {
        Path blocked = write("a file", "").resolve("warehouse");
        VarveException failure = failure(ErrorCode.BAD_SETUP, () -> engine().warehouse(blocked.toString())
                .run(job("a.b", Varve.sql("SELECT 1 AS a"))));
        assertThat(failure.problem()).startsWith("storage refused access").contains(blocked.toString());
    }
}
