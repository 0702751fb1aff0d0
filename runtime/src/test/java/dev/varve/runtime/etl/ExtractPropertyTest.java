package dev.varve.runtime.etl;

import static dev.varve.api.Varve.extract;
import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.load;
import static dev.varve.api.Varve.options;
import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.runtime.oracle.Event;
import dev.varve.runtime.testing.EngineSandbox;
import dev.varve.runtime.testing.TestSpark;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import scala.jdk.javaapi.CollectionConverters;

/** An extract, loaded with its schema file, is the table again: in every format, over all types and awkward values. */
class ExtractPropertyTest extends EngineSandbox {
    private static final String FLAT =
            "s STRING, b BOOLEAN, tiny TINYINT, small SMALLINT, i INT, l BIGINT, f FLOAT, d DOUBLE, n DECIMAL(38,9), wide DECIMAL(38,20), whole DECIMAL(20,0), bytes BINARY, day DATE, ts TIMESTAMP, wall TIMESTAMP_NTZ";
    private static final String NESTED =
            ", rec STRUCT<s: STRING, deep: STRUCT<ts: TIMESTAMP, i: INT>>, list ARRAY<STRUCT<s: STRING, n: DECIMAL(9,2), d: DOUBLE>>, texts ARRAY<STRING>, grid ARRAY<ARRAY<BIGINT>>, dict MAP<STRING, DATE>";
    private static final List<String> PIECES = List.of(
            "", " ", ",", ";", "\t", "\"", "\\", "\n", "\r", "\r\n", "null", "NULL", "\\N", "007", "=1+1", "#", "日本",
            "é", "עברית", "🙂", "\uFEFF", "\0");

    @ParameterizedTest
    @CsvSource({
        "0, all.csv",
        "1, part-*.csv.gz",
        "2, all.tsv",
        "3, all.json",
        "4, part-*.json.gz",
        "5, all.avro",
        "6, part-*.parquet"
    })
    void extractThenLoadGivesTheSameTable(int seed, String name) {
        Random random = new Random(seed + Long.getLong("varve.firstSeed", 0));
        StructType schema = StructType.fromDDL(name.contains("sv") ? FLAT : FLAT + NESTED);
        List<Row> rows = Stream.concat(
                        Stream.of(RowFactory.create(new Object[schema.size()])),
                        Stream.generate(() -> (Row) present(random, schema)).limit(150))
                .toList();
        TestSpark.SPARK
                .createDataFrame(rows, schema)
                .write()
                .format("delta")
                .save(location("app.source").toString());

        String to = folder.resolve("out/" + name).toString();
        String schemaFile = folder.resolve("schema.json").toString();
        engine().extract("app.source", extract(to).schema(schemaFile), options());
        engine().run(job("app.again", load(to).schema(schemaFile)));
        assertThat(read("app.again").schema().catalogString()).isEqualTo(schema.catalogString());
        assertThat(read("app.again").collectAsList().stream().map(ExtractPropertyTest::spelled))
                .containsExactlyInAnyOrderElementsOf(
                        rows.stream().map(ExtractPropertyTest::spelled).toList());
    }

    private static Object value(Random random, DataType type) {
        return random.nextInt(8) == 0 ? null : present(random, type);
    }

    private static Object present(Random random, DataType type) {
        if (type instanceof StructType struct) {
            return RowFactory.create(Stream.of(struct.fields())
                    .map(field -> value(random, field.dataType()))
                    .toArray());
        }
        if (type instanceof ArrayType array) {
            return Stream.generate(() -> value(random, array.elementType()))
                    .limit(random.nextInt(3))
                    .toList();
        }
        if (type instanceof MapType map) {
            return random.nextBoolean()
                    ? Map.of()
                    : Collections.singletonMap(present(random, map.keyType()), value(random, map.valueType()));
        }
        if (type instanceof DecimalType decimal) {
            return new BigDecimal(
                    new BigInteger(random.nextInt(decimal.precision() * 33 / 10), random)
                            .multiply(BigInteger.valueOf(random.nextInt(-1, 2))),
                    decimal.scale());
        }
        LocalDateTime time = Event.pick(
                random,
                LocalDateTime.of(1, 1, 1, 0, 0),
                LocalDateTime.of(1582, 10, 10, 0, 0),
                LocalDateTime.of(9999, 12, 31, 23, 59, 59, 999_999_000),
                LocalDateTime.of(2026, 3, 8, 2, 30).plusNanos(1000 * random.nextLong(1L << 40)));
        return switch (type.typeName()) {
            case "string" ->
                random.ints(random.nextInt(4), 0, PIECES.size())
                        .mapToObj(PIECES::get)
                        .collect(Collectors.joining());
            case "boolean" -> random.nextBoolean();
            case "byte" -> (byte) random.nextInt();
            case "short" -> (short) random.nextInt();
            case "integer" -> random.nextInt();
            case "long" -> Event.pick(random, Long.MIN_VALUE, Long.MAX_VALUE, random.nextLong());
            case "float" -> Event.pick(random, Float.NaN, 0.1f, Float.intBitsToFloat(random.nextInt()));
            case "double" ->
                Event.pick(
                        random,
                        Double.NaN,
                        Double.NEGATIVE_INFINITY,
                        -0.0,
                        Double.MIN_VALUE,
                        Double.longBitsToDouble(random.nextLong()));
            case "binary" -> Arrays.copyOf(new BigInteger(900, random).toByteArray(), Event.pick(random, 0, 1, 100));
            case "date" -> time.toLocalDate();
            case "timestamp" -> time.toInstant(ZoneOffset.UTC);
            default -> time;
        };
    }

    /** The same text for a value as it was given and as Spark returns it. */
    private static String spelled(Object value) {
        if (value instanceof Row row) {
            return "row"
                    + spelled(IntStream.range(0, row.size()).mapToObj(row::get).toList());
        }
        if (value instanceof scala.collection.Seq<?> list) {
            return spelled(CollectionConverters.asJava(list));
        }
        if (value instanceof scala.collection.Map<?, ?> map) {
            return spelled(CollectionConverters.asJava(map));
        }
        if (value instanceof Map<?, ?> map) {
            return "map"
                    + map.entrySet().stream()
                            .map(entry -> spelled(entry.getKey()) + spelled(entry.getValue()))
                            .toList();
        }
        if (value instanceof List<?> list) {
            return list.stream().map(ExtractPropertyTest::spelled).toList().toString();
        }
        return value instanceof byte[] bytes
                ? "0x" + HexFormat.of().formatHex(bytes)
                : value instanceof String text
                        ? '"' + org.apache.commons.text.StringEscapeUtils.escapeJava(text) + '"'
                        : String.valueOf(value);
    }
}
