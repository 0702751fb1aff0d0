package dev.varve.connectors.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.error.ErrorCode;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class ScratchTest {
    private static final Storage STORAGE = new Storage(new Configuration());

    /** Makes a folder with a file, says so, and waits to be killed. */
    public static void main(String[] arguments) throws InterruptedException {
        try (Scratch scratch = new Scratch(STORAGE, STORAGE.resolve(arguments[0]))) {
            STORAGE.write(Storage.child(scratch.folder(), "rows"), new byte[1]);
            System.out.println("ready");
            Thread.sleep(Long.MAX_VALUE);
        }
    }

    @Test
    @Timeout(300)
    void aKilledProcessLeavesNothing(@TempDir Path parent) throws Exception {
        String classes = Stream.of(ScratchTest.class, Scratch.class, ErrorCode.class)
                .map(type ->
                        type.getProtectionDomain().getCodeSource().getLocation().getPath() + File.pathSeparator)
                .collect(Collectors.joining());
        Process process = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin/java").toString(),
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        classes + System.getProperty("java.class.path"),
                        ScratchTest.class.getName(),
                        parent.toString())
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start();
        try {
            assertThat(process.inputReader().lines().anyMatch("ready"::equals)).isTrue();
            assertThat(parent).isNotEmptyDirectory();
        } finally {
            process.destroyForcibly();
        }
        while (parent.toFile().list().length > 0) {
            Thread.sleep(20);
        }
    }

    @Test
    void theNextOneDeletesWhatWasLeftAndNothingElse(@TempDir Path parent) throws IOException {
        Files.createDirectories(parent.resolve("varve-scratch-1-" + UUID.randomUUID() + "/rows"));
        Files.createDirectories(parent.resolve("varve-scratch-mine"));
        new Scratch(STORAGE, STORAGE.resolve(parent.toString())).close();
        assertThat(parent.toFile().list()).containsExactly("varve-scratch-mine");
    }
}
