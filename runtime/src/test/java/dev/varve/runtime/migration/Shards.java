package dev.varve.runtime.migration;

import static dev.varve.api.Varve.migrate;
import static dev.varve.api.Varve.options;

import dev.varve.api.Ingest;
import dev.varve.api.Migration;
import dev.varve.api.RunOptions;
import dev.varve.api.report.TableReport;
import dev.varve.runtime.testing.EngineSandbox;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.SimpleGroup;
import org.apache.parquet.hadoop.ParquetWriter;
import org.apache.parquet.hadoop.example.ExampleParquetWriter;
import org.apache.parquet.io.LocalOutputFile;
import org.apache.parquet.schema.MessageType;
import org.apache.parquet.schema.MessageTypeParser;

/** A sandbox with shards of March 2026 in it, written by each format's own library where Spark would not write them. */
abstract class Shards extends EngineSandbox {
    static final String TABLE = "app.events";
    static final Migration EVENTS = migrate("in/events_{yyyyMMdd}");

    TableReport run(Ingest<?> step) {
        return run(step, options());
    }

    TableReport run(Ingest<?> step, RunOptions options) {
        return engine().run(job(TABLE, step), options).table(TABLE);
    }

    TableReport verify(Ingest<?> step) {
        return engine().verify(job(TABLE, step)).table(TABLE);
    }

    List<String> rows(String columns) {
        return query("SELECT " + columns + " FROM app.events ORDER BY shard_date, 1");
    }

    List<String> types() {
        return engine().table(TABLE).columns().stream()
                .map(column -> column.name() + " " + column.type())
                .toList();
    }

    Path csv(String day, String text) {
        return write("in/events_2026" + day + ".csv", text);
    }

    void parquet(String day, String query) {
        export("in/events_2026" + day, "parquet", query);
    }

    /** One row, with fields in the words of Parquet's own schemas. */
    Path parquet(String day, String fields, Consumer<Group> row) {
        return parquet(day, MessageTypeParser.parseMessageType("message m {" + fields + "}"), writer -> writer, row);
    }

    Path parquet(
            String day, MessageType schema, UnaryOperator<ExampleParquetWriter.Builder> options, Consumer<Group> row) {
        Path file = write("in/events_2026" + day + ".parquet", "");
        delete(file);
        try (ParquetWriter<Group> writer = options.apply(
                        ExampleParquetWriter.builder(new LocalOutputFile(file)).withType(schema))
                .build()) {
            Group values = new SimpleGroup(schema);
            row.accept(values);
            writer.write(values);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file;
    }

    /** One row of columns a, b, c and so on, each with its type in Avro's JSON. Single quotes stand for double ones. */
    Path avro(String day, List<String> types, Object... values) {
        Schema schema = new Schema.Parser()
                .parse(IntStream.range(0, types.size())
                        .mapToObj(i -> "{'name': '" + (char) ('a' + i) + "', 'type': " + types.get(i) + "}")
                        .collect(Collectors.joining(",", "{'type': 'record', 'name': 'r', 'fields': [", "]}"))
                        .replace('\'', '"'));
        GenericData.Record row = new GenericData.Record(schema);
        IntStream.range(0, values.length)
                .forEach(i -> row.put(
                        i,
                        values[i] instanceof byte[] bytes
                                ? new GenericData.Fixed(
                                        schema.getFields().get(i).schema(), bytes)
                                : values[i]));
        Path file = write("in/events_2026" + day + ".avro", "");
        try (DataFileWriter<Object> writer = new DataFileWriter<>(new GenericDatumWriter<>(schema))) {
            writer.create(schema, file.toFile()).append(row);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return file;
    }

    /** Whether some file of the table has the very bytes of this one. */
    boolean isCopied(Path shard) throws IOException {
        for (Path file : files(location(TABLE), "part-.*")) {
            if (Files.mismatch(file, shard) < 0) {
                return true;
            }
        }
        return false;
    }
}
