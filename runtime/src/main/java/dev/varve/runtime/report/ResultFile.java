package dev.varve.runtime.report;

import dev.varve.connectors.storage.Storage;
import java.nio.charset.StandardCharsets;
import org.apache.hadoop.conf.Configuration;

/** The file that {@code --result} names, from which a scheduler learns how a run ended. */
public final class ResultFile {
    private ResultFile() {}

    public static void write(Configuration hadoop, String uri, String json) {
        Storage storage = new Storage(hadoop);
        storage.write(storage.resolve(uri), (json + "\n").getBytes(StandardCharsets.UTF_8));
    }
}
