package dev.varve.jobs.deployment;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.jobs.bigquery.server.BigQueryServer;
import dev.varve.jobs.bigquery.server.ServedTable;
import dev.varve.jobs.testing.Sandbox;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.ResourceLock;

/** The archive, unpacked where nothing else of the project is, on a terminal and in a shell. */
@Tag(Sandbox.DEPLOYMENT)
class ArchiveIT extends Sandbox {
    private static final String VERSION =
            text(ROOT.resolve("pom.xml")).replaceFirst("(?s).*?<version>(.*?)</version>.*", "$1");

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

    @BeforeEach
    void unpack() {
        launch(
                        Map.of(),
                        "tar",
                        "-xzf",
                        ROOT.resolve("jobs/target/varve-" + VERSION + ".tar.gz").toString())
                .ok();
    }

    @Test
    @ResourceLock(Destinations.SCHEMA)
    void reachesEveryServiceWithNoOtherJar() throws Exception {
        try (CloudStorage storage = new CloudStorage();
                BigQueryServer bigQuery = new BigQueryServer();
                Destinations to = new Destinations(folder)) {
            storage.put("shards/t_20260301.csv", "id,name\n1,ash\n2,elm\n".getBytes(UTF_8));
            storage.put("shards/t_20260302.csv", "id,name\n3,oak\n".getBytes(UTF_8));
            bigQuery.put(
                    "birds_20260301",
                    ServedTable.of(
                            List.of(ServedTable.field("name", "STRING")), List.of(List.of("jay"), List.of("owl"))));
            storage.put(
                    "job.yaml",
                    """
                    tables:
                      app.trees:
                        migrate: {from: "shards/t_{yyyyMMdd}.csv"}
                        publish:
                          - jdbc: {url: "%s", user: varve, passwordEnv: TEST_POSTGRES_PASSWORD, table: published.trees}
                          - jdbc: {url: "%s", user: varve, passwordEnv: TEST_POSTGRES_PASSWORD, table: published.trees}
                          - jdbc: {url: "%s?sslMode=trust", user: varve, passwordEnv: TEST_POSTGRES_PASSWORD, table: published.trees}
                      app.birds:
                        migrate: {from: "bigquery://shop/analytics/birds_{yyyyMMdd}", bigquery: {emulator: "%s"}}
                        publish:
                          - bigtable: {project: p, instance: i, table: birds, family: m, key: "{name}", emulator: "%s"}
                    """
                            .formatted(
                                    to.postgres.url(),
                                    to.mariaDb.url(),
                                    to.mySql.url(),
                                    bigQuery.address(),
                                    to.bigtableGate.address())
                            .getBytes(UTF_8));

            Result result = shell(
                            Map.of(), "varve run gs://lake/job.yaml --warehouse gs://lake/warehouse" + storage.flags())
                    .ok();

            assertThat(result.err()).isEmpty();
            assertThat(storage.names()).contains("warehouse/app/trees/_delta_log/00000000000000000000.json");
            for (Destinations.Sql database : to.withMySql) {
                assertThat(database.values("SELECT name FROM published.trees ORDER BY id"))
                        .containsExactly("ash", "elm", "oak");
            }
            assertThat(to.rows("birds")).containsOnlyKeys("jay", "owl");
        }
    }

    @Test
    @Tag(LONG)
    void reachesFirestoreAndSpannerWithNoOtherJar() throws IOException {
        try (Emulators google = new Emulators(Emulators.sdk(), folder)) {
            write("trees.csv", "id,name\n1,ash\n2,elm\n");
            write(
                    "job.yaml",
                    """
                    tables:
                      app.trees:
                        load: {from: trees.csv}
                        publish:
                          - firestore: {project: p, collection: trees, key: "{name}", emulator: "%s"}
                          - spanner: {project: p, instance: main, database: shop, table: trees, key: id, emulator: "%s"}
                    """
                            .formatted(google.firestoreGate.address(), google.spannerGate.address()));

            assertThat(shell(Map.of(), "varve run job.yaml").ok().err()).isEmpty();

            assertThat(google.documents("trees")).containsOnlyKeys("ash", "elm");
            assertThat(google.rows("SELECT name FROM trees ORDER BY id"))
                    .containsExactly(Map.of("name", "ash"), Map.of("name", "elm"));
        }
    }

    @Test
    void runsTheShopExampleFromAFolderWithASpace() {

        String watched = shell(
                        Map.of(),
                        "VARVE_JAVA_OPTS+=' -Xlog:class+load:classes.log::filecount=0' script -qec 'varve run varve-*/examples/shop/job.yaml --report report.html' /dev/null")
                .ok()
                .out();
        assertThat(watched).containsPattern("] mart\\.\\w+: writing").contains("\033[Kshop.events");
        assertThat(text(folder.resolve("classes.log")).lines())
                .anyMatch(line -> line.contains("/lib/varve.jar"))
                .noneMatch(line -> line.contains("/lib/clients/") || line.contains("/lib/varve-google.jar"));
        assertThat(query("SELECT sum(size) FROM mart.customers")).containsExactly("172");
        assertThat(folder.resolve("report.html")).content().contains("class=\"triangle\"");

        assertThat(folder.resolve("varve-" + VERSION + "/lib").toFile().list())
                .contains("varve.jar", "varve-spark-4.0.jar", "varve-spark-4.2.jar");
        assertThat(shell(Map.of(), "varve --version").ok().out()).isEqualTo("Varve " + VERSION + "\n");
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
