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
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Scan;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.sql.Fragments;
import dev.varve.runtime.sql.Periods;
import java.net.URI;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.util.DateTimeUtils;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * The days on which each of a source's files has rows, by a recipe's own time. It says which files to read for some
 * days and, since files never change, which days a removed file had.
 */
record DayIndex(List<DayIndex.Indexed> files) {
    static final DayIndex EMPTY = new DayIndex(List.of());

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

    /** Reads only the time of the files that are new, and nothing if the time is a partition column of dates. */
    DayIndex updated(SparkSession spark, Source source, Scan node, Optional<Fragments.Typed> time) {
        Optional<Sql> sql = node.time();
        Column hour = node.calendar()
                .filter(calendar -> calendar.grain() == Grain.HOUR)
                .map(calendar -> Periods.number(
                        calendar, time.orElseThrow().column(), time.get().type()))
                .orElse(lit(NO_HOUR));
        if (source.table().isEmpty()) {
            return new DayIndex(List.of(time.map(typed ->
                            scan(source.columns().get(), lit(""), typed, hour).getOrDefault("", indexed(Days.NONE, 0)))
                    .orElse(indexed(Days.of(Days.UNDATED), 0))));
        }
        TableVersion table = source.table().get();
        Map<String, Indexed> known = byId();
        List<DataFile> unknown = table.files().stream()
                .filter(file -> !known.containsKey(file.id()))
                .toList();
        Optional<String> partition = table.partitionColumns().stream()
                .filter(column -> sql.filter(text -> text.toString().strip().equalsIgnoreCase(column))
                                .isPresent()
                        && time.orElseThrow().type() instanceof DateType)
                .map(table::partitionKey)
                .findFirst();
        Map<Path, Indexed> scanned = new HashMap<>();
        List<DataFile> toScan = unknown.stream()
                .filter(file ->
                        time.isPresent() && (partition.isEmpty() || file.rows().isEmpty()))
                .toList();
        if (!toScan.isEmpty()) {
            scan(DeltaTables.read(spark, table, toScan), col("_metadata.file_path"), time.orElseThrow(), hour)
                    .forEach((uri, found) -> scanned.put(new Path(URI.create(uri)), found));
        }
        for (DataFile file : unknown) {
            Indexed found = time.isEmpty()
                    ? indexed(Days.of(Days.UNDATED), 0)
                    : partition.isPresent() && file.rows().isPresent()
                            ? ofPartition(
                                    file.partition().get(partition.get()),
                                    file.rows().getAsLong())
                            : scanned.getOrDefault(file.in(table.location()).path(), indexed(Days.NONE, 0));
            if (found.days().isEmpty() && file.rows().orElse(0) > 0) {
                throw new IllegalStateException("Spark reported no rows of " + file.path());
            }
            known.put(
                    file.id(),
                    new Indexed(file.id(), file.partition(), found.days(), found.undated(), found.firstHour()));
        }
        return new DayIndex(
                table.files().stream().map(file -> known.get(file.id())).toList());
    }

    private static Indexed ofPartition(@Nullable String date, long rows) {
        return rows == 0
                ? indexed(Days.NONE, 0)
                : date == null
                        ? indexed(Days.of(Days.UNDATED), rows)
                        : indexed(
                                Days.of((Integer) DateTimeUtils.stringToDate(UTF8String.fromString(date))
                                        .get()),
                                0);
    }

    private static Indexed indexed(Days days, long undated) {
        return new Indexed("", Map.of(), days, undated, NO_HOUR);
    }

    private static Map<String, Indexed> scan(Dataset<Row> rows, Column file, Fragments.Typed time, Column hour) {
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
