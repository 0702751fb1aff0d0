package dev.varve.runtime.store;

import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.planner.job.Labels;
import dev.varve.runtime.sql.Periods;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** Reads and stores a table's {@link Labels}. Descriptions are Delta's own comments, and the event time is a mark on its column. */
public final class TableLabels {
    /** In a column's metadata, says that it dates the rows of a query's table or of a recipe's Dataset. */
    public static final String TIME = "varve.time";

    private static final String PROPERTY = "varve.labels";
    private static final String EVENT_TIME = "varve.eventTime";
    private static final String COMMENT = "comment";

    private TableLabels() {}

    /** Those that its last run gave it. */
    public static Labels of(Optional<TableVersion> table) {
        return table.flatMap(version -> Json.read(version.properties().getOrDefault(PROPERTY, ""), Labels.class))
                .orElse(Labels.NONE);
    }

    public static Optional<String> eventTime(StructType columns) {
        return Stream.of(columns.fields())
                .filter(field -> field.metadata().contains(EVENT_TIME) && Periods.isInstant(field.dataType()))
                .map(StructField::name)
                .findFirst();
    }

    /** Columns with some labels in place of those {@code before}. Comments that Varve did not write stay. */
    public static StructType onto(StructType columns, Labels before, Labels labels) {
        return new StructType(Stream.of(columns.fields())
                .map(field -> {
                    String name = SafeNames.fold(field.name());
                    MetadataBuilder metadata =
                            new MetadataBuilder().withMetadata(field.metadata()).remove(EVENT_TIME);
                    if (before.columns().containsKey(name)) {
                        metadata.remove(COMMENT);
                    }
                    Optional.ofNullable(labels.columns().get(name))
                            .ifPresent(text -> metadata.putString(COMMENT, text));
                    labels.eventTime().filter(name::equals).ifPresent(time -> metadata.putBoolean(EVENT_TIME, true));
                    if (labels.time().equals(Optional.of(name))) {
                        metadata.putBoolean(TIME, true);
                    } else if (before.time().equals(Optional.of(name))) {
                        metadata.remove(TIME);
                    }
                    return new StructField(field.name(), field.dataType(), field.nullable(), metadata.build());
                })
                .toArray(StructField[]::new));
    }

    /** The properties that give a table some labels in place of those {@code before}. */
    public static Map<String, String> properties(Labels before, Labels labels) {
        Map<String, String> properties =
                new HashMap<>(Map.of(PROPERTY, labels.equals(Labels.NONE) ? "" : Json.write(labels)));
        if (before.description().isPresent() || labels.description().isPresent()) {
            properties.put(TableWrite.DESCRIPTION, labels.description().orElse(""));
        }
        return properties;
    }
}
