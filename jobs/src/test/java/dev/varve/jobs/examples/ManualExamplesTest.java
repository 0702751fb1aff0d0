package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Manual.Block;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Follows each page of the manual in an empty folder, and compares all that its commands print with what the page
 * shows. Only times and sizes may differ. {@code -Drewrite=true} writes the output into the pages, and
 * {@code -Dvarve.page=REGEX} chooses some.
 */
class ManualExamplesTest {
    /** These need servers or a setting of their own, and have their own tests. */
    private static final Set<String> TESTED_ELSEWHERE = Set.of(
            "from-bigquery.md",
            "erasure.md",
            "protection.md",
            "sharing.md",
            "publish.md",
            "database-exports.md",
            "streaming.md");

    /** A long rule under a heading is as wide as a message with a path in it. */
    private static final Pattern TIME_OR_SIZE = Pattern.compile(
            " *\\b[\\d.,]+ (s|[kMG]?B)\\b|\\d{8}T\\d{9}-\\w{6}|\"(started|millis|bytesRead)\":[^,]+|(?m)-{40,}$");

    @TempDir
    static Path temporary;

    private static Path shop;
    private static JavaExamples java;

    /** The shop's shards are migrated once, for all pages that start from its table. */
    @BeforeAll
    static void prepare() throws IOException, InterruptedException, ClassNotFoundException {
        shop = temporary.resolve("shop");
        FileUtils.copyDirectory(Sandbox.ROOT.resolve("examples/shop").toFile(), shop.toFile());
        new Reader(shop).type("varve run job.yaml --select shop.events");
        java = new JavaExamples(temporary);
    }

    static Stream<Manual> pages() {
        return Manual.pages().filter(ManualExamplesTest::runs).filter(page -> page.toString()
                .matches(System.getProperty("varve.page", ".*")));
    }

    static boolean runs(Manual page) {
        return !TESTED_ELSEWHERE.contains(page.toString())
                && page.blocks().stream().anyMatch(block -> block.language().matches("yaml|console|java"));
    }

    static boolean startsFromTheShop(Manual page) {
        return !page.toString().equals("tutorial.md") && page.text().matches("(?s).*(shop\\.events|shards/events_).*");
    }

    @ParameterizedTest
    @MethodSource("pages")
    void printsWhatItShows(Manual page) throws IOException, InterruptedException, ReflectiveOperationException {
        Path folder = Files.createDirectory(temporary.resolve(page.toString()));
        if (startsFromTheShop(page)) {
            FileUtils.copyDirectory(shop.toFile(), folder.toFile());
        }
        Reader reader = new Reader(folder);
        StringBuilder actual = new StringBuilder();
        int copied = 0;
        for (Block block : page.blocks()) {
            if (block.language().equals("java") && JavaExamples.declaresJob(block.text())) {
                java.assertEqual(block.text(), reader.job());
            }
            String text = block.language().equals("text")
                            && !page.blocks("java").isEmpty()
                    ? page.runJava(
                            folder,
                            Engine.on(TestSpark.SPARK)
                                    .warehouse(folder.resolve("warehouse").toString()))
                    : reader.follow(block);
            if (!masked(text).equals(masked(block.text()))) {
                actual.append(page.text(), copied, block.start()).append(text);
                copied = block.end();
            }
        }
        reader.runUnusedJob();
        actual.append(page.text().substring(copied));
        if (Boolean.getBoolean("rewrite")) {
            Files.writeString(page.file(), actual);
        }
        assertThat(Sandbox.text(page.file()))
                .as("run this test with -Drewrite=true to write the output again")
                .isEqualTo(actual.toString());
    }

    private static String masked(String output) {
        return TIME_OR_SIZE.matcher(output).replaceAll("_");
    }
}
