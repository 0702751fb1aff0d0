package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.testing.TestSpark;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;

/** Runs the examples of the page for BigQuery's users, in its order, and holds each recipe to the SQL that it stands for. */
class FromBigQueryTest extends Sandbox {
    private static final Pattern WORD = Pattern.compile("'([^']*)'|\\S+");

    private static Stream<String> all(String regex, String text) {
        return Pattern.compile(regex, Pattern.DOTALL)
                .matcher(text)
                .results()
                .map(match -> match.group(match.groupCount()));
    }

    @Test
    void theExamplesRun() throws IOException {
        String page = Files.readString(ROOT.resolve("docs/from-bigquery.md"));
        varve("run", ROOT.resolve("examples/shop/job.yaml").toString(), "--select", "shop.events")
                .ok();
        varve(
                        "run",
                        write(
                                        "job.yaml",
                                        "tables:\n"
                                                + all("```yaml\n(.*?)```", page)
                                                        .collect(Collectors.joining())
                                                        .indent(2))
                                .toString())
                .ok();
        Map.of(
                        "SELECT * FROM bq.pivot",
                                "SELECT country, sum(if(name = 'purchase', 1, 0)), sum(if(name = 'view', 1, 0)) FROM shop.events GROUP BY 1",
                        "SELECT * FROM bq.buyers",
                                "SELECT a, b, count(*) FROM (SELECT every(name <> 'purchase') a, some(name = 'purchase') b FROM shop.events GROUP BY user_id) GROUP BY 1, 2",
                        "SELECT * FROM bq.histogram",
                                "SELECT m, count(*) FROM (SELECT floor(log10(count(*))) m FROM shop.events GROUP BY user_id) GROUP BY 1",
                        "SELECT smooth, week_before FROM bq.smooth WHERE complete",
                                "SELECT * FROM (SELECT (n + lag(n, 1) OVER w * 0.5D + lag(n, 2) OVER w * 0.25D) / 1.75D, lag(n, 7) OVER w AS b FROM (SELECT shard_date d, count(*) n FROM shop.events GROUP BY 1) WINDOW w AS (ORDER BY d)) WHERE b > 0",
                        "SELECT country, name, n FROM bq.rollup",
                                "SELECT country, name, count(*) FROM shop.events GROUP BY ROLLUP(country, name)",
                        "SELECT * FROM bq.flat", "SELECT user_id, name, amount FROM shop.events",
                        "SELECT user_id, purchases, round(spent, 2), greatest FROM bq.within",
                                "SELECT user_id, count_if(name = 'purchase'), double(coalesce(sum(amount), 0)), max(amount) FROM shop.events GROUP BY 1")
                .forEach((made, plain) -> assertThat(query(made))
                        .as(made)
                        .isNotEmpty()
                        .containsExactlyInAnyOrderElementsOf(query(plain)));

        List<String> commands = all("\\| (`+)varve (.*?)\\1 \\|", page).toList();
        assertThat(commands).hasSize(StringUtils.countMatches(page, "`varve "));
        for (String command : commands) {
            varve(WORD.matcher(command)
                            .results()
                            .map(word -> Objects.requireNonNullElse(word.group(1), word.group()))
                            .map(word -> word.startsWith("out/")
                                    ? folder.resolve(word).toString()
                                    : word)
                            .toArray(String[]::new))
                    .ok();
        }
        assertThat(query("SELECT * FROM bq.loaded"))
                .containsExactlyInAnyOrderElementsOf(
                        query("SELECT ts, user_id, name, shard_date FROM shop.events WHERE shard_date < '2026-03-05'"));

        runJava(all("```java\n(.*?)```", page).findFirst().orElseThrow());
        assertThat(query("SELECT DISTINCT initial FROM bq.initials")).containsExactlyInAnyOrder("s", "v", "p");
    }

    private void runJava(String statements) throws IOException {
        Path source = write(
                "Example.java",
                """
import static dev.varve.api.Varve.*; import org.apache.spark.sql.api.java.UDF1; import org.apache.spark.sql.types.DataTypes;
public class Example {
  public static void run(org.apache.spark.sql.SparkSession spark, dev.varve.runtime.Engine engine) { %s }
}"""
                        .formatted(statements));
        assertThat(javax.tools.ToolProvider.getSystemJavaCompiler()
                        .run(null, null, null, "-proc:none", source.toString()))
                .isZero();
        try (URLClassLoader loader = new URLClassLoader(
                new URL[] {folder.toUri().toURL()}, getClass().getClassLoader())) {
            loader.loadClass("Example")
                    .getMethod("run", SparkSession.class, Engine.class)
                    .invoke(null, TestSpark.SPARK, engine());
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("The example failed", e);
        }
    }
}
