package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.state.Checkpoint;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * A warehouse of each stored format opens whole and refreshes. The archives must never change; {@code -Dvarve.newFixture}
 * writes that of the present format, if there is none.
 */
class StoredFormatTest extends Sandbox {
    private static final Path FIXTURES = ROOT.resolve("jobs/src/test/resources/stored");

    static IntStream formats() {
        return IntStream.rangeClosed(1, Checkpoint.FORMAT);
    }

    private void export(int day) {
        write(
                "e_202603%02d.csv".formatted(day),
                "who,name,amount,ts\n"
                        + IntStream.of(0, 1, 2)
                                .mapToObj(i -> "user %d,%s,%d,2026-03-%02d 10:00:00 UTC\n"
                                        .formatted(day / 3 + i, i == 0 ? "buy" : "view", day, day))
                                .collect(Collectors.joining()));
    }

    @ParameterizedTest
    @MethodSource("formats")
    void opensAndRefreshesWithoutARebuild(int format) throws IOException {
        Path archive = FIXTURES.resolve("format-" + format + ".zip");
        if (System.getProperty("varve.newFixture") != null && !Files.exists(archive)) {
            makeFixture(archive);
        }
        try (java.nio.file.FileSystem zip = FileSystems.newFileSystem(archive)) {
            org.apache.commons.io.file.PathUtils.copyDirectory(zip.getPath("/"), folder);
        }
        String job = folder.resolve("job.yaml").toString();
        assertThat(varve("run", job, "--json").ok().json().findValuesAsText("action"))
                .containsOnly("unchanged");
        assertThat(engine().history()).hasSize(2);
        assertThat(varve("show", "app.events").ok().out()).contains("--partition ts:month --cluster who");

        // The old shards are gone, as people delete them; the tables have the only copy.
        export(13);
        JsonNode night = varve("run", job, "--json").ok().json();
        assertThat(night.findValuesAsText("action")).containsOnly("refreshed");
        assertThat(night.findValuesAsText("warnings").toString()).doesNotContain("lost");
        varve("verify", job).ok();
        assertThat(query("SELECT count(who), sum(amount) FROM app.events")).containsExactly("39 273");
        assertThat(
                        query(
                                "SELECT size, retained FROM mart.retention WHERE cohort = '2026-03-01' AND age IN (0, 3, 9) ORDER BY age"))
                .containsExactly("3 3", "3 2", "3 0");
        assertThat(query("SELECT sum(buy), sum(view) FROM mart.names")).containsExactly("91 182");
        assertThat(query("SELECT ever FROM mart.active WHERE period = '2026-03-13'"))
                .containsExactly("7");
    }

    private void makeFixture(Path archive) throws IOException {
        IntStream.rangeClosed(1, 12).forEach(this::export);
        varve(
                        "run",
                        Files.copy(FIXTURES.resolve("job.yaml"), folder.resolve("job.yaml"))
                                .toString())
                .ok();
        files(folder, "e_.*\\.csv|\\..*\\.crc").forEach(this::delete);
        try (java.nio.file.FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
            org.apache.commons.io.file.PathUtils.copyDirectory(folder, zip.getPath("/"));
        }
        FileUtils.cleanDirectory(folder.toFile());
    }
}
