package dev.varve.runtime.observe.undo;

import com.google.common.base.Suppliers;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.Shard;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.erasure.Holder;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.observe.ingest.ErasureRules;
import dev.varve.runtime.observe.ingest.IngestState;
import dev.varve.runtime.observe.lineage.WhereaboutsStore;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** A warehouse's tables and views, and those that it has written at paths, for work that has no job to name them. */
final class KnownTables {
    final Sources sources;
    final Targets targets;
    final WhereaboutsStore places;
    private final List<Target> all;
    private final Supplier<List<Target>> roots = Suppliers.memoize(this::findRoots);

    KnownTables(Targets targets, Sources sources) {
        this.sources = sources;
        this.targets = targets;
        this.places = new WhereaboutsStore(sources);
        Catalog catalog = targets.catalog();
        Stream<String> atPaths = places.whereabouts().all().stream()
                .filter(holder -> holder.kind() == Holder.Kind.TABLE && FileNames.isPath(holder.name()))
                .flatMap(holder -> tablesOf(holder.name()));
        this.all = Stream.concat(catalog.warehouse().tablesAndViews().stream(), atPaths)
                .distinct()
                .map(targets::named)
                .toList();
    }

    private Stream<String> tablesOf(String name) {
        Catalog catalog = targets.catalog();
        if (!ShardPattern.isDated(name)) {
            return Stream.of(name);
        }
        return catalog.warehouse().shardsOf(name, catalog.base()).stream()
                .map(days -> ShardPattern.of(name).spell(Days.date(days.first()).atStartOfDay()));
    }

    List<Target> all() {
        return all;
    }

    /** Nothing, also for one that cannot be read. That is most likely someone else's, and must not stop this work. */
    static Optional<TableVersion> latest(Target table) {
        try {
            return table.table();
        } catch (RuntimeException unreadable) {
            return Optional.empty();
        }
    }

    /** A view's pin is its table's, and then a slash. */
    Optional<Target> pinnedBy(Pin pin) {
        String id = pin.id().replaceFirst("/.*", "");
        return all.stream()
                .filter(table -> latest(table).map(TableVersion::id).equals(Optional.of(id)))
                .findFirst();
    }

    /** The tables that a version was computed from, as far as it has pinned them. */
    static List<Pin> pinsOf(Target table) {
        return table.checkpoint().flatMap(Checkpoint::result).stream()
                .flatMap(result -> Stream.concat(result.source().stream(), result.others().values().stream()))
                .toList();
    }

    /** Whether a table has rules of erasure. Its own state tells, since a killed run notes that nowhere else. */
    boolean erases(Target table) {
        if (table.state().isAnothers()) {
            return places.whereabouts()
                    .find(table.name())
                    .flatMap(Holder::erases)
                    .isPresent();
        }
        return IngestState.of(table).flatMap(IngestState::rules).isPresent();
    }

    /** The tables that erase, or that protect what they once had in the clear. */
    List<Target> roots() {
        return roots.get();
    }

    private List<Target> findRoots() {
        return all.stream()
                .filter(table -> latest(table)
                        .filter(version -> ProtectedColumns.of(version).wasClear() || erases(table))
                        .isPresent())
                .toList();
    }

    /** Whether rows of one table are known to have reached another. */
    boolean reaches(Target origin, Target table) {
        return places.whereabouts().reachOf(origin.name()).stream()
                .anyMatch(name -> name.equals(table.name())
                        || (ShardPattern.isDated(name) && ShardPattern.of(name).matches(table.name())));
    }

    /** The folders of the tables and views whose rows some table is erased by. */
    Set<Path> requests() {
        List<String> names = roots().stream()
                .filter(root -> !root.state().isAnothers())
                .flatMap(root -> IngestState.of(root).flatMap(IngestState::rules).stream())
                .flatMap(rules -> rules.rules().stream().map(ErasureRules.Rule::from))
                .toList();
        List<String> read = sources.views().through(names);
        return all.stream()
                .filter(table -> read.stream()
                        .anyMatch(name -> table.isReadBy(name)
                                || table.names().renamings().stream()
                                        .anyMatch(renaming -> renaming.from().equals(name))))
                .map(Target::location)
                .collect(Collectors.toSet());
    }

    /** All that the patterns which a table ever read now find. It opens no data file. */
    List<Shard> shardsOf(Target table, boolean dated) {
        Catalog catalog = targets.catalog();
        return places.whereabouts().find(table.name()).stream()
                .flatMap(holder -> holder.everRead().stream())
                .flatMap(read -> places.whereabouts().find(read).flatMap(places::pathOf).stream())
                .filter(pattern -> ShardPattern.isDated(pattern) == dated)
                .map(pattern -> new FileLister(catalog.storage(), catalog.base(), pattern))
                .flatMap(lister -> (dated ? lister.shards().shards() : lister.files(name -> false)).stream())
                .toList();
    }
}
