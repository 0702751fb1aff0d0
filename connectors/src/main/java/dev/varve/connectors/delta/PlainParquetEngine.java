package dev.varve.connectors.delta;

import io.delta.kernel.data.Row;
import io.delta.kernel.defaults.engine.DefaultEngine;
import io.delta.kernel.defaults.engine.DefaultParquetHandler;
import io.delta.kernel.defaults.engine.hadoopio.HadoopFileIO;
import io.delta.kernel.defaults.internal.data.DefaultRowBasedColumnarBatch;
import io.delta.kernel.engine.Engine;
import io.delta.kernel.engine.FileReadResult;
import io.delta.kernel.engine.ParquetHandler;
import io.delta.kernel.expressions.Predicate;
import io.delta.kernel.internal.data.GenericRow;
import io.delta.kernel.internal.util.VectorUtils;
import io.delta.kernel.types.ArrayType;
import io.delta.kernel.types.BooleanType;
import io.delta.kernel.types.DataType;
import io.delta.kernel.types.IntegerType;
import io.delta.kernel.types.LongType;
import io.delta.kernel.types.MapType;
import io.delta.kernel.types.StringType;
import io.delta.kernel.types.StructField;
import io.delta.kernel.types.StructType;
import io.delta.kernel.utils.CloseableIterator;
import io.delta.kernel.utils.FileStatus;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.GroupType;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.Type;
import org.jspecify.annotations.Nullable;

/**
 * Kernel's engine for Spark 4.0. Kernel's own reader of checkpoints needs a newer Parquet library than that Spark has, so this
 * one reads them with the library's plain records. It knows only the types that the actions of a log have.
 */
public final class PlainParquetEngine extends DefaultEngine {
    private final Configuration configuration;

    public PlainParquetEngine(Configuration configuration) {
        super(new HadoopFileIO(configuration));
        this.configuration = configuration;
    }

    /** This engine on Spark 4.0, and elsewhere Kernel's own. */
    static Engine whereNeeded(Configuration configuration) {
        return org.apache.spark.package$.MODULE$.SPARK_VERSION().startsWith("4.0.")
                ? new PlainParquetEngine(configuration)
                : DefaultEngine.create(configuration);
    }

    @Override
    public ParquetHandler getParquetHandler() {
        return new DefaultParquetHandler(new HadoopFileIO(configuration)) {
            /** The predicate is only a hint: Kernel tests the rows again. */
            @Override
            public CloseableIterator<FileReadResult> readParquetFiles(
                    CloseableIterator<FileStatus> files, StructType schema, Optional<Predicate> hint) {
                return files.map(file -> new FileReadResult(
                        new DefaultRowBasedColumnarBatch(schema, read(new Path(file.getPath()), schema)),
                        file.getPath()));
            }
        };
    }

    private List<Row> read(Path file, StructType schema) {
        try (ParquetFileReader reader = ParquetFileReader.open(HadoopInputFile.fromPath(file, configuration))) {
            MessageType stored = reader.getFileMetaData().getSchema();
            MessageType wanted = new MessageType(stored.getName(), pruned(stored, schema));
            if (wanted.getFieldCount() == 0) {
                return List.of();
            }
            reader.setRequestedSchema(wanted);
            List<Row> rows = new ArrayList<>();
            for (PageReadStore pages = reader.readNextRowGroup(); pages != null; pages = reader.readNextRowGroup()) {
                RecordReader<Group> records = new ColumnIOFactory()
                        .getColumnIO(wanted, stored)
                        .getRecordReader(pages, new GroupRecordConverter(wanted));
                for (long i = 0; i < pages.getRowCount(); i++) {
                    rows.add(row(records.read(), schema));
                }
            }
            return rows;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static List<Type> pruned(GroupType stored, StructType wanted) {
        List<Type> fields = new ArrayList<>();
        for (StructField field : wanted.fields()) {
            if (!stored.containsField(field.getName())) {
                continue;
            }
            Type type = stored.getType(field.getName());
            List<Type> inner =
                    field.getDataType() instanceof StructType struct ? pruned(type.asGroupType(), struct) : List.of();
            fields.add(inner.isEmpty() ? type : type.asGroupType().withNewFields(inner));
        }
        return fields;
    }

    private static Row row(Group group, StructType schema) {
        Map<Integer, @Nullable Object> values = new HashMap<>();
        for (int i = 0; i < schema.length(); i++) {
            StructField field = schema.at(i);
            if (group.getType().containsField(field.getName())) {
                values.put(i, value(group, group.getType().getFieldIndex(field.getName()), field.getDataType()));
            }
        }
        return new GenericRow(schema, values);
    }

    private static @Nullable Object value(Group group, int field, DataType type) {
        if (group.getFieldRepetitionCount(field) == 0) {
            return null;
        } else if (type instanceof StructType struct) {
            return row(group.getGroup(field, 0), struct);
        } else if (type instanceof ArrayType array) {
            return VectorUtils.buildArrayValue(elements(group.getGroup(field, 0), array), array.getElementType());
        } else if (type instanceof MapType map) {
            return VectorUtils.stringStringMapValue(entries(group.getGroup(field, 0), map));
        } else if (type instanceof StringType) {
            return group.getString(field, 0);
        } else if (type instanceof LongType) {
            return group.getLong(field, 0);
        } else if (type instanceof IntegerType) {
            return group.getInteger(field, 0);
        } else if (type instanceof BooleanType) {
            return group.getBoolean(field, 0);
        }
        throw new IllegalArgumentException("no action of a Delta log has a value of the type " + type);
    }

    /** Parquet's older layout has the texts of a list without a group around each. */
    private static List<@Nullable Object> elements(Group list, ArrayType type) {
        return IntStream.range(0, list.getFieldRepetitionCount(0))
                .<@Nullable Object>mapToObj(i -> list.getType().getType(0).isPrimitive()
                        ? list.getString(0, i)
                        : value(list.getGroup(0, i), 0, type.getElementType()))
                .toList();
    }

    private static Map<String, @Nullable String> entries(Group map, MapType type) {
        Map<String, @Nullable String> entries = new LinkedHashMap<>();
        for (int i = 0; i < map.getFieldRepetitionCount(0); i++) {
            Group entry = map.getGroup(0, i);
            entries.put(entry.getString(0, 0), (String) value(entry, 1, type.getValueType()));
        }
        return entries;
    }
}
