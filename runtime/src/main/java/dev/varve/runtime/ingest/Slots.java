package dev.varve.runtime.ingest;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Grain;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.planner.migration.Sighting;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;

/** The columns that say which shard a row came from. They partition the table, so a shard owns whole files. */
record Slots(StructType columns) {
    private static final String ORIGIN = "origin";

    static Slots of(Settings ingest, Optional<Grain> grain, Place place) {
        StructType columns = new StructType();
        if (grain.isPresent()) {
            boolean hourly = grain.get() == Grain.HOUR;
            String name = ingest.find(Keys.DATE_COLUMN).orElse(hourly ? "shard_time" : "shard_date");
            if (!name.equals(SafeNames.of(name)) || name.equalsIgnoreCase(ORIGIN)) {
                throw new VarveException(
                                ErrorCode.INVALID_JOB,
                                "\"" + name + "\" cannot name the date column",
                                "use letters, digits and _")
                        .at(place.at(Keys.DATE_COLUMN));
            }
            columns = columns.add(name, hourly ? DataTypes.TimestampType : DataTypes.DateType);
        }
        boolean named = grain.isPresent()
                && ingest.get(Keys.ORIGINS).stream()
                        .anyMatch(origin -> !origin.name().isEmpty());
        return new Slots(named ? columns.add(ORIGIN, DataTypes.StringType) : columns);
    }

    List<String> names() {
        return List.of(columns.fieldNames());
    }

    Optional<String> dateColumn() {
        return names().stream().findFirst();
    }

    /** Whether a table is partitioned by just these columns. */
    boolean describe(TableVersion table) {
        return table.partitionColumns().equals(names())
                && Stream.of(columns.fields())
                        .allMatch(field ->
                                table.schema().apply(field.name()).dataType().equals(field.dataType()));
    }

    Type.Struct without(Type.Struct table) {
        return new Type.Struct(table.members().stream()
                .filter(member -> !names().contains(member.name()))
                .toList());
    }

    private boolean isHourly() {
        return !columns.isEmpty() && columns.fields()[0].dataType() instanceof TimestampType;
    }

    /** A slot's partition values as the log spells them. An hourly shard's name is taken to be in UTC. */
    Map<String, String> partition(Sighting.Slot slot) {
        List<String> values = List.of(isHourly() ? slot.period() + ":00.000000Z" : slot.period(), slot.origin());
        Map<String, String> partition = new LinkedHashMap<>();
        names().forEach(name -> partition.put(name, values.get(partition.size())));
        return partition;
    }

    /** The slot that a file of the table belongs to. All files of a loaded table belong to one. */
    Sighting.Slot of(DataFile file) {
        String period = dateColumn()
                .map(name -> file.partition().getOrDefault(name, ""))
                .orElse("")
                .replace(' ', 'T');
        return new Sighting.Slot(
                isHourly() ? StringUtils.left(period, "2024-03-05T10:00".length()) : period,
                file.partition().getOrDefault(ORIGIN, ""));
    }

    /** Adds the columns to rows that are tagged with a place in {@code slots}. */
    Dataset<Row> attach(Dataset<Row> tagged, List<Sighting.Slot> slots) {
        Dataset<Row> rows = tagged;
        for (StructField field : columns.fields()) {
            Column values = lit(slots.stream()
                            .map(slot -> partition(slot).get(field.name()))
                            .toArray(String[]::new))
                    .cast(DataTypes.createArrayType(field.dataType()));
            rows = rows.withColumn(field.name(), values.apply(col(ListedFiles.TAG)));
        }
        return rows;
    }

    /** Tags the rows of some of a table's files with their slot's place in {@code slots}, and drops the columns. */
    Dataset<Row> tag(Dataset<Row> rows, List<Sighting.Slot> slots) {
        if (columns.isEmpty()) {
            return rows.withColumn(ListedFiles.TAG, lit(0));
        }
        Dataset<Row> tags = attach(
                rows.sparkSession()
                        .range(0, slots.size(), 1, 1)
                        .select(col("id").cast(DataTypes.IntegerType).as(ListedFiles.TAG)),
                slots);
        return rows.join(functions.broadcast(tags), columns.fieldNames(), "left")
                .drop(columns.fieldNames())
                .na()
                .fill(-1, new String[] {ListedFiles.TAG});
    }
}
