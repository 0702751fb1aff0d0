package dev.varve.runtime.observe.table;

import dev.varve.api.Progress;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Assertion;
import dev.varve.api.spi.Commit;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.Changes;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.owner.Identity;
import dev.varve.planner.owner.Mark;
import dev.varve.planner.owner.Ownership;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.store.NameFiles;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.spark.RunSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The table that a step or an operation writes, at the version that the run has pinned. */
public final class Target {
    /** In a table's state folder, says that its log may be half deleted, so that a second drop does not try to read it. */
    public static final String DROPPING = "dropping";

    private final Catalog catalog;
    private final RunContext run;
    private final Progress progress;

    private final String name;
    private final TableName parts;
    private final Path location;
    private final Optional<TableVersion> past;
    private final List<String> warnings = new ArrayList<>();
    private boolean followsChangedColumns;

    Target(Targets of, String name, Path location) {
        this.catalog = of.catalog();
        this.run = of.run();
        this.progress = of.progress();
        this.name = name;
        this.parts = TableName.of(name);
        this.location = location;
        this.past = Optional.empty();
    }

    private Target(Target latest, TableVersion past) {
        this.catalog = latest.catalog;
        this.run = latest.run;
        this.progress = latest.progress;
        this.name = latest.name;
        this.parts = latest.parts;
        this.location = latest.location;
        this.past = Optional.of(past);
    }

    /** This table as it was at one of its versions. */
    public Target at(TableVersion version) {
        return new Target(this, version);
    }

    public String name() {
        return name;
    }

    public RunContext run() {
        return run;
    }

    public RunSession session() {
        return catalog.session();
    }

    public Catalog catalog() {
        return catalog;
    }

    public Storage storage() {
        return catalog.storage();
    }

    public Path location() {
        return location;
    }

    /** The id of the one partition that is meant, if the name has a decorator. */
    public Optional<String> partition() {
        return parts.partition();
    }

    /** Whether its name has date fields, and so stands for a table for each day. */
    public boolean isSharded() {
        return ShardPattern.isDated(name);
    }

    /** This target, if it is one whole table. */
    public Target whole() {
        if (isSharded() || partition().isPresent()) {
            throw ErrorCode.INVALID_JOB.failure(
                    name + " is not one whole table",
                    isSharded()
                            ? "leave out the date; only select writes a table for each day"
                            : "leave out the decorator; only load and drop take one");
        }
        return this;
    }

    /** Whether a source's name means this table, or takes it in. */
    public boolean isReadBy(String source) {
        String table = TableName.of(source).table();
        String sample = isSharded()
                ? ShardPattern.of(name).spell(run.started().atZone(run.zone()).toLocalDateTime())
                : parts.table();
        return table.equals(parts.table())
                || ShardPattern.of(table).matches(sample)
                || (isSharded() && ShardPattern.of(name).matches(table))
                || catalog.folder(source).equals(Optional.of(location));
    }

    public Optional<TableVersion> table() {
        return past.or(() -> catalog.pin(location));
    }

    public NameFiles names() {
        return new NameFiles(storage(), location);
    }

    /** The name by which its destinations know it. That is its first, so that a rename need change none of them. */
    public String publishedAs() {
        return catalog.renamingsOf(location).stream()
                .findFirst()
                .map(first -> first.spellings().get(0))
                .orElse(name);
    }

    /** The rename that is bringing a table to this folder, if one was killed. */
    public Optional<NameFiles.Arrival> arrival() {
        return names().arrival().filter(arrival -> arrival.renaming().to().equals(catalog.nameOf(location)));
    }

    /** What is written to either folder of a killed rename could be lost when that is finished. */
    public void refuseIfHalfRenamed() {
        if (names().hasDeparted() || arrival().isPresent()) {
            throw ErrorCode.INVALID_JOB.failure(
                    "a rename of " + name + " was begun, and is not finished",
                    "run the job that has the formerly again, or the rollback that began it");
        }
    }

    public Optional<Checkpoint> checkpoint() {
        return table().flatMap(Checkpoints::of);
    }

    public TableLayout layout() {
        return table().map(Layouts::of).orElse(TableLayout.NONE);
    }

    public List<DataFile> files() {
        return table().map(TableVersion::files).orElse(List.of());
    }

    /** The files of the partition that the name means, or else all. */
    public List<DataFile> addressedFiles() {
        return table().flatMap(table -> partition().map(id -> Layouts.partition(table, parts.table(), id)))
                .orElseGet(this::files);
    }

    public List<DataFile> files(Collection<String> ids) {
        return files().stream().filter(file -> ids.contains(file.id())).toList();
    }

    public List<DataFile> filesBut(Collection<DataFile> removed) {
        Set<DataFile> gone = new HashSet<>(removed);
        return files().stream().filter(file -> !gone.contains(file)).toList();
    }

    public Dataset<Row> read(List<DataFile> files) {
        return DeltaTables.read(session().spark(), table().orElseThrow(), files);
    }

    /** Some files' rows, without the column that the layout added. */
    public Dataset<Row> readOwn(List<DataFile> files) {
        return Rows.without(read(files), layout().addedColumn().stream().toList());
    }

    public Checks checks(List<Assertion> assertions, Place place) {
        return new Checks(run, catalog, assertions, place, Optional.of(name), warnings::add);
    }

    /** Says that an input has changed in only some columns, so that the same may be true of this table. */
    public void noteChangedColumns() {
        followsChangedColumns = true;
    }

    public boolean followsChangedColumns() {
        return followsChangedColumns;
    }

    /** What its checks have warned of. */
    public List<String> warnings() {
        return List.copyOf(warnings);
    }

    public StateFolder state() {
        return new StateFolder(catalog.storage(), location);
    }

    public void reached(String stage) {
        progress.reached(name, stage);
    }

    public boolean allowsLoss() {
        return run.allowsLoss(name) || run.allowsLoss(parts.table());
    }

    public TableOwner owner() {
        return new TableOwner(catalog, run, name, location);
    }

    /** The warehouse that writes it. */
    public Identity warehouse() {
        return catalog.identity();
    }

    /**
     * Whose a thing is that Varve made of this table. Throws if it is another's, unless the user hands it over: then the
     * answer is still {@code REFUSE}, and nothing that is remembered of the thing may be trusted.
     *
     * @param recorded whether the warehouse holds a record of having delivered it
     */
    public Ownership claim(String thing, Optional<Mark> found, boolean recorded) {
        Ownership ownership = Ownership.of(found, warehouse(), recorded);
        if (ownership != Ownership.REFUSE) {
            return ownership;
        }
        if (!allowsLoss()) {
            throw Ownership.refusal(thing, found, warehouse(), parts.table());
        }
        catalog.takeOver();
        return ownership;
    }

    /** Whether a drop of the table was begun, and killed. */
    public boolean isHalfDropped() {
        return catalog.storage().status(state().path(DROPPING)).isPresent();
    }

    /** The checkpoint, for work that needs the table to have been made. */
    public Checkpoint made() {
        return checkpoint()
                .orElseThrow(() ->
                        ErrorCode.UNKNOWN_SOURCE.failure("Varve has not made " + name + " yet", "run the job first"));
    }

    public TableFacts facts() {
        return new TableFacts(name, table().isPresent(), checkpoint(), isUntouched(), layout(), allowsLoss());
    }

    /** Whether it has exactly the files that its checkpoint was committed with. */
    private boolean isUntouched() {
        return checkpoint()
                .filter(made -> made.version() == table().orElseThrow().version()
                        || made.files().equals(DataFile.fingerprint(files())))
                .isPresent();
    }

    /** Refuses to let a kind of step overwrite rows that cannot be recomputed, unless the user has allowed it. */
    public void guard(String kind) {
        facts().guard(kind);
        refuseStrayFiles();
    }

    public void refuseStrayFiles() {
        BooleanSupplier unclaimed =
                () -> catalog.storage().status(state().path(".")).isEmpty();
        // The files may be those of another run that has claimed the folder meanwhile.
        if (unclaimed.getAsBoolean()
                && table().isEmpty()
                && catalog.storage().hasFiles(location)
                && unclaimed.getAsBoolean()) {
            throw ErrorCode.WOULD_LOSE_DATA.failure(
                    Storage.display(location) + " has files, and is no Delta table",
                    "choose another name, or move them away");
        }
    }

    /** Stops a run that would take the table back: another has computed it from later versions than this one reads. */
    public void refuseIfOvertaken() {
        if (checkpoint().flatMap(Checkpoint::result).stream()
                .flatMap(result -> Stream.concat(result.source().stream(), result.others().values().stream()))
                .anyMatch(catalog::isBehind)) {
            throw ErrorCode.TABLE_BUSY.failure(
                    "another run has computed " + name + " from newer data meanwhile", "run again");
        }
    }

    public void refuseOverlap(FileLister source, String text) {
        if (source.overlaps(location)) {
            throw ErrorCode.INVALID_JOB.failure(
                    name + " overlaps its source, " + text, "keep the table and its source in separate folders");
        }
    }

    /** What someone else did to the rows since the checkpoint, if anything. Compaction is nothing. */
    public Optional<String> foreignWrites() {
        return checkpoint()
                .filter(made -> !isUntouched())
                .map(made -> Changes.since(session().spark(), table().orElseThrow(), made.version())
                        .map(commits -> commits.stream()
                                .filter(Commit::changesRows)
                                .map(Commit::operation)
                                .distinct()
                                .collect(Collectors.joining(", ")))
                        .orElse("the log no longer says how"))
                .filter(operations -> !operations.isEmpty())
                .map(operations -> "someone else wrote to " + name + " (" + operations + ")");
    }
}
