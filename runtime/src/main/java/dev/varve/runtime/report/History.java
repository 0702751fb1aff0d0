package dev.varve.runtime.report;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Lists;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.TableReport;
import dev.varve.connectors.storage.PrivateFiles;
import dev.varve.connectors.storage.Storage;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.StateFolder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/** The records of a warehouse's runs: a JSON file for each, written when it starts and again when it ends. Their messages show values, so each is its owner's alone. */
public record History(Storage storage, Path warehouse) {
    private static final DateTimeFormatter STAMP =
            DateTimeFormatter.ofPattern("uuuuMMdd'T'HHmmssSSS", Locale.ROOT).withZone(ZoneOffset.UTC);

    /** Ids sort by time. */
    public static String newId(Instant started) {
        return STAMP.format(started) + "-" + UUID.randomUUID().toString().substring(0, 6);
    }

    /** An id that sorts before those of all runs which began at this time or later. */
    public static String leastId(Instant started) {
        return STAMP.format(started);
    }

    public void record(RunRecord run) {
        new PrivateFiles(storage)
                .write(new Path(folder(), run.id() + ".json"), run.json().getBytes(StandardCharsets.UTF_8));
    }

    public void forget(String run) {
        storage.delete(new Path(folder(), run + ".json"));
    }

    /** Closes the records that others can read. */
    public void close() {
        new PrivateFiles(storage).closeAllIn(folder());
    }

    /** Newest first. Each is read only when the stream gets to it, and one that is half written or another account's is passed over. */
    public Stream<RunReport> runs() {
        return records().map(run -> run);
    }

    /** The same runs. */
    public Stream<RunRecord> records() {
        return Lists.reverse(storage.list(folder())).stream()
                .filter(file -> !new PrivateFiles(storage).isAnothers(file.getPath()))
                .flatMap(file -> read(file).stream());
    }

    /**
     * Keeps only the figures of the runs that worked on some tables, or failed before they had any. A record that is half
     * written is deleted.
     */
    public void withholdMessages(Predicate<String> ofTable) {
        for (FileStatus file : storage.list(folder())) {
            Optional<RunRecord> run = read(file);
            if (run.isEmpty()) {
                storage.delete(file.getPath());
            }
            run.filter(found -> found.tables().isEmpty()
                            || found.tables().stream().map(TableReport::table).anyMatch(ofTable))
                    .map(RunRecord::withoutMessages)
                    .filter(quiet -> !quiet.json().equals(run.get().json()))
                    .ifPresent(this::record);
        }
    }

    public Path folder() {
        return new Path(warehouse, StateFolder.NAME + "/runs");
    }

    private Optional<RunRecord> read(FileStatus file) {
        return Json.read(storage.read(file.getPath()), JsonNode.class)
                .filter(json -> json.has("started"))
                .map(RunRecord::of);
    }
}
