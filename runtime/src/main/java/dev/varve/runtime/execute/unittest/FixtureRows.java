package dev.varve.runtime.execute.unittest;

import static dev.varve.api.spi.Refusals.invalid;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;

import com.fasterxml.jackson.core.type.TypeReference;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.varve.api.Fixture;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.shards.FileNames;
import dev.varve.runtime.observe.source.DirectRead;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.spark.SparkErrors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.StructField;
import org.jspecify.annotations.Nullable;

/**
 * A fixture's rows as JSON holds them, by the names of their columns in any case.
 *
 * @param columns all that any row has
 * @param types the types of a file's columns, where its values as JSON would not tell them
 */
record FixtureRows(List<String> columns, List<Map<String, @Nullable Object>> rows, Map<String, String> types) {
    private static final ObjectMapper JSON =
            new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    private static final Map<String, String> EXACTLY = Map.of(
            "ignoreNullFields", "false",
            "timestampFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
            "timestampNTZFormat", "yyyy-MM-dd'T'HH:mm:ss.SSSSSS");

    /** A file's columns are read in the types that are {@code known} for them. */
    static FixtureRows of(Sources sources, Fixture fixture, Map<String, String> known) {
        Optional<String> file = fixture.settings().find(Keys.FIXTURE_FILE);
        if (file.isEmpty()) {
            List<Map<String, @Nullable Object>> rows = fixture.settings().get(Keys.FIXTURE_ROWS);
            return new FixtureRows(
                    distinct(rows.stream().flatMap(row -> row.keySet().stream())),
                    rows.stream().map(FixtureRows::inAnyCase).toList(),
                    Map.of());
        }
        String path = sources.run().fill(file.get());
        try {
            return of(DirectRead.typed(
                    sources.catalog(), sources.run(), FileNames.isPath(path) ? path : "./" + path, known));
        } catch (Exception e) {
            VarveException failure = SparkErrors.translate(e);
            // The reader's own fixes name the keys of a load.
            throw failure.code().exitCode() == ErrorCode.BAD_DATA.exitCode()
                    ? failure.code()
                            .failure(
                                    failure.problem(), "correct the file; a test's files take none of a load's options")
                    : failure;
        }
    }

    private static FixtureRows of(Dataset<Row> read) {

        List<Map<String, @Nullable Object>> rows =
                read.select(to_json(struct(col("*")), EXACTLY)).collectAsList().stream()
                        .map(row -> inAnyCase(parse(row.getString(0))))
                        .toList();
        Map<String, String> types = new LinkedHashMap<>();
        for (StructField field : read.schema().fields()) {
            if (field.dataType() instanceof DecimalType || field.dataType() instanceof BinaryType) {
                types.put(field.name(), field.dataType().simpleString());
            }
        }
        return new FixtureRows(List.of(read.columns()), rows, types);
    }

    /** Each name as it is first spelled. */
    static List<String> distinct(Stream<String> names) {
        Set<String> seen = new HashSet<>();
        return names.filter(name -> seen.add(SafeNames.fold(name))).toList();
    }

    private static Map<String, @Nullable Object> inAnyCase(Map<String, @Nullable Object> row) {
        Map<String, @Nullable Object> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
        fields.putAll(row);
        if (fields.size() < row.size()) {
            throw invalid("a row names a column twice: " + String.join(", ", row.keySet()), "keep one");
        }
        return fields;
    }

    private static Map<String, @Nullable Object> parse(String line) {
        try {
            return JSON.readValue(line, new TypeReference<>() {});
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    static String json(Object value) {
        try {
            return JSON.writeValueAsString(value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
