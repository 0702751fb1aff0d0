package dev.varve.runtime.export;

import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.delta.DataFile;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** A job's extract. One that failed, or whose files are gone, is made again by the next run. */
record FileSink(Extraction extraction, Target target) implements Sink {
    @Override
    public String intent() {
        return "extracts to " + extraction.destination();
    }

    @Override
    public String cursorName() {
        return "extract-" + Fingerprint.of(Stream.of(extraction.destination()));
    }

    @Override
    public boolean isDue(SinkCursor cursor) {
        return !cursor.stamp().equals(Optional.of(stamp(cursor)));
    }

    @Override
    public List<String> check(Source table, SinkCursor cursor) {
        extraction.check(table, cursor.stamp().isPresent());
        return List.of();
    }

    @Override
    public void deliver(Source table, SinkCursor cursor, Outcome outcome) {
        // From here on, files of these names are this export's own.
        cursor.write("");
        extraction.write(table, outcome);
        cursor.write(stamp(cursor));
    }

    private String stamp(SinkCursor cursor) {
        return target.run()
                .variables()
                .fingerprint(
                        extraction.extract(),
                        target.run().zone(),
                        DataFile.fingerprint(target.files()),
                        extraction.destination().existing(cursor.storage()).stream()
                                .map(Path::toString)
                                .toList());
    }
}
