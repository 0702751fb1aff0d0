package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.varve.api.spi.Limits;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.jobs.commands.Invocation;
import dev.varve.jobs.commands.Root;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The manual has no dead link and no lost page, and it states every limit. */
class ManualTest {
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");

    private static final Pattern IN_THE_ARCHIVE = Pattern.compile("(bin|docs|examples)/.*|[A-Z]+(\\.md)?");

    /** Varve's arguments, up to a comment or a redirection. */
    private static final Pattern COMMAND =
            Pattern.compile("(?m)(?:^varve|^bin/varve|varve\\.jar) +([a-z].*?)(?: [#>] .*)?$");

    @Test
    void linksLeadSomewhere() {
        Manual.pages().forEach(page -> LINK.matcher(page.text()).results().forEach(link -> {
            Path target = link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
            assertThat(target).as("%s in %s", link.group(), page).exists();
            assertThat(Sandbox.ROOT.relativize(target.normalize()).toString())
                    .as("%s in %s, which must also work in the archive", link.group(), page)
                    .matches(IN_THE_ARCHIVE);
            if (!link.group(2).isEmpty()) {
                assertThat(Sandbox.text(target)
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

    /** A {@code sh} block shows no output, and often needs a cluster or a server. So its commands are only parsed. */
    @Test
    void commandsWithoutOutputAreValid() {
        PrintWriter unread = new PrintWriter(Writer.nullWriter());
        List<String> commands = Manual.pages()
                .flatMap(page -> page.blocks("sh").stream())
                .flatMap(block -> COMMAND.matcher(block.replace("\\\n", " ")).results())
                .map(command -> command.group(1))
                .toList();
        assertThat(commands).isNotEmpty().allSatisfy(command -> assertThatCode(
                        () -> Root.commandLine(new Invocation(unread, unread, Optional.empty()))
                                .parseArgs(Manual.words(command).toArray(String[]::new)))
                .as(command)
                .doesNotThrowAnyException());
    }

    @Test
    void everyLimitIsStated() throws IllegalAccessException {
        for (Field limit : Limits.class.getFields()) {
            assertThat(Manual.page("limits.md").text())
                    .as(limit.getName())
                    .containsPattern(
                            limit.get(null) instanceof Duration span
                                    ? " " + Words.span(span)
                                    : String.format(Locale.ROOT, "[ (]%,d[ )]", limit.getInt(null)));
        }
    }

    @Test
    void everyPageIsLinkedFromAnother() {
        assertThat(Manual.pages().skip(1).map(page -> page.file().normalize()))
                .isSubsetOf(Manual.pages()
                        .flatMap(page -> LINK.matcher(page.text()).results().map(link -> page.file()
                                .resolveSibling(link.group(1))
                                .normalize()))
                        .toList());
    }
}
