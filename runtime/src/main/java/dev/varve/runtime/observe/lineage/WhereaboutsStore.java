package dev.varve.runtime.observe.lineage;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.export.Destination;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.SmallFiles;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.erasure.Holder;
import dev.varve.planner.erasure.Holder.Kind;
import dev.varve.planner.erasure.Holder.Obedience;
import dev.varve.planner.erasure.Whereabouts;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.table.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;

/**
 * A warehouse's {@link Whereabouts}, with a file for each holder, so that jobs which overlap lose nothing of each other's. What
 * lies in the warehouse is named from its root, and so moves with it. It needs no Spark.
 */
public final class WhereaboutsStore {
    private static final String FILES = "the files at ";
    private static final String WAREHOUSE = "WAREHOUSE/";

    private final Sources sources;
    private final Catalog catalog;
    private final Storage storage;
    private final Whereabouts whereabouts;
    private final Map<String, Holder> saved = new HashMap<>();

    /** It reads what is stored. */
    public WhereaboutsStore(Sources sources) {
        this.sources = sources;
        this.catalog = sources.catalog();
        this.storage = catalog.storage();
        this.whereabouts = new Whereabouts(storage.list(folder()).stream()
                .map(FileStatus::getPath)
                .filter(file -> file.getName().matches("\\w+\\.json"))
                .flatMap(file -> Json.read(storage.read(file), Holder.class).stream())
                .toList());
        for (Holder holder : whereabouts.all()) {
            holder.erases()
                    .filter(rules -> !isReadAsErased(holder.name(), rules))
                    .ifPresent(rules -> whereabouts.erases(
                            holder.name(), Optional.of(new Obedience("", rules.version(), rules.rules()))));
        }
        whereabouts.all().forEach(holder -> saved.put(holder.name(), holder));
    }

    /** Whether the version of a table that this run reads is free of the requests that it last obeyed. */
    private boolean isReadAsErased(String table, Obedience rules) {
        try {
            return catalog.pinned(table)
                    .map(read -> read.version() >= rules.version() && Checkpoints.isUntouched(read))
                    .orElse(true);
        } catch (VarveException unreadable) {
            return false;
        }
    }

    /** Before {@code copy} writes a table. */
    public static void copying(Sources sources, String from, Target target) {
        WhereaboutsStore lineage = new WhereaboutsStore(sources);
        lineage.note(lineage.nameOf(target), Kind.TABLE, from, target.table().isEmpty());
    }

    /** Before a single extract is written. */
    public static void extracting(Sources sources, String from, Destination destination) {
        WhereaboutsStore lineage = new WhereaboutsStore(sources);
        lineage.note(
                destination.toString(),
                Kind.EXTRACT,
                from,
                destination.existing(lineage.storage).isEmpty());
    }

    private void note(String name, Kind kind, String from, boolean isEmpty) {
        Set<String> reads = holdersOf(List.of(from));
        if (isEmpty) {
            whereabouts.making(name, kind, reads, Map.of());
        } else {
            whereabouts.writing(name, kind, reads, Map.of());
        }
        save();
    }

    public Whereabouts whereabouts() {
        return whereabouts;
    }

    /** Writes what has changed, unless the run is dry. */
    public void save() {
        if (sources.run().isDryRun()) {
            return;
        }
        for (Holder holder : whereabouts.all()) {
            if (!holder.equals(saved.put(holder.name(), holder))) {
                SmallFiles.replace(storage, fileOf(holder.name()), Json.bytes(holder));
            }
        }
        // What was renamed goes once its new name is stored.
        saved.keySet().stream()
                .filter(name -> whereabouts.find(name).isEmpty())
                .forEach(name -> storage.delete(fileOf(name)));
    }

    private Path fileOf(String holder) {
        return new Path(folder(), Fingerprint.of(Stream.of(holder)) + ".json");
    }

    private Path folder() {
        return new Path(catalog.warehouse().root(), StateFolder.NAME + "/places");
    }

    /** The one name of a table however a job spells it: its name in the warehouse, or else its path. */
    public String nameOf(Target target) {
        if (!target.isSharded()) {
            return nameOf(target.location());
        }
        return FileNames.isPath(target.name()) ? absolute(target.name()) : target.name();
    }

    private String nameOf(Path folder) {
        return catalog.nameOf(folder);
    }

    /** The holders that some sources mean, through any views. */
    public Set<String> holdersOf(List<String> names) {
        Set<String> found = new TreeSet<>();
        for (String name : sources.views().through(names)) {
            TableName parts = TableName.of(name);
            Optional<Path> folder =
                    Catalog.isSparkName(parts.table()) ? inSparksCatalog(parts.table()) : catalog.folder(parts.table());
            boolean isTable =
                    folder.isPresent() && (sources.isTable(parts.table()) || !FileNames.isPath(parts.table()));
            if (isTable) {
                found.add(parts.time().isPresent() ? pastOf(nameOf(folder.get())) : nameOf(folder.get()));
            }
            // One table of a dated name has no record of its own, and is found by its path.
            boolean known = isTable
                    && (sources.run().tables().contains(parts.table())
                            || whereabouts.find(nameOf(folder.get())).isPresent());
            if (!known && !Catalog.isSparkName(parts.table())) {
                found.add(patternOf(parts.table()));
            }
        }
        return found;
    }

    private Optional<Path> inSparksCatalog(String table) {
        try {
            return Optional.of(catalog.locate(table));
        } catch (VarveException noDeltaTable) {
            return Optional.empty();
        }
    }

    private String pastOf(String table) {
        String name = Whereabouts.pastOf(table);
        whereabouts.writing(name, Kind.PAST, Set.of(table), Map.of());
        return name;
    }

    /** The holder for a path, or a name in the warehouse, that may have fields and stars. */
    public String patternOf(String text) {
        String path = absolute(
                FileNames.isPath(text) || !text.contains(".")
                        ? text
                        : catalog.warehouse().pathOf(text));
        String root = Storage.display(catalog.warehouse().root()) + "/";
        String name = FILES + (path.startsWith(root) ? WAREHOUSE + path.substring(root.length()) : path);
        whereabouts.pattern(name);
        return name;
    }

    /** The absolute path, with its fields and stars, that a holder of files stands for. */
    public Optional<String> pathOf(Holder pattern) {
        if (!pattern.name().startsWith(FILES)) {
            return Optional.empty();
        }
        String path = pattern.name().substring(FILES.length());
        return Optional.of(
                path.startsWith(WAREHOUSE)
                        ? Storage.display(catalog.warehouse().root()) + "/" + path.substring(WAREHOUSE.length())
                        : path);
    }

    /** A path from the job's folder, with its fields and stars as they are. */
    public String absolute(String text) {
        String folder = ShardPattern.of(text).folder();
        String start = Storage.display(storage.resolve(catalog.base(), folder.isEmpty() ? "." : folder));
        return (start.replaceFirst("/$", "") + "/" + text.substring(folder.length())).replaceFirst("/+$", "");
    }
}
