package dev.varve.benchmarks;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;

/** Whole {@code bin/varve} processes over GA4 shards, beside DuckDB. Each figure is a median, and counts once the answers are equal. */
final class Ga4Suite {
    private static final String DAY_OF_SHARD = "strptime(filename[-16:-9], '%Y%m%d')::DATE AS shard_date";

    private final Path data;
    private final Ga4Shards size;
    private final Path shards;
    private final Launcher launcher;

    /** Generates the shards if they are not there. They have {@code scale} times the usual days. */
    Ga4Suite(Path data, int scale, String javaOptions) throws IOException, SQLException {
        this.data = data;
        this.size = new Ga4Shards(
                scale * Integer.getInteger("benchmark.days", Ga4Shards.USUAL_DAYS),
                Integer.getInteger("benchmark.rows", Ga4Shards.USUAL_EVENTS_PER_DAY));
        this.shards = size.in(data);
        this.launcher = new Launcher(data, javaOptions);
    }

    void run() throws IOException, SQLException {
        launcher.awaitClassData();
        try (Duck duck = new Duck()) {
            duck.execute("SET preserve_insertion_order = false");
            duck.execute("CREATE VIEW events AS SELECT *, " + DAY_OF_SHARD + " FROM read_parquet("
                    + Duck.literal(shards.resolve("*.parquet")) + ")");
            Measurement.header("GA4, " + size.days() + " days", "Varve", "DuckDB", "Over DuckDB's time");
            copied(duck, "Migration, copied");
            rewritten(duck, "Migration, rewritten for a derived column");
            sevenTables(duck, "The seven tables");
            night(duck, "One new day, against a rebuild of the seven");
            new Ga4People(this, duck, size, shards).run();
        }
    }

    private void copied(Duck duck, String name) throws IOException {
        if (!Measurement.wanted(name)) {
            return;
        }
        String job = job("copied", Ga4Tables.MIGRATION);
        double varve = Measurement.median(() -> fresh("copied"), () -> run(job, "copied"));
        List<String> expected = new ArrayList<>();
        double baseline = Measurement.median(() -> {}, () -> expected.add(duck.digest("FROM events")));
        Workload.requireEqual(name, expected.get(0), duck.digest("FROM " + table("copied", "ga.events")));
        Measurement.compared(name, varve, baseline);
    }

    /** DuckDB writes a file for each shard, which is faster than one partitioned write. */
    private void rewritten(Duck duck, String name) throws IOException {
        if (!Measurement.wanted(name)) {
            return;
        }
        String job = job("rewritten", Ga4Tables.DERIVING_MIGRATION);
        double varve = Measurement.median(() -> fresh("rewritten"), () -> run(job, "rewritten"));
        Path results = folder("duck");
        double baseline = Measurement.median(() -> fresh("duck"), () -> IntStream.range(0, size.days())
                .parallel()
                .mapToObj(Ga4Shards::name)
                .forEach(shard -> duck.write(
                        "SELECT *, make_timestamp(event_timestamp) AS ts FROM " + Duck.literal(shards.resolve(shard)),
                        results.resolve(shard))));
        String answer = "SELECT * EXCLUDE (ts, shard_date), epoch_us(ts), shard_date FROM ";
        Workload.requireEqual(
                name,
                duck.digest(answer + "(SELECT *, " + DAY_OF_SHARD + " FROM read_parquet("
                        + Duck.literal(results.resolve("*.parquet")) + "))"),
                duck.digest(answer + table("rewritten", "ga.events")));
        Measurement.compared(name, varve, baseline);
    }

    private void sevenTables(Duck duck, String name) throws IOException {
        if (!Measurement.wanted(name)) {
            return;
        }
        String job = job("pipeline", Ga4Tables.PIPELINE);
        // The migration is not timed, and costs nothing if an earlier benchmark has left its table.
        run(job("copied", Ga4Tables.MIGRATION), "copied");
        double varve = Measurement.median(
                () -> Ga4Tables.SEVEN.forEach(table ->
                        FileUtils.deleteQuietly(location("copied", table.name()).toFile())),
                () -> run(job, "copied"));
        Measurement.compared(name, varve, sevenInDuckDb(duck, "copied"));
    }

    private void night(Duck duck, String name) throws IOException {
        if (!Measurement.wanted(name)) {
            return;
        }
        fresh("arrived");
        fresh("nights");
        String job = Files.writeString(
                        folder("nights.yaml"),
                        Ga4Tables.PIPELINE.replace("SHARDS", folder("arrived").toString()))
                .toString();
        AtomicInteger present = new AtomicInteger();
        Runnable arrive = () -> RefreshSuite.link(shards, folder("arrived"), Ga4Shards.name(present.getAndIncrement()));
        IntStream.range(Math.max(1, Measurement.WARM_RUNS), size.days()).forEach(unused -> arrive.run());
        run(job, "nights");
        double varve = Measurement.median(arrive, () -> run(job, "nights"));
        Measurement.compared(name, varve, sevenInDuckDb(duck, "nights"));
    }

    /** Gives its time, once a warehouse is found to have its answers. */
    private double sevenInDuckDb(Duck duck, String warehouse) throws IOException {
        double baseline = Measurement.median(() -> fresh("duck"), () -> buildSeven(duck));
        for (Ga4Tables.Table table : Ga4Tables.SEVEN) {
            Workload.requireEqual(
                    table.name(),
                    duck.digest("FROM " + table.shortName() + " " + table.answer()),
                    duck.digest("FROM " + table(warehouse, table.name()) + " " + table.answer()));
        }
        return baseline;
    }

    private void buildSeven(Duck duck) {
        for (Ga4Tables.Table table : Ga4Tables.SEVEN) {
            duck.execute("CREATE OR REPLACE TABLE " + table.shortName() + " AS " + table.query());
            duck.write("FROM " + table.shortName(), folder("duck").resolve(table.name() + ".parquet"));
            if (table.shortName().equals("flat")) {
                duck.execute("CREATE OR REPLACE TABLE user_days AS " + Ga4Tables.USER_DAYS);
            }
        }
    }

    /** The rows of the files that a table's log has added and not removed, for DuckDB. */
    String table(String warehouse, String name) throws IOException {
        Path table = location(warehouse, name);
        Set<Path> files = new TreeSet<>();
        ObjectMapper json = new ObjectMapper();
        try (Stream<Path> log = Files.list(table.resolve("_delta_log"))) {
            for (Path commit : log.filter(file -> file.toString().endsWith(".json"))
                    .sorted()
                    .toList()) {
                for (String line : Files.readAllLines(commit)) {
                    JsonNode action = json.readTree(line);
                    if (action.has("add")) {
                        files.add(table.resolve(action.at("/add/path").asText()));
                    } else if (action.has("remove")) {
                        files.remove(table.resolve(action.at("/remove/path").asText()));
                    }
                }
            }
        }
        return files.stream().map(Duck::literal).collect(Collectors.joining(", ", "read_parquet([", "])"));
    }

    private String job(String name, String text) throws IOException {
        return Files.writeString(folder(name + ".yaml"), text.replace("SHARDS", shards.toString()))
                .toString();
    }

    void run(String job, String warehouse, String... options) {
        Stream<String> command = Stream.of(
                Launcher.VARVE, "run", job, "--warehouse", folder(warehouse).toString());
        launcher.launch(Stream.concat(command, Stream.of(options)).toArray(String[]::new));
    }

    Path location(String warehouse, String table) {
        return folder(warehouse).resolve(table.replace('.', '/'));
    }

    Path folder(String name) {
        return data.resolve(shards.getFileName() + "-" + name);
    }

    void fresh(String name) {
        try {
            FileUtils.deleteDirectory(folder(name).toFile());
            Files.createDirectories(folder(name));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
