package dev.varve.jobs.privacy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.jobs.testing.Sandbox;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.apache.parquet.column.page.PageReadStore;
import org.apache.parquet.example.data.Group;
import org.apache.parquet.example.data.simple.convert.GroupRecordConverter;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.io.ColumnIOFactory;
import org.apache.parquet.io.LocalInputFile;
import org.apache.parquet.io.RecordReader;
import org.apache.parquet.schema.MessageType;

/** Looks for text in every name and byte below some folders, and in what Parquet and gzip files decode to. */
final class ByteSearch {
    private ByteSearch() {}

    /** The files that have any of the texts. */
    static List<Path> find(List<Path> folders, String... texts) {
        return folders.stream()
                .filter(Files::exists)
                .flatMap(folder -> Sandbox.files(folder, ".*").stream())
                .filter(file -> {
                    String all = file + (Files.isRegularFile(file) ? decoded(file) : "");
                    return Stream.of(texts).anyMatch(all::contains);
                })
                .toList();
    }

    private static String decoded(Path file) {
        try {
            byte[] bytes = Files.readAllBytes(file);
            String raw = new String(bytes, ISO_8859_1);
            if (raw.startsWith("\u001f\u008b")) {
                return new String(new GZIPInputStream(new ByteArrayInputStream(bytes)).readAllBytes(), ISO_8859_1);
            }
            return raw.startsWith("PAR1") ? raw + values(file) : raw;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Parquet's own example reader knows nothing of Spark, Delta or Varve. */
    private static String values(Path file) throws IOException {
        StringBuilder text = new StringBuilder();
        try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
            MessageType schema = reader.getFileMetaData().getSchema();
            for (PageReadStore pages = reader.readNextRowGroup(); pages != null; pages = reader.readNextRowGroup()) {
                RecordReader<Group> records = new ColumnIOFactory()
                        .getColumnIO(schema)
                        .getRecordReader(pages, new GroupRecordConverter(schema));
                for (long row = 0; row < pages.getRowCount(); row++) {
                    text.append(records.read());
                }
            }
        }
        return text.toString();
    }
}
