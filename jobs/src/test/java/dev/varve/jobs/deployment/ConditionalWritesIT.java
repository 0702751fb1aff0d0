package dev.varve.jobs.deployment;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.Job;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Difference;
import dev.varve.api.report.TableReport;
import dev.varve.connectors.storage.Storage;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.runtime.Engine;
import dev.varve.runtime.observe.table.OneWriter;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkConf;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Commits on S3: racing runs on SeaweedFS, and what a gateway before it makes of worse stores and lost answers. */
@Tag(Sandbox.DEPLOYMENT)
class ConditionalWritesIT extends Sandbox {
    private static final int PRECONDITION_FAILED = 412;

    private static ObjectStore store;
    private static Gateway gateway;

    private final Map<String, String> settings =
            ObjectStore.settings(gateway.port(), "AnonymousAWSCredentialsProvider");

    @BeforeAll
    static void startTheStore(@TempDir java.nio.file.Path data) throws IOException {
        store = ObjectStore.start(data, "\"name\": \"anonymous\"");
        gateway = new Gateway(store.port());
    }

    @AfterAll
    static void stopTheStore() {
        gateway.close();
        store.close();
    }

    /** Each test has its own, since what a bucket does is found out once. */
    private Storage bucket(String name) {
        gateway.follow(Gateway.PLAIN);
        Configuration hadoop = new Configuration();
        settings.forEach(hadoop::set);
        Storage storage = new Storage(hadoop);
        ObjectStore.touch(storage, new Path("s3a://" + name + "/first"));
        return storage;
    }

    /** Makes a table, and returns the warnings. */
    private List<String> commit(String bucket) {
        Engine engine = engine(settings).warehouse(bucket + "/warehouse");
        TableReport report =
                engine.run(job("app.one", Varve.sql("SELECT 1 AS n"))).table("app.one");
        assertThat(TestSpark.lines(engine.query("SELECT n FROM app.one"))).containsExactly("1");
        assertThat(engine.table("app.one").version()).isZero();
        return report.warnings();
    }

    /** A run and a plan are refused before anything is committed, until the setting states that there is one writer. */
    private void assertNeedsOneWriter(String bucket, String cause) {
        Engine engine = engine(settings).warehouse(bucket + "/warehouse");
        Job job = job("app.one", Varve.sql("SELECT 1 AS n"));
        assertThat(failure(ErrorCode.BAD_SETUP, () -> engine.run(job)))
                .hasMessageContainingAll("can lose a commit", cause, OneWriter.SETTING);
        failure(ErrorCode.BAD_SETUP, () -> engine.plan(job));
        assertThat(engine.tables()).isEmpty();

        settings.put(OneWriter.SETTING, "true");
        assertThat(commit(bucket)).isEmpty();
        failure(ErrorCode.BAD_SETUP, () -> engine.copy("app.one", "app.two", Varve.options()));
    }

    /** Both requests for a version are held until both have come, so no look before the write can tell them apart. */
    @Test
    void ofTwoRunsThatCommitAtOnceTheStoreTakesOne() throws Exception {
        Storage storage = bucket("races");
        settings.putAll(Race.NO_LOCK);
        AtomicReference<CyclicBarrier> hold = new AtomicReference<>();
        List<Integer> answers = new CopyOnWriteArrayList<>();
        gateway.follow((request, server) -> {
            CyclicBarrier both = hold.get();
            if (both == null || !request.isCommit()) {
                return server.call();
            }
            Race.meet(both);
            Gateway.Answer answer = server.call();
            answers.add(answer.status());
            return answer;
        });

        int meetings = Race.run(
                engine(settings), storage, "s3a://races", () -> hold.set(new CyclicBarrier(2, () -> hold.set(null))));

        assertThat(answers)
                .hasSize(2 * meetings)
                .filteredOn(status -> status == PRECONDITION_FAILED)
                .hasSize(meetings);
        assertThat(storage.list(new Path("s3a://races/0/warehouse/app/events/_delta_log")))
                .isNotEmpty()
                .noneMatch(file -> file.getPath().getName().contains("probe"));
    }

    @Test
    void aCommitThatMeetsAnotherWriteOrWhoseAnswerIsLostLandsOnce() {
        bucket("flaky");
        List<Integer> answers = new CopyOnWriteArrayList<>();
        gateway.follow((request, server) -> {
            if (!request.isCommit()) {
                return server.call();
            }
            Gateway.Answer answer =
                    answers.isEmpty() ? Gateway.Answer.error(409, "ConditionalRequestConflict") : server.call();
            answers.add(answer.status());
            return answer.status() == 200 ? Gateway.Answer.error(500, "InternalError") : answer;
        });

        assertThat(commit("s3a://flaky")).isEmpty();
        assertThat(answers).containsExactly(409, 200, PRECONDITION_FAILED);
    }

    @Test
    void aDiffSendsNoProbeToTheTables() {
        Storage storage = bucket("compared");
        write("one.csv", "n\n1\n");
        Engine engine = engine(settings).warehouse("s3a://compared/warehouse");
        Job job = job("app.one", Varve.load("one.csv"));
        engine.run(job);
        // What the run found out goes with its file system.
        storage.at(new Path("s3a://compared/"), files -> {
            files.close();
            return true;
        });
        List<String> methods = new CopyOnWriteArrayList<>();
        gateway.follow((request, server) -> {
            methods.add(request.method());
            return server.call();
        });

        assertThat(engine.diff(job, Varve.options().explain()).table("app.one").difference())
                .contains(Difference.NONE);
        assertThat(methods).isNotEmpty().isSubsetOf("GET", "HEAD");
    }

    @Test
    void aStoreThatIgnoresTheConditionNeedsOneWriter() {
        bucket("ignoring");
        gateway.follow((request, server) -> {
            request.headers().remove(Gateway.CONDITION);
            return server.call();
        });

        assertNeedsOneWriter("s3a://ignoring", "ignores");
    }

    @Test
    void aStoreThatRejectsTheConditionNeedsOneWriterAndIsWrittenWithoutIt() {
        bucket("rejecting");
        gateway.follow((request, server) -> request.headers().containsKey(Gateway.CONDITION)
                ? Gateway.Answer.error(501, "NotImplemented")
                : server.call());

        assertNeedsOneWriter("s3a://rejecting", "rejects");
    }

    @Test
    void aConnectorThatSendsNoConditionNeedsOneWriter() {
        settings.put("fs.s3a.create.conditional.enabled", "false");
        bucket("older");

        assertNeedsOneWriter("s3a://older", "Hadoop 3.4.2");
    }

    /** The choice holds for the process, so it is made for a scheme that no other test uses. */
    @Test
    void aLogStoreThatTheUserChoseStays() {
        bucket("chosen");
        settings.put("fs.s3.impl", "org.apache.hadoop.fs.s3a.S3AFileSystem");
        SparkConf process = TestSpark.SPARK.sparkContext().conf();
        process.set("spark.delta.logStore.s3.impl", "io.delta.storage.S3SingleDriverLogStore");
        List<Boolean> conditional = new CopyOnWriteArrayList<>();
        gateway.follow((request, server) -> {
            if (request.isCommit()) {
                conditional.add(request.headers().containsKey(Gateway.CONDITION));
            }
            return server.call();
        });

        assertNeedsOneWriter("s3://chosen", "S3SingleDriverLogStore");
        assertThat(conditional).containsExactly(false);
    }
}
