package dev.varve.connectors.delta;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Streams;
import io.delta.storage.HDFSLogStore;
import io.delta.storage.LogStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalLogStoreTest {
    private final Configuration hadoop = new Configuration();

    private List<String> listed(LogStore store, java.nio.file.Path first) throws IOException {
        return Streams.stream(store.listFrom(new Path(first.toUri()), hadoop))
                .map(entry -> entry.getPath() + " " + entry.getLen() + " " + entry.getModificationTime())
                .toList();
    }

    @Test
    void listsWhatDeltasOwnStoreDoes(@TempDir java.nio.file.Path temporary) throws IOException {
        java.nio.file.Path log = Files.createDirectory(temporary.resolve("my [log] 100%"));
        for (String name :
                List.of("2.json", "1.json", "2.crc", ".2.json.crc", "3.checkpoint.parquet", "_last_checkpoint")) {
            Files.writeString(log.resolve(name), name);
        }
        for (String first : List.of("0", "2.", "2.json", "9")) {
            assertThat(listed(new LocalLogStore(hadoop), log.resolve(first)))
                    .isNotEmpty()
                    .isEqualTo(listed(new HDFSLogStore(hadoop), log.resolve(first)));
        }
        assertThatThrownBy(() -> listed(new LocalLogStore(hadoop), temporary.resolve("none/0")))
                .isInstanceOf(FileNotFoundException.class);
    }
}
