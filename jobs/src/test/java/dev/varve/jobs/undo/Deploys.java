package dev.varve.jobs.undo;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.commons.lang3.ArrayUtils;

/** A sandbox with daily shards of orders, and a job file that is edited between runs. */
abstract class Deploys extends Sandbox {
    /** Each row is a user and cents. */
    Path shard(int day, String... rows) {
        return write("shards/orders_2026030" + day + ".csv", "user_id,cents\n" + String.join("\n", rows) + "\n");
    }

    String job(String yaml) {
        return write("job.yaml", yaml).toString();
    }

    JsonNode run(String yaml, String... more) {
        return varve(ArrayUtils.addAll(new String[] {"run", job(yaml), "--json"}, more))
                .ok()
                .json();
    }

    /** By table, its action. */
    static Map<String, String> actions(JsonNode run) {
        Map<String, String> actions = new TreeMap<>();
        run.path("tables")
                .forEach(table -> actions.put(
                        table.path("table").asText(), table.path("action").asText()));
        return actions;
    }

    List<String> rows(String table, String... columns) {
        return TestSpark.lines(read(table).selectExpr(columns)).stream()
                .sorted()
                .toList();
    }

    void refused(String code, String words, String... arguments) {
        List<Path> before = files(warehouse(), "\\d{20}\\.json");
        Result result = varve(arguments);
        assertThat(result.err()).contains(code, words);
        assertThat(result.exit()).isEqualTo(2);
        assertThat(files(warehouse(), "\\d{20}\\.json")).isEqualTo(before);
    }

    /** An engine that dies the {@code nth} time that it reaches a stage. */
    static Engine dying(Engine engine, String stage, int nth) {
        AtomicInteger reached = new AtomicInteger();
        return engine.progress((table, at) -> {
            if (at.equals(stage) && reached.incrementAndGet() >= nth) {
                throw new IllegalStateException("killed");
            }
        });
    }
}
