package dev.varve.runtime.observe.store;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Commit;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.decision.ChangeLog;
import dev.varve.planner.decision.Replaced;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.spark.sql.SparkSession;

/** Reads a table's checkpoint, and what its log says has happened since. */
public final class Checkpoints {
    public static final String PROPERTY = "varve.checkpoint";

    private Checkpoints() {}

    /** That of a table that Varve made. One of a later format is refused, not misread. */
    public static Optional<Checkpoint> of(TableVersion table) {
        String text = table.properties().getOrDefault(PROPERTY, "");
        int format = Json.read(text, JsonNode.class)
                .map(json -> json.path("format").asInt())
                .orElse(0);
        if (format > Checkpoint.FORMAT) {
            throw ErrorCode.UNSUPPORTED_VERSION.failure(
                    Storage.display(table.location()) + " was written by a later Varve, in format " + format
                            + "; this one reads up to " + Checkpoint.FORMAT,
                    "upgrade Varve");
        }
        return format < 1 ? Optional.empty() : Json.read(text, Checkpoint.class);
    }

    /** Whether a table has exactly the files that Varve last committed it with. */
    public static boolean isUntouched(TableVersion table) {
        return of(table)
                .filter(made -> made.files().equals(DataFile.fingerprint(table.files())))
                .isPresent();
    }

    public static Pin pin(TableVersion table) {
        return new Pin(table.id(), table.version(), Layouts.of(table).expiredBefore(), table.commit(table.version()));
    }

    /** Nothing, if the log no longer has every commit since that version, or has another commit under its number. */
    public static Optional<ChangeLog> log(SparkSession spark, TableVersion table, Pin since, Predicate<String> reads) {
        if (since.version() > table.version()
                || (since.commit().isPresent() && !since.commit().equals(table.commit(since.version())))) {
            return Optional.empty();
        }
        return Changes.since(spark, table, since.version()).map(logged -> {
            List<Commit> commits = logged.stream()
                    .flatMap(commit -> CommitNote.noted(commit, reads).stream())
                    .toList();
            List<Optional<Replaced>> replaced = commits.stream()
                    .filter(Commit::changesRows)
                    .map(commit -> CommitNote.of(commit).flatMap(CommitNote::replacedDays))
                    .toList();
            Set<String> expired = commits.stream()
                    .filter(commit ->
                            CommitNote.of(commit).filter(CommitNote::expiry).isPresent())
                    .flatMap(commit -> commit.removed().keySet().stream())
                    .collect(Collectors.toSet());
            return new ChangeLog(commits, Replaced.ofAll(replaced), expired, table.isRemappedSince(since.version()));
        });
    }
}
