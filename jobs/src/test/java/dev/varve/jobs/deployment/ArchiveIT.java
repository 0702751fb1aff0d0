package dev.varve.jobs.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.testing.Sandbox;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The archive, unpacked where nothing else of the project is, on a terminal and in a shell. */
@Tag(Sandbox.DEPLOYMENT)
class ArchiveIT extends Sandbox {
    /** Has only what a shell needs, so no Maven. */
    private Result shell(Map<String, String> more, String script) {
        Map<String, String> environment = new HashMap<>(more);
        environment.putAll(Map.of(
                "JAVA_HOME",
                Server.tool("NEWEST_JAVA_HOME"),
                "TERM",
                "xterm",
                "VARVE_CACHE",
                folder.resolve("cache").toString()));
        return launch(
                environment,
                "bash",
                "-c",
                "mvn() { exit 9; }; export -f mvn; PATH=$(echo \"$PWD\"/varve-*)/bin:$PATH; " + script);
    }

    @Test
    void runsTheShopExampleFromAFolderWithASpace() {
        launch(
                        Map.of(),
                        "tar",
                        "-xzf",
                        files(ROOT.resolve("jobs/target"), "varve-.*\\.tar\\.gz")
                                .get(0)
                                .toString())
                .ok();
        String watched = shell(
                        Map.of(),
                        "script -qec 'varve run varve-*/examples/shop/job.yaml --report report.html' /dev/null")
                .ok()
                .out();
        assertThat(watched).containsPattern("] mart\\.\\w+: writing").contains("\033[Kshop.events");
        assertThat(query("SELECT sum(size) FROM mart.customers")).containsExactly("172");
        assertThat(folder.resolve("report.html")).content().contains("class=\"triangle\"");

        assertThat(shell(Map.of(), "varve --version").ok().out()).matches("Varve \\d+\\.\\d+\\.\\d+.*\n");
        assertThat(shell(
                                Map.of(),
                                "source <(varve completion); COMP_WORDS=(varve run --reb); COMP_CWORD=2; COMP_LINE='varve run --reb'; _complete_varve; echo ${COMPREPLY[@]}")
                        .out())
                .isEqualTo("--rebuild\n");
        assertThat(shell(Map.of(), "varve schema").ok().json().path("title").asText())
                .isEqualTo("A Varve job");
        assertThat(shell(Map.of("NO_COLOR", ""), "script -qec 'varve show no.such' /dev/null")
                        .out())
                .startsWith("\033[1;31merror[");
        assertThat(shell(Map.of("NO_COLOR", "1"), "script -qec 'varve show no.such' /dev/null")
                        .out())
                .startsWith("error[");
        assertThat(shell(Map.of(), "varve show no.such").err()).startsWith("error[");

        // The second command set about making an AOT cache.
        assertThat(shell(
                                Map.of(),
                                "for i in {1..300}; do compgen -G 'cache/*.aot' >/dev/null && break; sleep 1; done; VARVE_JAVA_OPTS='-XX:AOTMode=on -Xlog:class+load' varve ls")
                        .ok()
                        .out())
                .contains("dev.varve.runtime.Engine source: shared objects file");
    }
}
