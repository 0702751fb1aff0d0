package dev.varve.runtime.migration;

import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.BINARY;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.DOUBLE;
import static org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName.FIXED_LEN_BYTE_ARRAY;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.io.Resources;
import dev.varve.api.Migration;
import dev.varve.api.error.ErrorCode;
import dev.varve.runtime.testing.TestSpark;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.sql.Timestamp;
import java.time.Instant;
import java.time.LocalDate;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.hadoop.hive.ql.exec.vector.LongColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.TimestampColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.UnionColumnVector;
import org.apache.hadoop.hive.ql.exec.vector.VectorizedRowBatch;
import org.apache.orc.OrcFile;
import org.apache.orc.TypeDescription;
import org.apache.parquet.column.ParquetProperties;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.schema.LogicalTypeAnnotation;
import org.apache.parquet.schema.MessageTypeParser;
import org.apache.parquet.schema.Types;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;

/** Parquet, Avro and ORC as others than Spark write them. */
@Isolated("Parquet keeps its choice of encodings in a static, so a writer beside these would change their files")
class TypedFilesTest extends Shards {
    private static final long HALF_PAST_NOON = 45_000_000_000L;
    private static final String AVRO_TIME = "{'type': 'long', 'logicalType': 'time-micros'}";
    private static final String UUID = "00112233445566778899aabbccddeeff";
    private static final byte[] ONE_AND_A_HALF =
            new BigDecimal("1.5").setScale(38).unscaledValue().toByteArray();

    private static Binary hex(String digits) {
        return Binary.fromConstantByteArray(HexFormat.of().parseHex(digits));
    }

    @Test
    void timesOfDayAndWideDecimalsAreText() {
        avro(
                "0301",
                List.of(AVRO_TIME, "{'type': 'bytes', 'logicalType': 'decimal', 'precision': 77, 'scale': 38}"),
                HALF_PAST_NOON,
                ByteBuffer.wrap(ONE_AND_A_HALF));
        parquet("0302", "required int64 a (TIME(MICROS,true)); required binary b (DECIMAL(76,38));", row -> row.append(
                        "a", HALF_PAST_NOON)
                .append("b", Binary.fromConstantByteArray(ONE_AND_A_HALF)));
        run(EVENTS);
        assertThat(types()).startsWith("a string", "b string");
        assertThat(rows("a, b")).containsExactly("12:30:00 1.5", "12:30:00 1.5");
    }

    @Test
    void parquetsLogicalTypesAndEncodingsLoad() {
        parquet(
                "0301",
                Types.buildMessage()
                        .required(FIXED_LEN_BYTE_ARRAY)
                        .length(16)
                        .as(LogicalTypeAnnotation.uuidType())
                        .named("id")
                        .required(DOUBLE)
                        .named("split")
                        .required(BINARY)
                        .as(LogicalTypeAnnotation.decimalType(2, 5))
                        .named("fee")
                        .required(FIXED_LEN_BYTE_ARRAY)
                        .length(2)
                        .as(LogicalTypeAnnotation.float16Type())
                        .named("half")
                        .required(FIXED_LEN_BYTE_ARRAY)
                        .length(12)
                        .as(LogicalTypeAnnotation.intervalType())
                        .named("span")
                        .named("m"),
                writer -> writer.withDictionaryEncoding(false).withByteStreamSplitEncoding(true),
                row -> row.append("id", hex(UUID))
                        .append("split", 0.1)
                        .append("fee", hex("ff6a"))
                        .append("half", hex("003e"))
                        .append("span", hex("0100000002000000b90b0000")));
        engine(TestSpark.GENERATED_CODE).run(job(TABLE, EVENTS));
        assertThat(rows("*"))
                .containsExactly("00112233-4455-6677-8899-aabbccddeeff 0.1 -1.50 1.5 P1M2DT3.001S 2026-03-01");
    }

    /** The file has a row of {@code int32 nothing (UNKNOWN)} and {@code binary place (GEOGRAPHY)}, which Spark 4.0 cannot write. */
    @Test
    void parquetsNewestTypesLoadOrOnSpark40AreRefused() throws IOException {
        write("in/events_20260301.parquet", Resources.toByteArray(Resources.getResource("geography.parquet")));
        Migration step = EVENTS.type("place", "geography");

        if (TestSpark.SPARK.version().startsWith("4.0.")) {
            assertThat(failure(ErrorCode.BAD_DATA, () -> run(step)).problem()).contains("a logical type that");
        } else {
            engine(TestSpark.GENERATED_CODE).run(job(TABLE, step));
            assertThat(rows("*")).containsExactly("null POINT (1 2) 2026-03-01");
        }
    }

    @Test
    void avrosLogicalTypesAndUnionsLoad() {
        avro(
                "0301",
                List.of(
                        "{'type': 'fixed', 'name': 'u', 'size': 16, 'logicalType': 'uuid'}",
                        "{'type': 'long', 'logicalType': 'timestamp-nanos'}",
                        "{'type': 'array', 'items': {'type': 'int', 'logicalType': 'time-millis'}}",
                        "['string', 'long']",
                        "'null'"),
                HexFormat.of().parseHex(UUID),
                1_000L,
                List.of(1),
                7L,
                null);
        run(EVENTS);
        assertThat(rows("a, b, c[0], d.member1, e"))
                .containsExactly(
                        "00112233-4455-6677-8899-aabbccddeeff 1970-01-01T00:00:00.000001Z 00:00:00.001 7 null");
    }

    @Test
    void nanosecondsLoadIfTheyAreWholeMicrosecondsAndOtherwiseNeedAType() {
        String fields = "required int64 t (TIMESTAMP(NANOS,false));";
        parquet("0301", fields, row -> row.append("t", -1_000L));
        run(EVENTS);
        assertThat(rows("t")).containsExactly("1969-12-31T23:59:59.999999");
        parquet("0302", fields, row -> row.append("t", 1L));
        assertThat(failure(ErrorCode.BAD_DATA, () -> run(EVENTS)))
                .hasMessageContainingAll("events_20260302.parquet", "00:00:00.000000001", "types: {t: string}");
        run(EVENTS.type("t", "string"));
        assertThat(rows("t")).containsExactly("1969-12-31 23:59:59.999999", "1970-01-01 00:00:00.000000001");
    }

    @Test
    void orcKeepsNanosecondsOldDatesAndUnions() throws IOException {
        TypeDescription schema = TypeDescription.fromString("struct<t:timestamp,d:date,u:uniontype<string,int>>");
        Path file = write("in/events_20260301.orc", "");
        try (org.apache.orc.Writer writer = OrcFile.createWriter(
                new org.apache.hadoop.fs.Path("file:" + file),
                OrcFile.writerOptions(TestSpark.SPARK.sessionState().newHadoopConf())
                        .setSchema(schema)
                        .overwrite(true)
                        .useUTCTimestamp(true)
                        .setProlepticGregorian(true))) {
            VectorizedRowBatch batch = schema.createRowBatch();
            batch.size = 1;
            ((TimestampColumnVector) batch.cols[0])
                    .set(0, Timestamp.from(Instant.parse("2026-03-08T02:30:00.000000001Z")));
            ((org.apache.hadoop.hive.ql.exec.vector.DateColumnVector) batch.cols[1]).changeCalendar(true, false);
            ((LongColumnVector) batch.cols[1]).vector[0] =
                    LocalDate.of(1000, 1, 1).toEpochDay();
            ((UnionColumnVector) batch.cols[2]).tags[0] = 1;
            ((LongColumnVector) ((UnionColumnVector) batch.cols[2]).fields[1]).vector[0] = 7;
            writer.addRowBatch(batch);
        }
        assertThat(failure(ErrorCode.BAD_DATA, () -> run(EVENTS))).hasMessageContaining("types: {t: string}");
        run(EVENTS.type("t", "string"));
        assertThat(rows("t, d, u.member1")).containsExactly("2026-03-08 02:30:00.000000001 1000-01-01 7");
    }

    @Test
    void onlyFilesThatEveryReaderReadsAlikeAreCopied() throws IOException {
        String date = "message m { optional int32 d (DATE); }";
        Path plain =
                parquet("0301", MessageTypeParser.parseMessageType(date), writer -> writer, row -> row.append("d", 0));
        // The day that the old calendar calls 1000-01-01.
        Path legacy = parquet(
                "0302",
                MessageTypeParser.parseMessageType(date),
                writer -> writer.withExtraMetaData(
                        Map.of("org.apache.spark.version", "3.5.0", "org.apache.spark.legacyDateTime", "")),
                row -> row.append("d", -354_280));
        Path int96 = parquet(
                "0303",
                "optional int32 d (DATE); optional int96 t;",
                row -> row.append("t", hex("e803000000000000" + "8c3d2500")));
        Path twoLevels = parquet(
                "0304",
                "optional int32 d (DATE); optional group l (LIST) { repeated int32 array; }",
                row -> row.addGroup("l").append("array", 1).append("array", 2));

        Path prefixed = parquet(
                "0305",
                MessageTypeParser.parseMessageType(
                        "message m { optional int32 d (DATE); optional binary s (STRING); }"),
                writer -> writer.withDictionaryEncoding(false)
                        .withWriterVersion(ParquetProperties.WriterVersion.PARQUET_2_0),
                row -> row.append("s", "text"));
        run(EVENTS);
        assertThat(List.of(isCopied(plain), isCopied(legacy), isCopied(int96), isCopied(twoLevels), isCopied(prefixed)))
                .containsExactly(true, false, false, false, false);
        assertThat(rows("d, t, l[1], s"))
                .containsExactly(
                        "1970-01-01 null null null",
                        "1000-01-01 null null null",
                        "null 1970-01-01T00:00:00.000001Z null null",
                        "null null 2 null",
                        "null null null text");
    }

    @Test
    void anAvroFileThatWasCutShortIsRefused() throws IOException {
        byte[] whole = java.nio.file.Files.readAllBytes(avro("0301", List.of("'string'"), "x".repeat(100)));
        write("in/events_20260301.avro", java.util.Arrays.copyOf(whole, whole.length - 30));
        assertThat(failure(ErrorCode.BAD_DATA, () -> run(EVENTS)))
                .hasMessageContaining("events_20260301.avro cannot be read as avro");
    }

    @Test
    void aTableThatHoldsAvrosTimesAsNumbersGoesOnThatWay() {
        avro("0301", List.of("'long'"), 1L);
        run(EVENTS);
        avro("0302", List.of(AVRO_TIME), HALF_PAST_NOON);
        run(EVENTS);
        assertThat(rows("a")).containsExactly("1", "45000000000");
        verify(EVENTS);
    }

    @Test
    void aLaterShardMayBringTheFirstZonelessTimestampOrVariant() {
        parquet("0301", "SELECT 1 AS a");
        run(EVENTS);
        parquet("0302", "SELECT 2 AS a, array(TIMESTAMP_NTZ'2026-03-02 10:00:00') AS t, parse_json('[1]') AS v");
        run(EVENTS);
        assertThat(rows("a, t[0]")).containsExactly("1 null", "2 2026-03-02T10:00");
        if (TestSpark.SPARK.version().startsWith("4.0.")) {
            // Its files do not mark a variant as one.
            assertThat(types()).contains("v struct<value:binary,metadata:binary>");
        } else {
            assertThat(rows("a, v")).containsExactly("1 null", "2 [1]");
        }
    }
}
