package dev.varve.jobs.sharing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.report.Action;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobFile;
import dev.varve.runtime.Engine;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;

class ViewTest extends Sandbox {
    private static final String JOB =
            """
            vars: {least: "5"}
            tables:
              mart.daily:
                aggregate: {from: app.large, per: day, measures: {euros: {sum: euros}}}
              app.large:
                view: "select shard_date, cents / 100 as euros, ':least' as note from app.events where cents >= :least"
              app.events:
                migrate: {from: "shards/events_{yyyyMMdd}.csv"}
            """;

    @Test
    void aRecipeFollowsAViewByChangeAndACachedAnswerFollowsBoth() {
        write("shards/events_20260301.csv", "cents\n100\n1\n");
        write("shards/events_20260302.csv", "cents\n200\n");
        write("shards/events_20260303.csv", "cents\n2\n");
        String job = write("job.yaml", JOB).toString();
        varve("run", job).ok();
        assertThat(answer(false)).containsExactly("total,note", "3.0,:least");
        assertThat(answer(true)).containsExactly("total,note", "3.0,:least");

        write("shards/events_20260301.csv", "cents\n300\n4\n100\n");
        JsonNode daily = varve("run", job, "--json").ok().json().at("/tables/2");
        assertThat(daily.get("replaced").toString()).isEqualTo("[{\"start\":\"2026-03-01\",\"end\":\"2026-03-01\"}]");
        assertThat(answer(false)).endsWith("6.0,:least");
        assertThat(withoutSpark()
                        .run(JobFile.read(new Configuration(), job).job())
                        .tables())
                .allMatch(table -> table.action() == Action.UNCHANGED);

        varve("run", job, "--var", "least=150").ok();
        assertThat(answer(false)).endsWith("5.0,:least");
        assertThat(query("select period, euros from mart.daily order by 1"))
                .containsExactly("2026-03-01 3.0", "2026-03-02 2.0");
        assertThat(varve("ls").ok().out()).containsPattern("app.large +view");
    }

    private Engine withoutSpark() {
        return Engine.onDemand(() -> fail("Spark was started"), new Configuration())
                .warehouse(warehouse().toString());
    }

    private List<String> answer(boolean cached) {
        Result result = varve("query", "select sum(euros) total, max(note) note from app.large", "--format", "csv")
                .ok();
        assertThat(result.err().contains("From the cache")).isEqualTo(cached);
        return result.out().lines().toList();
    }
}
