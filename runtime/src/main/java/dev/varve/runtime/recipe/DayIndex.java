package dev.varve.runtime.recipe;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.collect_list;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.min;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import dev.varve.api.Grain;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Scan;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.sql.ExpressionAnalyzer;
import dev.varve.runtime.sql.Periods;
import java.net.URI;
import java.time.ZoneId;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;

/**
 * The days on which each of a source's files has rows, by a recipe's own time. It says which files to read for some
 * days and, since files never change, which days a removed file had.
 */
record DayIndex(List<DayIndex.Indexed> files) {
    static final DayIndex EMPTY = new DayIndex(List.of());

    /** The id of an entry that stands for all the files that have expired. */
    private static final String EXPIRED = "expired";

    private static final String FILE = "file";
    private static final String DAY = "day";
    private static final int NO_HOUR = Integer.MAX_VALUE;

    /**
     * One file. A source that is no Delta table counts as one.
     *
     * @param undated its rows with a NULL time
     * @param firstHour for hourly periods, the first that it has a row in
     */
    record Indexed(String id, Map<String, String> partition, Days days, long undated, int firstHour) {}

    /** Reads only the time of the files that are new, and not that where the log shows all of a file's rows on one day. */
    DayIndex updated(Source source, Scan node, Optional<ExpressionAnalyzer.Typed> time, ZoneId zone) {
        Optional<Sql> sql = node.time();
        Column hour = node.calendar()
                .filter(calendar -> calendar.grain() == Grain.HOUR)
                .map(calendar -> Periods.number(
                        calendar, time.orElseThrow().column(), time.get().type()))
                .orElse(lit(NO_HOUR));
        if (source.table().isEmpty()) {
            return new DayIndex(List.of(
                    time.map(typed -> scan(source.rows(), lit(""), typed, hour).getOrDefault("", indexed(Days.NONE, 0)))
                            .orElse(indexed(Days.of(Days.UNDATED), 0))));
        }
        TableVersion table = source.table().get();
        Map<String, Indexed> known = byId();
        List<DataFile> unknown = table.files().stream()
                .filter(file -> !known.containsKey(file.id()))
                .toList();
        Optional<StructField> column = Stream.of(table.schema().fields())
                .filter(field -> sql.filter(text -> text.toString().strip().equalsIgnoreCase(field.name()))
                        .isPresent())
                .findFirst()
                .filter(field -> node.calendar()
                        .filter(calendar -> calendar.grain() == Grain.HOUR)
                        .isEmpty());
        Function<DataFile, Optional<Indexed>> fromLog = file -> time.isEmpty()
                ? Optional.of(indexed(Days.of(Days.UNDATED), 0))
                : column.flatMap(field -> ofLog(table, file, field, zone));
        Map<Path, Indexed> scanned = new HashMap<>();
        List<DataFile> toScan =
                unknown.stream().filter(file -> fromLog.apply(file).isEmpty()).toList();
        if (!toScan.isEmpty()) {
            scan(source.read(toScan, UnaryOperator.identity()), col("_metadata.file_path"), time.orElseThrow(), hour)
                    .forEach((uri, found) -> scanned.put(new Path(URI.create(uri)), found));
        }
        for (DataFile file : unknown) {
            Indexed found = fromLog.apply(file)
                    .orElseGet(
                            () -> scanned.getOrDefault(file.in(table.location()).path(), indexed(Days.NONE, 0)));
            if (found.days().isEmpty() && file.rows().orElse(0) > 0) {
                throw new IllegalStateException("Spark reported no rows of " + file.path());
            }
            known.put(
                    file.id(),
                    new Indexed(file.id(), file.partition(), found.days(), found.undated(), found.firstHour()));
        }
        return new DayIndex(Stream.concat(
                        onlyExpired().files.stream(), table.files().stream().map(file -> known.get(file.id())))
                .toList());
    }

    private static Optional<Indexed> ofLog(TableVersion table, DataFile file, StructField time, ZoneId zone) {
        if (file.rows().orElse(0) == 0) {
            return Optional.of(indexed(Days.NONE, 0))
                    .filter(empty -> file.rows().isPresent());
        }
        return Statistics.days(table, file, time, zone)
                .filter(days -> !days.isEmpty() && days.first() == days.last())
                .map(day ->
                        indexed(day, day.contains(Days.UNDATED) ? file.rows().getAsLong() : 0));
    }

    /** Of a source of which nothing is known but the days that have expired. */
    static DayIndex ofExpired(Days days) {
        return days.isEmpty() ? EMPTY : new DayIndex(List.of(new Indexed(EXPIRED, Map.of(), days, 0, NO_HOUR)));
    }

    /** The days of the files that have expired. They still count among {@link #days()}. */
    Days expired() {
        return onlyExpired().days();
    }

    DayIndex onlyExpired() {
        return new DayIndex(
                files.stream().filter(file -> file.id().equals(EXPIRED)).toList());
    }

    DayIndex withoutExpired() {
        return new DayIndex(
                files.stream().filter(file -> !file.id().equals(EXPIRED)).toList());
    }

    /** This index after the files of some partitions have expired. */
    DayIndex expiring(Predicate<Map<String, String>> partitions) {
        Predicate<Indexed> isGone = file -> file.id().equals(EXPIRED) || partitions.test(file.partition());
        DayIndex gone = new DayIndex(files.stream().filter(isGone).toList());
        Indexed all = new Indexed(
                EXPIRED,
                Map.of(),
                gone.days(),
                0,
                gone.files.stream().mapToInt(Indexed::firstHour).min().orElse(NO_HOUR));
        return gone.files.isEmpty()
                ? this
                : new DayIndex(Stream.concat(Stream.of(all), files.stream().filter(isGone.negate()))
                        .toList());
    }

    /** Changes when the files that have rows on these days do. */
    String fingerprint(Days days) {
        return Fingerprint.of(files.stream()
                .filter(file -> file.days().overlaps(days))
                .map(Indexed::id)
                .sorted());
    }

    private static Indexed indexed(Days days, long undated) {
        return new Indexed("", Map.of(), days, undated, NO_HOUR);
    }

    private static Map<String, Indexed> scan(
            Dataset<Row> rows, Column file, ExpressionAnalyzer.Typed time, Column hour) {
        Map<String, Indexed> found = new HashMap<>();
        rows.groupBy(
                        file.as(FILE),
                        coalesce(Periods.day(time.column()), lit(Days.UNDATED)).as(DAY))
                .agg(count(lit(1)).as("count"), min(hour).as("hour"))
                .groupBy(FILE)
                .agg(
                        collect_list(DAY),
                        sum(when(col(DAY).equalTo(Days.UNDATED), col("count")).otherwise(0)),
                        coalesce(min("hour"), lit(NO_HOUR)))
                .toLocalIterator()
                .forEachRemaining(row -> found.put(
                        row.getString(0),
                        new Indexed(
                                "",
                                Map.of(),
                                Days.unionOf(row.<Integer>getList(1).stream().map(Days::of)),
                                row.getLong(2),
                                row.getInt(3))));
        return found;
    }

    /** The days that have rows, {@link Days#UNDATED} among them. */
    Days days() {
        return Days.unionOf(files.stream().map(Indexed::days));
    }

    /** A horizon of these files that begins with their first row, also where that is some hours into a day. */
    Horizon refine(Horizon horizon, Plan plan) {
        int first = files.stream().mapToInt(Indexed::firstHour).min().orElse(NO_HOUR);
        return first == NO_HOUR
                ? horizon
                : horizon.startingIn(first, plan.calendar().orElseThrow());
    }

    long undated() {
        return files.stream().mapToLong(Indexed::undated).sum();
    }

    /** The files that have rows on these days. */
    List<DataFile> select(TableVersion table, Days days) {
        Map<String, Indexed> known = byId();
        return table.files().stream()
                .filter(file ->
                        Objects.requireNonNull(known.get(file.id())).days().overlaps(days))
                .toList();
    }

    /** The days of the files that came or went since {@code before}, in the partitions whose rows were changed. */
    Days changedSince(DayIndex before, Changes changes) {
        Map<String, Indexed> then = before.byId();
        Map<String, Indexed> now = byId();
        return Days.unionOf(Stream.concat(
                        files.stream().filter(file -> !then.containsKey(file.id())),
                        before.files.stream().filter(file -> !now.containsKey(file.id())))
                .filter(file -> changes.touched(file.partition()))
                .map(Indexed::days));
    }

    private Map<String, Indexed> byId() {
        return files.stream().collect(Collectors.toMap(Indexed::id, file -> file, (one, other) -> one, HashMap::new));
    }
}
