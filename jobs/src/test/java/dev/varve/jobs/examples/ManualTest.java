package dev.varve.jobs.examples;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.spi.Limits;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.jobs.testing.Manual;
import dev.varve.jobs.testing.Sandbox;
import java.lang.reflect.Field;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** The manual has no dead link and no lost page, and it states every limit. */
class ManualTest {
    private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)#]*)#?([^)]*)\\)");

    @Test
    void linksLeadSomewhere() {
        Manual.pages().forEach(page -> LINK.matcher(page.text()).results().forEach(link -> {
            Path target = link.group(1).isEmpty() ? page.file() : page.file().resolveSibling(link.group(1));
            assertThat(target).as("%s in %s", link.group(), page).exists();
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
