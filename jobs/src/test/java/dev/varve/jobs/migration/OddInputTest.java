package dev.varve.jobs.migration;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Varve;
import dev.varve.jobs.testing.Sandbox;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The command line on other writers' files and tables. */
class OddInputTest extends Sandbox {
    @Test
    void flagsGiveAQuoteAnEscapeAndSeveralMarkers() {
        Path file = write("in.csv", "n,s\n1,'it\\'s'\nNA,x\n#NA,y\n");
        varve(
                        "load",
                        file.toString(),
                        "app.t",
                        "--quote",
                        "'",
                        "--escape",
                        "\\",
                        "--null-marker",
                        "NA",
                        "--null-marker",
                        "#NA")
                .ok();
        assertThat(query("SELECT n + 1, s FROM app.t ORDER BY s")).containsExactly("2 it's", "null x", "null y");
    }

    @Test
    void lsWarnsOfATableThatItCannotReadAndListsTheOthers() {
        engine().run(job("app.t", Varve.sql("SELECT 1 AS a")));
        write("warehouse/app/broken/_delta_log/00000000000000000000.json", "{\"add\": oops\n");
        Result listed = varve("ls", "--json").ok();
        assertThat(listed.err()).contains("app.broken cannot be read");
        assertThat(listed.json().findValuesAsText("table")).containsExactly("app.t");
        assertThat(listed.json().path("unreadable").has("app.broken")).isTrue();
    }
}
