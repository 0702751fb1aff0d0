package dev.varve.jobs.examples;

import java.util.stream.Stream;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.varve.api.spi.Limits;
import dev.varve.api.spi.SafeNames;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.util.Locale;
import java.util.regex.Pattern;
import org.apache.commons.io.FileUtils;
import org.junit.jupiter.api.Test;

/** The manual's jobs, Java and commands run in a copy of the shop example, and the output that it shows is theirs. */
class ManualTest extends Sandbox {
    @Test
    void theExamplesRun() throws IOException {
        FileUtils.copyDirectory(ROOT.resolve("examples/shop").toFile(), folder.toFile());
        // These pages have tests of their own.
        for (Manual page : Manual.pages()
                .filter(page -> Stream.of("from-bigquery.md", "erasure.md", "protection.md", "sharing.md").noneMatch(page.file()::endsWith))
                .toList()) {
            for (String job : page.jobs()) {
                varve("run", write("example.yaml", job).toString()).ok();
            }
            if (!page.blocks("java").isEmpty()) {
                page.runJava(folder, engine());
            }
            page.blocks("console").forEach(session -> Splitter.on(Pattern.compile("(?m)^\\$ \\S*varve "))
                    .omitEmptyStrings()
                    .split(session)
                    .forEach(this::replay));
        }
    }

    private void replay(String exchange) {
        String command = exchange.lines().findFirst().orElseThrow();
        Result result = varve(Manual.words(command)
                        .map(word -> word.matches("(shards|out)/.*|job\\.yaml")
                                ? folder.resolve(word).toString()
                                : word)
                        .toArray(String[]::new))
                .ok();
        assertThat(result.out())
                .as(command)
                .contains(exchange.substring(command.length()).strip());
    }

    @Test
    void linksLeadSomewhere() {
        Manual.pages().forEach(page -> Pattern.compile("]\\(([^)#]*)#?([^)]*)\\)")
                .matcher(page.text())
                .results()
                .forEach(link -> {
                    Path target =
                            link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
                    assertThat(target).as("%s in %s", link.group(), page).exists();
                    if (!link.group(2).isEmpty()) {
                        assertThat(text(target)
                                        .lines()
                                        .filter(line -> line.startsWith("#"))
                                        .map(heading -> SafeNames.fold(heading)
                                                .replaceAll("#+ |[^\\w -]", "")
                                                .replace(' ', '-')))
                                .as("%s in %s", link.group(), page)
                                .contains(link.group(2));
                    }
                }));
    }

    @Test
    void everyLimitIsStated() throws IllegalAccessException {
        for (Field limit : Limits.class.getFields()) {
            assertThat(Manual.page("limits.md").text())
                    .as(limit.getName())
                    .containsPattern(String.format(Locale.ROOT, "[ (]%,d[ )]", limit.getInt(null)));
        }
    }
}
