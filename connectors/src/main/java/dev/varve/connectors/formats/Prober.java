package dev.varve.connectors.formats;

import dev.varve.api.Format;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.connectors.text.TextFile;
import dev.varve.connectors.text.TextOptions;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.format.converter.ParquetMetadataConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.avro.SchemaConverters;
import org.apache.spark.sql.execution.datasources.orc.OrcUtils;
import org.apache.spark.sql.execution.datasources.parquet.ParquetToSparkSchemaConverter;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.SerializableConfiguration;
import org.jspecify.annotations.Nullable;
import scala.jdk.javaapi.OptionConverters;

/**
 * Learns one file's format and schema, on an executor. A text file is read to its end, so its types come from every
 * value.
 *
 * @param stated the format that the user gave, if any
 * @param strict whether the first bad record is an error; otherwise they are dealt with when rows are read
 */
record Prober(SerializableConfiguration configuration, @Nullable Format stated, TextOptions options, boolean strict)
        implements Serializable {
    Part probe(StoredFile file) {
        if (file.size() == 0) {
            return new Part(file, Format.JSON, Type.Struct.EMPTY, new StructType(), List.of());
        }
        try {
            Format format = stated != null
                    ? stated
                    : FileNames.format(file.path().getName()).orElse(null);
            format = format != null ? format : sniff(file);
            return format == Format.CSV || format == Format.JSON ? text(file, format) : typed(file, format);
        } catch (IOException e) {
            throw TextFile.explain(file, options, e);
        }
    }

    /** BigQuery's part files have no extension. */
    private Format sniff(StoredFile file) throws IOException {
        try (InputStream bytes = TextFile.unpacked(configuration.value(), file, options)) {
            String start = new String(bytes.readNBytes(64), StandardCharsets.UTF_8);
            return start.startsWith("PAR1")
                    ? Format.PARQUET
                    : start.startsWith("Obj\1")
                            ? Format.AVRO
                            : start.matches("(?s)ORC.*[\\x00-\\x08].*")
                                    ? Format.ORC
                                    : start.matches("(?s)\uFEFF?\\s*\\{.*") ? Format.JSON : Format.CSV;
        }
    }

    private Part text(StoredFile file, Format format) throws IOException {
        try (TextFile text = TextFile.open(configuration.value(), file, format, options, bad -> {
            if (strict) {
                throw bad.toError();
            }
        })) {
            return new Part(file, format, text.profile(), new StructType(), text.remarks());
        }
    }

    private Part typed(StoredFile file, Format format) {
        try {
            StructType stored =
                    switch (format) {
                        case PARQUET -> parquet(file);
                        case AVRO -> avro(file);
                        case ORC ->
                            OptionConverters.toJava(OrcUtils.readSchema(file.path(), configuration.value(), false))
                                    .map(OrcUtils::toCatalystSchema)
                                    .orElseGet(StructType::new);
                        default -> throw new IOException("it has no _delta_log folder");
                    };
            return new Part(file, format, SparkTypes.fromSpark(stored), stored.asNullable(), List.of());
        } catch (Exception e) {
            throw new VarveException(
                    ErrorCode.BAD_DATA,
                    file + " cannot be read as " + Words.of(format) + ": "
                            + String.valueOf(e.getMessage()).lines().findFirst().orElse(""),
                    "export it again, or give its format");
        }
    }

    private StructType parquet(StoredFile file) throws IOException {
        var footerOnly = HadoopReadOptions.builder(configuration.value())
                .withMetadataFilter(ParquetMetadataConverter.SKIP_ROW_GROUPS)
                .build();
        try (ParquetFileReader reader =
                ParquetFileReader.open(HadoopInputFile.fromStatus(file.status(), configuration.value()), footerOnly)) {
            return new ParquetToSparkSchemaConverter(new SQLConf())
                    .convert(reader.getFileMetaData().getSchema());
        }
    }

    private StructType avro(StoredFile file) throws IOException {
        try (InputStream bytes =
                        file.path().getFileSystem(configuration.value()).open(file.path());
                DataFileStream<Object> avro = new DataFileStream<>(bytes, new GenericDatumReader<>())) {
            return (StructType) SchemaConverters.toSqlType(avro.getSchema()).dataType();
        }
    }
}
