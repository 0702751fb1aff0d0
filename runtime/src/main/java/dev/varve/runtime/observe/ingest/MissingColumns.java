package dev.varve.runtime.observe.ingest;

import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TimeTravel;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.migration.ColumnPresence;
import dev.varve.planner.migration.ListedShard;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.table.Target;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Finds the columns that a recipe uses and some of its source's shards lacked: there, they are NULL for want of data. */
public final class MissingColumns {
    private MissingColumns() {}

    /** {@code used} are paths in lower case. Only the table's owner can read its ledger, and so is warned. */
    public static void warn(
            Storage storage, String name, TableVersion table, Set<String> used, Consumer<String> warnings) {
        presence(storage, table).ifPresent(shards -> {
            for (String path : used) {
                Days lacking = shards.lacking(path);
                if (!lacking.isEmpty()) {
                    warnings.accept(
                            "the shards of " + name + " had no " + path + " on " + lacking + ", so it is NULL there");
                }
            }
        });
    }

    /**
     * Refuses to refresh a result with the first shard of an input that has dropped such a column. Whoever writes or changes a step sees its
     * source as it is, and so is only warned.
     */
    public static void refuseDropped(
            Target target, StepFacts facts, InputFacts input, TableVersion table, Set<String> used) {
        if (facts.hasItsDefinition() && facts.continues(input) && !target.allowsLoss()) {
            refuseDropped(
                    target.storage(),
                    new TimeTravel(target.session().spark(), input.name(), table),
                    facts.pinned(input).orElseThrow().version(),
                    used,
                    target.name());
        }
    }

    private static void refuseDropped(Storage storage, TimeTravel source, long since, Set<String> used, String result) {

        Optional<ColumnPresence> now = presence(storage, source.latest());
        for (String path : used) {
            Map<String, ListedShard> dropping =
                    now.map(shards -> shards.dropping(path)).orElse(Map.of());
            if (dropping.isEmpty() || since >= source.latest().version() || since < source.oldest()) {
                continue;
            }
            presence(storage, source.at(since))
                    .map(before -> Sets.difference(
                            dropping.keySet(), before.dropping(path).keySet()))
                    .flatMap(origins -> origins.stream().findFirst())
                    .map(dropping::get)
                    .ifPresent(shard -> {
                        throw ErrorCode.SCHEMA_CONFLICT.failure(
                                shard.name() + " has no " + path + ", which earlier shards had and " + result + " uses",
                                "if it has a new name, give " + source.name()
                                        + " a rename; to take it as NULL from there on, give --allow-loss " + result
                                        + " once");
                    });
        }
    }

    /** The columns and fields of a migrated table that a query may name, as far as its words tell. */
    public static Set<String> namedIn(String query, Storage storage, TableVersion table) {
        Set<String> words = Set.copyOf(Splitter.onPattern("[^\\p{L}\\p{N}_]+").splitToList(SafeNames.fold(query)));
        return presence(storage, table).stream()
                .flatMap(shards -> shards.paths().stream())
                .filter(path -> words.containsAll(Splitter.on('.').splitToList(path)))
                .collect(Collectors.toSet());
    }

    private static Optional<ColumnPresence> presence(Storage storage, TableVersion table) {
        StateFolder folder = new StateFolder(storage, table.location());
        Optional<IngestState> state = folder.isAnothers() ? Optional.empty() : IngestState.ofMigrated(table, folder);
        return state.map(known -> new ColumnPresence(known.ledger(), new Naming(known.renames())));
    }
}
