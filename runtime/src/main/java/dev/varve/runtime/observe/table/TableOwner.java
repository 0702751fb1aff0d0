package dev.varve.runtime.observe.table;

import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CommitNotes;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Scratch;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.owner.Mark;
import dev.varve.planner.owner.Ownership;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.CommitNote;
import dev.varve.runtime.observe.store.IdentityFile;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.OwnerFile;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.report.History;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/**
 * Which warehouse a table belongs to. One that lies under its name in a warehouse is that warehouse's. Any other bears a mark,
 * which is no part of its log, so adopting a table commits nothing and needs no Spark.
 */
public record TableOwner(Catalog catalog, RunContext run, String name, Path location) {
    /** How a report begins to say that a trial has written a table to another place than its own. */
    public static final String STAND_IN = "a run with --defer writes it as ";

    /** Throws if the table is another warehouse's, and the user does not hand it over. It writes nothing. */
    public void check() {
        Ownership ownership = ownership();
        if (ownership == Ownership.REFUSE && !run.allowsLoss(jobsName()) && !run.allowsLoss(name)) {
            throw Ownership.refusal(table(), owner(), catalog.identity(), jobsName());
        }
        if (ownership != Ownership.OWN) {
            days().forEach(TableOwner::check);
        }
    }

    /** Checks, and then marks the table as this warehouse's. */
    public void claim() {
        if (ownership() == Ownership.OWN) {
            return;
        }
        boolean marked = file().read().isPresent();
        check();
        if (ownership() == Ownership.REFUSE) {
            catalog.takeOver();
        }
        // The days come first, since the mark of what they share vouches for them all.
        days().forEach(TableOwner::claim);
        file().write(catalog.identity(), jobsName(), marked);
        if (ownership() == Ownership.REFUSE) {
            throw Ownership.refusal(table(), owner(), catalog.identity(), jobsName());
        }
    }

    private Ownership ownership() {
        // A diff has checked the table itself before it made this copy.
        if (run.isDiff() && Scratch.holds(location)) {
            return Ownership.OWN;
        }
        Optional<OwnerFile.Content> found = file().read();
        if (catalog.warehouse().holds(location)
                && found.map(file()::isDisplaced).orElse(true)) {
            return Ownership.OWN;
        }
        if (found.isPresent()) {
            return file().ownership(found.get(), catalog.identity());
        }
        Optional<TableVersion> table = catalog.pin(location);
        if (table.flatMap(Checkpoints::of).isPresent()) {
            return Ownership.of(Optional.empty(), catalog.identity(), isRecorded(table.orElseThrow()));
        }
        if (StoredView.in(storage(), location).isPresent()) {
            return Ownership.REFUSE;
        }
        // The upkeep of a table that Varve did not make does not make it a warehouse's.
        return table.isPresent() && !run.allowsLoss(jobsName()) ? Ownership.OWN : Ownership.ADOPT;
    }

    /**
     * Whether the warehouse's history has a run that wrote the table. Old records may be deleted, so if none goes back as far as
     * the table's last commit, one that found it up to date does as well.
     */
    private boolean isRecorded(TableVersion table) {
        History history = new History(storage(), catalog.warehouse().root());
        List<String> recorded = storage().list(history.folder()).stream()
                .map(file -> file.getPath().getName().replace(".json", ""))
                .toList();
        if (writers(table).anyMatch(recorded::contains)) {
            return true;
        }
        Optional<String> last = writers(table).findFirst();
        return recorded.stream().allMatch(id -> id.compareTo(last.orElse("")) > 0)
                && history.runs().anyMatch(this::foundItUpToDate);
    }

    private Stream<String> writers(TableVersion table) {
        return CommitNotes.of(storage(), table)
                .flatMap(note -> Json.read(note, CommitNote.class).map(CommitNote::varveRun).stream());
    }

    private boolean foundItUpToDate(RunReport past) {
        return past.tables().stream()
                .filter(table -> table.table().equals(jobsName()))
                .filter(table -> table.details().stream().noneMatch(detail -> detail.startsWith(STAND_IN)))
                .anyMatch(table -> table.action() == Action.UNCHANGED
                        || (table.action() == Action.REFRESHED && ShardPattern.isDated(jobsName())));
    }

    /** The table's mark, or else that of a warehouse that has it under a name. */
    private Optional<Mark> owner() {
        return file().read().map(OwnerFile.Content::owner).or(() -> Optional.of(
                        storage().real(location))
                .map(Path::getParent)
                .map(Path::getParent)
                .flatMap(root -> new IdentityFile(storage(), root).stored())
                .map(other -> other.mark()));
    }

    /** The tables of a dated name. */
    private Stream<TableOwner> days() {
        if (!ShardPattern.isDated(name)) {
            return Stream.empty();
        }
        return catalog.warehouse().shardsOf(name, catalog.base()).stream()
                .map(days -> ShardPattern.of(name).spell(Days.date(days.first()).atStartOfDay()))
                .map(day -> new TableOwner(catalog, run, day, catalog.locate(day)));
    }

    /** For one table of a dated name, that name. */
    private String jobsName() {
        return run.tables().stream()
                .filter(dated ->
                        ShardPattern.isDated(dated) && ShardPattern.of(dated).matches(name))
                .findFirst()
                .orElse(table());
    }

    private String table() {
        return TableName.of(name).table();
    }

    private OwnerFile file() {
        return new OwnerFile(storage(), new StateFolder(storage(), location).path("owner.json"));
    }

    private Storage storage() {
        return catalog.storage();
    }
}
