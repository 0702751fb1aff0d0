package dev.varve.connectors.spark;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.time.Instant;
import java.util.UUID;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.spark.SparkContext;
import org.apache.spark.SparkStatusTracker;

/** Spark reports a job's failure while it is still killing the job's other tasks, and those may yet make files. */
public final class Stragglers {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final Duration PAUSE = Duration.ofMillis(20);

    private Stragglers() {}

    /** Runs an action. If it fails, its tasks get some seconds to end before the failure is thrown. */
    public static void outlast(SparkContext spark, Runnable action) {
        String tag = "varve-" + UUID.randomUUID();
        spark.addJobTag(tag);
        try {
            action.run();
        } catch (Exception failure) {
            try {
                await(spark, tag);
            } catch (TimeoutException busy) {
                failure.addSuppressed(busy);
            }
            throw failure;
        } finally {
            spark.removeJobTag(tag);
        }
    }

    private static void await(SparkContext spark, String tag) throws TimeoutException {
        Instant end = Instant.now().plus(PATIENCE);
        spark.listenerBus().waitUntilEmpty(PATIENCE.toMillis());
        while (hasTasks(spark.statusTracker(), tag) && Instant.now().isBefore(end)) {
            Uninterruptibles.sleepUninterruptibly(PAUSE);
        }
    }

    private static boolean hasTasks(SparkStatusTracker tracker, String tag) {
        return IntStream.of(tracker.getJobIdsForTag(tag))
                .mapToObj(tracker::getJobInfo)
                .filter(job -> job.isDefined())
                .flatMapToInt(job -> IntStream.of(job.get().stageIds()))
                .mapToObj(tracker::getStageInfo)
                .anyMatch(stage -> stage.exists(info -> info.numActiveTasks() > 0));
    }
}
