package dev.varve.jobs.testing;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.runtime.Engine;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.SparkSession;

/** One page of the manual, and the examples on it. */
public record Manual(Path file, String text) {
    public static Stream<Manual> pages() {
        return Stream.concat(
                        Stream.of(Sandbox.ROOT.resolve("README.md")),
                        Sandbox.files(Sandbox.ROOT.resolve("docs"), ".*\\.md").stream())
                .map(file -> new Manual(file, Sandbox.text(file)));
    }

    public static Manual page(String name) {
        return pages().filter(page -> page.file.endsWith(name)).findFirst().orElseThrow();
    }

    public List<String> blocks(String language) {
        return Pattern.compile("(?ms)^( *)```" + language + "\n(.*?)^\\1```")
                .matcher(text)
                .results()
                .map(block -> block.group(2).replaceAll("(?m)^" + block.group(1), ""))
                .toList();
    }

    /** Each whole job on the page, then one job of the examples that are only tables. */
    public List<String> jobs() {
        Map<Boolean, List<String>> whole = blocks("yaml").stream()
                .collect(Collectors.partitioningBy(yaml -> yaml.lines().anyMatch(line -> line.startsWith("tables:"))));
        return Stream.concat(
                        whole.get(true).stream(),
                        whole.get(false).isEmpty()
                                ? Stream.empty()
                                : Stream.of("tables:\n"
                                        + String.join("", whole.get(false)).indent(2)))
                .toList();
    }

    /** A command's arguments, as a shell would split them. */
    public static Stream<String> words(String command) {
        return Pattern.compile("'([^']*)'|\"([^\"]*)\"|(\\S+)")
                .matcher(command)
                .results()
                .map(word -> Objects.requireNonNullElse(
                        word.group(1), Objects.requireNonNullElse(word.group(2), word.group())));
    }

    /** Runs the page's Java, which may use {@code spark} and {@code engine}. It is compiled beside the tests, where Spark's tasks find it. */
    public void runJava(Path folder, Engine engine) {
        String name = "Example" + file.getFileName().toString().replaceAll("\\W", "");
        try {
            Path source = Files.writeString(
                    folder.resolve(name + ".java"),
                    """
                    import static dev.varve.api.Varve.*;
                    import dev.varve.api.*;
                    import dev.varve.api.report.*;
                    import org.apache.spark.sql.*;
                    import org.apache.spark.sql.api.java.*;
                    import org.apache.spark.sql.types.*;
                    public class %s {
                        public static void run(SparkSession spark, dev.varve.runtime.Engine engine) {
                            %s
                        }
                    }"""
                            .formatted(
                                    name,
                                    String.join("", blocks("java"))
                                            .replaceAll("(?m)^(import |Engine engine =).*", "")));
            String classes = Path.of(Manual.class
                            .getProtectionDomain()
                            .getCodeSource()
                            .getLocation()
                            .toURI())
                    .toString();
            assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
                            .run(null, null, null, "-proc:none", "-d", classes, source.toString()))
                    .isZero();
            Class.forName(name)
                    .getMethod("run", SparkSession.class, Engine.class)
                    .invoke(null, TestSpark.SPARK, engine);
        } catch (IOException | java.net.URISyntaxException | ReflectiveOperationException e) {
            throw new IllegalStateException("The Java of " + file + " failed", e);
        }
    }

    @Override
    public String toString() {
        return file.getFileName().toString();
    }
}
