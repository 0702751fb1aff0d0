package dev.varve.jobs.output;

import dev.varve.api.Progress;
import java.io.PrintWriter;
import java.util.List;
import java.util.Optional;
import java.util.Timer;
import java.util.TimerTask;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.SparkStageInfo;
import org.apache.spark.SparkStatusTracker;
import org.apache.spark.sql.SparkSession;
import scala.jdk.javaapi.OptionConverters;

/** One line on a terminal: the table, its stage, and how far Spark's running stages have got. */
public final class ProgressBar implements Progress, AutoCloseable {
    private static final int WIDTH = 24;
    private static final int PERIOD_MILLIS = 200;
    private static final String ERASE = "\r\033[K";

    private final PrintWriter terminal;
    private final Timer timer = new Timer("varve-progress", true);
    private String label = "starting";
    private boolean closed;

    public ProgressBar(PrintWriter terminal, Supplier<Optional<SparkSession>> spark) {
        this.terminal = terminal;
        timer.schedule(
                new TimerTask() {
                    @Override
                    public void run() {
                        draw(spark.get().map(ProgressBar::share).orElse(0.0));
                    }
                },
                PERIOD_MILLIS,
                PERIOD_MILLIS);
    }

    @Override
    public synchronized void reached(String table, String stage) {
        label = StringUtils.abbreviate(table + ": " + stage, 50);
    }

    private static double share(SparkSession spark) {
        SparkStatusTracker tracker = spark.sparkContext().statusTracker();
        List<SparkStageInfo> stages = IntStream.of(tracker.getActiveStageIds())
                .boxed()
                .flatMap(id -> OptionConverters.toJava(tracker.getStageInfo(id)).stream())
                .toList();
        return stages.stream().mapToDouble(SparkStageInfo::numCompletedTasks).sum()
                / Math.max(1, stages.stream().mapToInt(SparkStageInfo::numTasks).sum());
    }

    private synchronized void draw(double share) {
        if (!closed) {
            int done = (int) Math.min(WIDTH, share * WIDTH);
            terminal.print(ERASE + "[" + "=".repeat(done) + " ".repeat(WIDTH - done) + "] " + label);
            terminal.flush();
        }
    }

    @Override
    public synchronized void close() {
        closed = true;
        timer.cancel();
        terminal.print(ERASE);
        terminal.flush();
    }
}
