package dev.varve.runtime.observe.store;

import com.google.common.base.Suppliers;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Scratch;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.FormerNames;
import dev.varve.planner.job.Renaming;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.owner.Identity;
import dev.varve.planner.state.Pin;
import dev.varve.runtime.spark.RunSession;
import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.fs.Path;
import org.apache.spark.SparkContext;
import org.jspecify.annotations.Nullable;

/** Finds the table that a name means, and holds the one version of each that a run reads, whatever others commit meanwhile. */
public final class Catalog {
    private final Warehouse warehouse;
    private final RunContext run;
    private final RunSession session;
    private final Map<Path, Optional<TableVersion>> pins = new ConcurrentHashMap<>();
    private final Supplier<Set<Path>> outside = Suppliers.memoize(this::tablesOutside);

    private final Map<Path, Renaming> foreseen = new ConcurrentHashMap<>();
    private final Map<Path, Path> yetToMove = new ConcurrentHashMap<>();
    private @Nullable Identity identity;
    private Optional<Copies> copies = Optional.empty();
    private Optional<Warehouse> deferredTo = Optional.empty();

    private boolean renewed;
    private Optional<WatchState> watch = Optional.empty();
    private BiFunction<String, Path, Path> deferred = (name, own) -> own;
    private final Map<String, List<String>> doubtfulTextOfFiles = new ConcurrentHashMap<>();

    public Catalog(Warehouse warehouse, RunContext run, RunSession session) {
        this.warehouse = warehouse;
        this.run = run;
        this.session = session;
    }

    /** Which warehouse this is. Unless the run is dry, that is saved first, so only work that may write should ask. */
    public synchronized Identity identity() {
        if (identity == null) {
            IdentityFile file = new IdentityFile(storage(), warehouse.root());
            identity = run.isDryRun() || run.isDiff() ? file.current() : file.settle();
        }
        return identity;
    }

    /** Comes before the warehouse marks a thing that the user has handed over to it. Only the first call does anything. */
    public synchronized void takeOver() {
        if (!run.isDryRun() && !run.isDiff() && !renewed) {
            identity = identity().renewed();
            new IdentityFile(storage(), warehouse.root()).save(identity);
            renewed = true;
        }
    }

    /** Makes the run a round of a watch. */
    public void joinWatch(WatchState state) {
        watch = Optional.of(state);
    }

    public Optional<WatchState> watch() {
        return watch;
    }

    /** By the name of files that the run has read where they lie, the paths of their columns that are text only by a guess. */
    public Map<String, List<String>> doubtfulTextOfFiles() {
        return doubtfulTextOfFiles;
    }

    public Warehouse warehouse() {
        return warehouse;
    }

    public Storage storage() {
        return warehouse.storage();
    }

    public RunSession session() {
        return session;
    }

    /** A new folder that Spark's tasks can reach: a temporary one of this machine or, for a cluster, one in the warehouse. */
    public Scratch scratch() {
        SparkContext spark = session.spark().sparkContext();
        if (!spark.isLocal()) {
            return new Scratch(storage(), warehouse.scratch());
        }
        String folders = spark.conf().get("spark.local.dir", System.getProperty("java.io.tmpdir"));
        return new Scratch(
                storage(),
                new Path("file", null, new File(StringUtils.substringBefore(folders, ",")).getAbsolutePath()));
    }

    /** Where the job's relative paths start. */
    public Path base() {
        return storage().resolve(run.job().get(Keys.FOLDER));
    }

    /** Whether a name is one for Spark's own catalogs. */
    public static boolean isSparkName(String name) {
        return !FileNames.isPath(name) && name.matches("\\w+\\.\\w+\\.\\w+");
    }

    /** The folder of one table, by its name without decorators. Only a name for Spark's catalogs needs Spark. */
    public Path locate(String table) {
        Path folder = standIn(table).map(name -> warehouse.locate(name, base())).orElseGet(() -> home(table));
        return orCopy(table, yetToMove.getOrDefault(folder, folder));
    }

    /** From now on, finds under its new name a table that this run only plans to rename. */
    public void foresee(Renaming renaming, boolean inOldFolder) {
        Path folder = home(inOldFolder ? renaming.from() : renaming.to());
        yetToMove.put(home(renaming.to()), folder);
        foreseen.put(folder, renaming);
    }

    /** Those of the table in a folder, oldest first. */
    public List<Renaming> renamingsOf(Path table) {
        return Stream.concat(
                        new NameFiles(storage(), table).renamings().stream(),
                        Stream.ofNullable(foreseen.get(original(table))))
                .toList();
    }

    public FormerNames formerNames() {
        return new FormerNames(run, name -> source(name).map(this::renamingsOf).orElse(List.of()));
    }

    /** The one name of a folder however a job spells it: its name in the warehouse, or else its path. */
    public String nameOf(Path folder) {
        Path dataset = folder.getParent();
        String name = dataset == null ? "" : dataset.getName() + "." + folder.getName();
        return Warehouse.isName(name) && home(name).equals(folder) ? name : Storage.display(folder);
    }

    /** From now on, finds copies in a scratch folder in place of the tables in some folders, and of those of some dated names. */
    public void workOnCopies(Path scratch, Set<Path> folders, List<String> datedNames) {
        copies = Optional.of(new Copies(storage(), scratch, folders, datedNames, this::pin));
    }

    /** A table's own folder or, in a diff, that of its copy. */
    public Path orCopy(String table, Path own) {
        return copies.map(made -> made.locate(table, own)).orElse(own);
    }

    /** The tables of a dated name that have copies. */
    public List<String> copiedDays(String dated) {
        return copies.map(made -> made.daysOf(dated)).orElse(List.of());
    }

    private Path original(Path folder) {
        return copies.map(made -> made.original(folder)).orElse(folder);
    }

    /** A table as it was before any work on its copy. One that this warehouse lacks is that of the one which it defers to. */
    public Optional<TableVersion> standing(String table) {
        return pin(original(locate(table))).or(() -> inProduction(table)).or(() -> run.formerly(table)
                .flatMap(this::inProduction));
    }

    /** Before any copy is made, a catalog that finds in the warehouse which this defers to all that this one lacks, even what the run is to write. */
    public Catalog standing() {
        if (deferredTo.isEmpty()) {
            return this;
        }
        Catalog standing = new Catalog(warehouse, run, session);
        standing.foreseen.putAll(foreseen);
        standing.yetToMove.putAll(yetToMove);
        standing.defer(run.options().get(Keys.DEFER), Set.of());
        return standing;
    }

    private Optional<TableVersion> inProduction(String table) {
        return deferredTo.flatMap(other -> pin(isInWarehouse(table) ? other.locate(table, base()) : home(table)));
    }

    private Path home(String table) {
        return isSparkName(table) ? CatalogTables.locate(session.spark(), table) : warehouse.locate(table, base());
    }

    /** In a trial, the name in its own warehouse of one of the job's tables that lies outside it. */
    public Optional<String> standIn(String table) {
        if (!run.options().states(Keys.DEFER) || isInWarehouse(table)) {
            return Optional.empty();
        }
        return Optional.of(home(table)).filter(outside.get()::contains).map(Warehouse::standIn);
    }

    /** A file's name may have two parts too. */
    private static boolean isInWarehouse(String table) {
        return Warehouse.isName(table) && !FileNames.isPath(table);
    }

    private Set<Path> tablesOutside() {
        return run.tables().stream()
                .map(name -> TableName.of(name).table())
                .filter(table -> !isInWarehouse(table) && ShardPattern.of(table).isLiteral())
                .map(this::home)
                .filter(folder -> !Storage.within(folder, warehouse.root()))
                .collect(Collectors.toSet());
    }

    /** The folder that a name means, its decorators aside, if it could mean one Delta table that a job writes. */
    public Optional<Path> folder(String name) {
        String table = TableName.of(name).table();
        boolean inFolder = FileNames.isPath(table)
                || table.chars().filter(c -> c == '.').count() == 1
                || (isSparkName(table) && run.tables().contains(table));
        return ShardPattern.of(table).isLiteral() && inFolder ? Optional.of(locate(table)) : Optional.empty();
    }

    /** From now on, reads from another warehouse the tables that this one lacks, but for those in the {@code written} folders. */
    public void defer(String location, Set<Path> written) {
        Warehouse other = new Warehouse(storage(), storage().resolve(location));
        if (storage().status(other.root()).isEmpty()) {
            throw ErrorCode.UNKNOWN_SOURCE.failure(
                    "there is no warehouse " + Storage.display(other.root()) + " to defer to",
                    "give the folder that production's --warehouse names");
        }
        if (Stream.concat(Stream.of(warehouse.root()), written.stream())
                .anyMatch(folder -> Storage.within(folder, other.root()))) {
            throw ErrorCode.INVALID_JOB.failure(
                    "the run would write in " + Storage.display(other.root()) + ", which it defers to",
                    "give a --warehouse of your own, outside that one");
        }
        if (written.stream().anyMatch(folder -> !Storage.within(folder, warehouse.root()))) {
            throw ErrorCode.INVALID_JOB.failure(
                    "a run with --defer writes only in its own warehouse, and the job has a table for each day at a path",
                    "leave that one out with --select, or give it a name of two parts");
        }
        deferredTo = Optional.of(other);
        deferred = (name, own) -> {
            boolean deferrable = Warehouse.isName(name) || standIn(name).isPresent();
            if (!deferrable
                    || written.contains(original(own))
                    || pin(own).isPresent()
                    || StoredView.in(storage(), own).isPresent()) {
                return own;
            }
            Function<String, Path> there = table -> Warehouse.isName(table) ? other.locate(table, base()) : home(table);
            // Production may be yet to get the new name.
            return pin(there.apply(name)).isPresent()
                    ? there.apply(name)
                    : there.apply(run.formerly(name).orElse(name));
        };
    }

    /** The folder from which a name is read, if it could mean one Delta table. */
    public Optional<Path> source(String name) {
        return folder(name).map(own -> deferred.apply(TableName.of(name).table(), own));
    }

    /** The table that an undecorated name in the warehouse, or a path, means. */
    public Optional<TableVersion> pinned(String name) {
        return source(name).filter(unused -> !TableName.of(name).isDecorated()).flatMap(this::pin);
    }

    public Optional<TableVersion> pin(Path table) {
        return pins.computeIfAbsent(table, unused -> TableVersion.latest(storage(), table));
    }

    /** Whether the run has pinned an earlier version of the same table, whose log now has this one. */
    public boolean isBehind(Pin later) {
        return pins.values().stream()
                .flatMap(Optional::stream)
                .anyMatch(table -> table.id().equals(later.id())
                        && table.version() < later.version()
                        && table.commit(later.version()).isPresent());
    }

    /** Lets the next {@link #pin} see the latest version: this run holds the table, or has just written it. */
    public void unpin(Path table) {
        pins.remove(table);
    }

    public VarveException noSuchTable(String name) {
        // A local file system says of a file in a closed folder only that it is not there.
        Optional<Path> closed = Optional.of(name)
                .filter(Warehouse::isName)
                .map(table -> locate(table).getParent())
                .filter(dataset ->
                        storage().status(dataset).isPresent() && !storage().mayRead(dataset));
        if (closed.isPresent()) {
            return ErrorCode.BAD_SETUP.failure(
                    "this user may not read the dataset " + closed.get().getName(),
                    "ask its owner to be among its readers");
        }
        List<String> known = Stream.concat(run.tables().stream(), warehouse.tablesAndViews().stream())
                .distinct()
                .toList();
        return ErrorCode.UNKNOWN_SOURCE
                .failure(
                        "there is no table " + name
                                + (FileNames.isPath(name) ? "" : " in " + Storage.display(warehouse.root())),
                        known.contains(name)
                                ? "it is not built yet: run the job whole, or with --select " + name
                                : known.isEmpty()
                                        ? "run the job that builds it first, or give another --warehouse"
                                        : Words.suggest(name, known))
                .blaming(name);
    }
}
