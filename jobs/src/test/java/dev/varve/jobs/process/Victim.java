package dev.varve.jobs.process;

import static dev.varve.api.Varve.*;

import dev.varve.api.Job;
import dev.varve.jobs.launch.SparkLauncher;
import dev.varve.runtime.Engine;
import dev.varve.runtime.ingest.IngestTask;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;

/** Runs a job in its working directory, and is killed with no warning when a table reaches a stage for the nth time. */
public final class Victim {
    static final int KILLED = 137;
    static final Job JOB = job().table("app.events", migrate("in/e_{yyyyMMdd}.csv"))
            .table("mart.retention", retention("app.events").entity("who"));

    private Victim() {}

    public static void main(String[] arguments) {
        AtomicInteger left = new AtomicInteger(Integer.parseInt(arguments[2]));
        Engine.on(new SparkLauncher(Map.of(IngestTask.BATCH_SETTING, "4")).get())
                .progress((table, stage) -> {
                    if (table.equals(arguments[0]) && stage.equals(arguments[1]) && left.decrementAndGet() == 0) {
                        Runtime.getRuntime().halt(KILLED);
                    }
                })
                .run(JOB);
    }
}
