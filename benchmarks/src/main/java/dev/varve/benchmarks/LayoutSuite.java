package dev.varve.benchmarks;

import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.layout;
import static dev.varve.api.Varve.options;

import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Words;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What two filters read of the usual table under four layouts: by the dry run, and by the file system's own count. */
record LayoutSuite(Workload workload) {
    private static final String ONE_DAY = "SELECT * FROM app.events WHERE date(ts) = '2020-04-01'";
    private static final String ONE_USER = ONE_DAY + " AND user_id = 600000";

    void run() throws IOException {
        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("layouts").toString());
        // Rows arrive in no order, or else each file's statistics would make a day's partition of it.
        workload.spark()
                .read()
                .parquet(workload.shards(Workload.USUAL_DAYS, Workload.Users.LONG)
                        .toString())
                .repartition(4)
                .write()
                .format("delta")
                .save(workload.data().resolve("layouts/app/events").toString());
        Measurement.header("Layout", "Table", "One day: dry run", "Read", "And one user: dry run", "Read");
        List<Row> answers = measure(engine, "None");
        for (Named<Layout> layout : List.of(
                new Named<>("Partitioned by `ts`", layout().partition("ts", Grain.DAY)),
                new Named<>("Clustered by `user_id`", layout().unpartitioned().cluster("user_id")),
                new Named<>("Both", layout().partition("ts", Grain.DAY)))) {
            engine.relayout(Contest.EVENTS, layout.value(), options());
            Workload.requireEqual(layout.name(), answers, measure(engine, layout.name()));
        }
    }

    private List<Row> measure(Engine engine, String layout) {
        List<Object> cells = new ArrayList<>(
                List.of(layout, Words.bytes(engine.table(Contest.EVENTS).bytes())));
        List<Row> answers = new ArrayList<>();
        for (String query : List.of(ONE_DAY, ONE_USER)) {
            cells.add(Words.bytes(engine.cost(query, job(), options()).bytes()));
            Dataset<Row> rows = engine.query(query);
            // The first run loads classes, which the count would take in.
            answers.add(Workload.digest(rows));
            long before = bytesRead();
            Workload.discard(rows);
            cells.add(Words.bytes(bytesRead() - before));
        }
        Measurement.row(cells.toArray());
        return answers;
    }

    /** All that this process has read, by Linux's count. Hadoop's own misses vectored reads. */
    private static long bytesRead() {
        try {
            return Long.parseLong(
                    Files.readAllLines(Path.of("/proc/self/io")).get(0).replaceAll("\\D", ""));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
