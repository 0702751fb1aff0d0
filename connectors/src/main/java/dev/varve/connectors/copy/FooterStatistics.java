package dev.varve.connectors.copy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.column.statistics.Statistics;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.PrimitiveType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampType;

/**
 * Delta's statistics for a Parquet file, from its footer. Wrong statistics lose rows, so whatever is in doubt is left
 * out: nested and floating-point columns, long strings, and any column that one row group says nothing of.
 */
final class FooterStatistics {

    private static final int LONGEST_STRING = 64;
    /** Before this, Spark may have written another calendar's numbers. */
    private static final Instant EARLIEST = Instant.parse("1900-01-02T00:00:00Z");

    private static final Instant LATEST = Instant.parse("9999-01-01T00:00:00Z");
    private static final DateTimeFormatter MILLIS = DateTimeFormatter.ofPattern(
                    "uuuu-MM-dd'T'HH:mm:ss.SSS", Locale.ROOT)
            .withZone(ZoneOffset.UTC);

    private FooterStatistics() {}

    static String of(Configuration configuration, FileStatus file, StructType schema, Set<String> indexed)
            throws IOException {
        List<BlockMetaData> groups;
        try (ParquetFileReader reader = ParquetFileReader.open(
                HadoopInputFile.fromStatus(file, configuration),
                HadoopReadOptions.builder(configuration).build())) {
            groups = reader.getRowGroups();
        }
        ObjectNode json = JsonNodeFactory.instance
                .objectNode()
                .put(
                        "numRecords",
                        groups.stream().mapToLong(BlockMetaData::getRowCount).sum());
        ObjectNode least = json.putObject("minValues");
        ObjectNode greatest = json.putObject("maxValues");
        ObjectNode nulls = json.putObject("nullCount");
        Stream.of(schema.fields())
                .filter(field -> indexed.contains(field.name()))
                .forEach(field -> merged(groups, field.name()).ifPresent(statistics -> {
                    nulls.put(field.name(), statistics.getNumNulls());
                    if (statistics.hasNonNullValue()) {
                        bound(shortened(statistics.genericGetMin()), statistics.type(), field.dataType())
                                .ifPresent(value -> least.set(field.name(), value));
                        bound(statistics.genericGetMax(), statistics.type(), field.dataType())
                                .ifPresent(value -> greatest.set(field.name(), value));
                    }
                }));
        return json.toString();
    }

    private static Optional<Statistics<?>> merged(List<BlockMetaData> groups, String column) {
        Statistics<?> merged = null;
        for (BlockMetaData group : groups) {
            ColumnChunkMetaData chunk = group.getColumns().stream()
                    .filter(candidate -> candidate.getPath().size() == 1
                            && candidate.getPath().toDotString().equals(column)
                            && !candidate.getPrimitiveType().isRepetition(PrimitiveType.Repetition.REPEATED))
                    .findFirst()
                    .orElse(null);
            Statistics<?> own = chunk == null ? null : chunk.getStatistics();
            if (own == null
                    || !own.isNumNullsSet()
                    || (!own.hasNonNullValue() && own.getNumNulls() != group.getRowCount())) {
                return Optional.empty();
            }
            if (merged == null) {
                merged = own.copy();
            } else {
                merged.mergeStatistics(own);
            }
        }
        return Optional.ofNullable(merged);
    }

    /** The start of a text is no greater than the text. */
    private static Object shortened(Object least) {
        return least instanceof Binary text && text.length() >= LONGEST_STRING
                ? text.slice(0, LONGEST_STRING / 2)
                : least;
    }

    private static Optional<JsonNode> bound(Object value, PrimitiveType stored, DataType type) {
        JsonNodeFactory json = JsonNodeFactory.instance;
        LogicalTypeAnnotation logical = stored.getLogicalTypeAnnotation();
        if (value instanceof Binary text && type instanceof StringType) {
            // A bound that its writer cut short may end in the middle of a character.
            String decoded = text.toStringUsingUTF8();
            return text.length() < LONGEST_STRING && decoded.indexOf('\uFFFD') < 0
                    ? Optional.of(json.textNode(decoded))
                    : Optional.empty();
        }
        if (!(value instanceof Integer || value instanceof Long)) {
            return Optional.empty();
        }
        long number = ((Number) value).longValue();
        if (logical instanceof LogicalTypeAnnotation.TimestampLogicalTypeAnnotation timestamp) {
            Instant instant = Instant.EPOCH.plus(
                    number,
                    timestamp.getUnit() == LogicalTypeAnnotation.TimeUnit.MILLIS
                            ? ChronoUnit.MILLIS
                            : ChronoUnit.MICROS);
            return modern(instant)
                    .map(time -> json.textNode(MILLIS.format(time) + (type instanceof TimestampType ? "Z" : "")));
        }
        if (type instanceof DateType) {
            return modern(Instant.EPOCH.plus(number, ChronoUnit.DAYS))
                    .map(unused -> json.textNode(LocalDate.ofEpochDay(number).toString()));
        }
        boolean signed = logical == null
                || (logical instanceof LogicalTypeAnnotation.IntLogicalTypeAnnotation integer && integer.isSigned());
        return signed ? Optional.of(json.numberNode(number)) : Optional.empty();
    }

    private static Optional<Instant> modern(Instant instant) {
        return Optional.of(instant).filter(time -> time.isAfter(EARLIEST) && time.isBefore(LATEST));
    }
}
