package dev.varve.jobs.privacy;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ErasureTest extends People {
    @Test
    void anErasedPersonLeavesNoTraceAndStaysOut() {
        shard(1, "ann", "bob");
        Path deleted = shard(2, "ann", ZED, ZED);
        shard(9, "bob", ZED);
        requests("nobody");
        String job = write(
                        "job.yaml",
                        """
                        tables:
                          app.events:
                            migrate:
                              from: "shards/events_{yyyyMMdd}.csv"
                              erase: {from: requests.csv, key: user_id}
                            extract: {to: "out/day_{yyyyMMdd}.csv.gz"}
                          mart.spent:
                            aggregate: {from: app.events, by: [user_id], measures: {cents: {sum: cents}}}
                        """)
                .toString();
        varve("run", job).ok();
        delete(deleted);
        assertThat(traces(ZED)).anyMatch(file -> file.toString().endsWith(".gz"));
        varve("query", "select * from mart.spent").ok();
        assertThat(traces(ZED)).anyMatch(file -> file.startsWith(cache()));
        List<String> untouched = fileOfTheFirstDay();

        requests("nobody", ZED);
        assertThat(varve("verify", job, "--select", "app.events").err()).contains("still has 3 rows in 2 files");
        assertThat(varve("run", job).ok().out()).contains("erased 3 rows in 2 files");
        assertThat(fileOfTheFirstDay()).isEqualTo(untouched);

        shard(9, "bob", ZED, ZED, ZED, "cyd");
        varve("copy", "app.events@v0", "app.events").ok();
        assertThat(query("select distinct user_id from app.events")).containsExactlyInAnyOrder("ann", "bob");

        assertThat(traces(ZED))
                .anyMatch(file -> file.toString().endsWith("0.json"))
                .anyMatch(file -> file.toString().contains("mart"))
                .anyMatch(file -> file.toString().endsWith(".checkpoint.parquet"));
        Result purge = varve("purge", job).ok();
        assertThat(purge.out()).contains("time travel to versions 0 to");
        assertThat(purge.err()).contains("events_20260309.csv (3 rows)").doesNotContain("20260301.csv");
        assertThat(traces(ZED)).isEmpty();
        assertThat(spent("mart.spent")).isEqualTo(spentWithout(ZED));
        varve("verify", job).ok();
        assertThat(varve("run", job, "--json").ok().json().findValuesAsText("action"))
                .containsOnly("unchanged");
    }

    private List<String> fileOfTheFirstDay() {
        return Stream.of(read("app.events").inputFiles())
                .filter(file -> file.contains("2026-03-01"))
                .toList();
    }
}
