package dev.varve.benchmarks;

import static dev.varve.api.Varve.job;
import static dev.varve.api.Varve.load;

import com.google.appengine.repackaged.com.google.protobuf.ByteString;
import com.google.appengine.repackaged.com.google.protobuf.UnknownFieldSet;
import com.google.storage.onestore.v3.OnestoreEntity.EntityProto;
import com.google.storage.onestore.v3.OnestoreEntity.PropertyValue;
import dev.varve.api.Format;
import dev.varve.api.spi.Words;
import dev.varve.runtime.Engine;
import java.io.IOException;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.Locale;
import java.util.Random;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.RowFactory;
import org.iq80.leveldb.impl.FileChannelLogWriter;
import org.iq80.leveldb.util.Slices;

/** Exports of a gigabyte, each in one file, loaded with their proof. Each is timed once. */
record ExportSuite(Workload workload) {
    private static final int DOCUMENTS = Integer.getInteger("benchmark.documents", 1_000_000);
    private static final int BYTES_OF_TEXT = 480;

    void run() throws IOException {
        Measurement.header(
                "In a heap of " + Words.bytes(Runtime.getRuntime().maxMemory()), "Size", "Documents", "Time");
        time(firestore(), Format.FIRESTORE);
        time(realtime(), Format.REALTIME);
    }

    private void time(Path export, Format format) {
        Engine engine =
                Engine.on(workload.spark()).warehouse(workload.fresh("exports").toString());
        double seconds = Measurement.seconds(
                () -> engine.run(job().table("db.users", load(export.toString()).format(format))));
        Workload.requireEqual(
                Words.of(format),
                RowFactory.create((long) DOCUMENTS, DOCUMENTS * (DOCUMENTS - 1L) / 2),
                engine.query("SELECT count(DISTINCT _id), sum(visits) FROM db.users")
                        .first());
        Measurement.row(
                Words.of(format),
                Words.bytes(FileUtils.sizeOf(export.toFile())),
                DOCUMENTS,
                String.format(Locale.ROOT, "%.0f s", seconds));
        workload.fresh("export");
        workload.fresh("exports");
    }

    private static String text(Random random) {
        byte[] bytes = new byte[BYTES_OF_TEXT];
        random.nextBytes(bytes);
        return HexFormat.of().formatHex(bytes);
    }

    private Path realtime() throws IOException {
        Path file = workload.fresh("export");
        Random random = new Random(1);
        try (Writer out = Files.newBufferedWriter(file)) {
            for (int i = 0; i < DOCUMENTS; i++) {
                out.write((i == 0 ? "{\"users\":{" : ",") + "\"user" + i + "\":{\"visits\":" + i + ",\"score\":"
                        + i / 4.0 + ",\"note\":\"" + text(random) + "\"}");
            }
            out.write("}}");
        }
        return file;
    }

    private Path firestore() throws IOException {
        Path folder = Files.createDirectories(workload.fresh("export"));
        Random random = new Random(1);
        log(folder.resolve("output-0"), IntStream.range(0, DOCUMENTS).mapToObj(i -> {
            EntityProto user = new EntityProto();
            user.getMutableKey()
                    .setApp("app")
                    .getMutablePath()
                    .addElement()
                    .setType("users")
                    .setName("user" + i);
            user.getMutableEntityGroup();
            Function<String, PropertyValue> field = name ->
                    user.addRawProperty().setName(name).setMultiple(false).getMutableValue();
            field.apply("visits").setInt64Value(i);
            field.apply("score").setDoubleValue(i / 4.0);
            field.apply("note").setStringValue(text(random));
            return user.toByteArray();
        }));
        Files.write(
                folder.resolve("all.export_metadata"),
                field(2, field(2, ByteString.copyFromUtf8("output-0"))).toByteArray());
        ByteString section = field(2, ByteString.copyFromUtf8("all.export_metadata"))
                .concat(UnknownFieldSet.newBuilder()
                        .mergeVarintField(3, DOCUMENTS)
                        .build()
                        .toByteString());
        log(
                folder.resolve("all.overall_export_metadata"),
                Stream.of(new byte[] {0x33}, field(1, section).toByteArray()));
        return folder;
    }

    private static ByteString field(int number, ByteString value) {
        return UnknownFieldSet.newBuilder()
                .mergeLengthDelimitedField(number, value)
                .build()
                .toByteString();
    }

    private static void log(Path file, Stream<byte[]> records) throws IOException {
        FileChannelLogWriter log = new FileChannelLogWriter(file.toFile(), 0);
        for (Iterator<byte[]> record = records.iterator(); record.hasNext(); ) {
            log.addRecord(Slices.wrappedBuffer(record.next()), false);
        }
        log.close();
    }
}
