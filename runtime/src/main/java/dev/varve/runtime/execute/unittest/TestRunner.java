package dev.varve.runtime.execute.unittest;

import static dev.varve.api.spi.Refusals.invalid;

import com.google.common.collect.Iterables;
import com.google.common.util.concurrent.Futures;
import dev.varve.api.Job;
import dev.varve.api.TestStep;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.TestResult;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Words;
import dev.varve.connectors.storage.Scratch;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.spark.SparkErrors;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.commons.io.FilenameUtils;
import org.apache.hadoop.fs.FSError;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.SparkSession;

/** Runs a job's tests side by side on one Spark, in a folder that does not last. */
public final class TestRunner {
    private TestRunner() {}

    /** Gives each test's result to the listener, in order and on this thread. Throws only if no test can be run. */
    public static List<TestResult> run(Sources sources, Job job, Consumer<TestResult> listener) {
        List<Named<List<TestStep>>> tests = chosen(job, sources.run().options().get(Keys.ONLY));
        SparkSession spark = sources.catalog().session().spark();
        // A few rows need one task.
        spark.conf().set("spark.sql.shuffle.partitions", 1);
        spark.conf().set("spark.databricks.delta.snapshotPartitions", 1);
        ExecutorService threads =
                Executors.newFixedThreadPool(sources.run().options().get(Keys.THREADS));
        try (Scratch scratch = sources.catalog().scratch()) {
            List<Future<TestResult>> pending = new ArrayList<>();
            for (Named<List<TestStep>> test : tests) {
                Path folder = new Path(scratch.folder(), String.valueOf(pending.size()));
                pending.add(threads.submit(() -> resultOf(sources, job, test, folder)));
            }
            List<TestResult> results = new ArrayList<>();
            for (Future<TestResult> result : pending) {
                results.add(Futures.getUnchecked(result));
                listener.accept(Iterables.getLast(results));
            }
            return results;
        } finally {
            threads.shutdownNow();
        }
    }

    private static List<Named<List<TestStep>>> chosen(Job job, List<String> only) {
        List<Named<List<TestStep>>> tests = job.settings().get(Keys.TESTS);
        if (tests.isEmpty()) {
            throw invalid("the job has no tests", "add one under tests, with given and expect");
        }
        for (Named<List<TestStep>> test : tests) {
            if (test.value().stream().noneMatch(step -> step.settings().states(Keys.EXPECTED))) {
                throw invalid(
                                "the test " + test.name() + " expects nothing, so it could not fail",
                                "add expect, with a table's rows")
                        .at(Place.NOWHERE.at(Keys.TESTS).at(test.name()));
            }
        }
        List<String> names = tests.stream().map(Named::name).toList();
        for (String pattern : only) {
            if (names.stream().noneMatch(name -> FilenameUtils.wildcardMatch(name, pattern))) {
                throw invalid("the job has no test " + pattern, Words.suggest(pattern, names));
            }
        }
        return tests.stream()
                .filter(test -> only.isEmpty()
                        || only.stream().anyMatch(pattern -> FilenameUtils.wildcardMatch(test.name(), pattern)))
                .toList();
    }

    private static TestResult resultOf(Sources sources, Job job, Named<List<TestStep>> test, Path folder) {
        long start = System.nanoTime();
        Optional<VarveException> failure = Optional.empty();
        try {
            new TestRun(sources, job, test, folder).run();
        } catch (Exception | FSError | LinkageError e) {
            failure = Optional.of(
                    SparkErrors.translate(e).at(Place.NOWHERE.at(Keys.TESTS).at(test.name())));
        }
        return new TestResult(test.name(), failure, (System.nanoTime() - start) / 1_000_000);
    }
}
