package dev.varve.runtime.observe.undo;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.api.report.VersionRange;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.job.Renaming;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.NameFiles;
import dev.varve.runtime.observe.store.Warehouse;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.History;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.RunRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Finds all that one run did, from the logs of the tables, so that a killed run is found as well as one that ended. */
public final class Rollback {
    /** Stands for the newest run, but for rollbacks and for runs that found everything up to date. */
    public static final String LAST = "last";

    private static final Set<String> KEEP_ROWS = Set.of("compact", "vacuum", "deliver", "countRequests", "clearFiles");

    private final Targets targets;
    private final Sources sources;
    private final RunRecord run;

    /** Throws if the history has no such run. */
    public Rollback(Targets targets, Sources sources, String id) {
        this.targets = targets;
        this.sources = sources;
        this.run = new History(
                        targets.catalog().storage(),
                        targets.catalog().warehouse().root())
                .records()
                .filter(past -> id.equals(LAST) ? mayBeLast(past) : past.id().equals(id))
                .findFirst()
                .orElseThrow(() -> ErrorCode.INVALID_JOB.failure(
                        id.equals(LAST) ? "no run has changed a table" : "there is no run " + Words.quote(id),
                        "give an id that varve history lists"));
        if (run.outline().undoes().isPresent()) {
            throw ErrorCode.CANNOT_ROLL_BACK.failure(
                    run.id() + " is a rollback", "run the job, which does its work again");
        }
    }

    /** A deploy that failed before it wrote anything is the last run, so that a good one before it is not undone by mistake. */
    private static boolean mayBeLast(RunRecord past) {
        return past.outline().undoes().isEmpty()
                && (past.status() != Status.SUCCEEDED
                        || past.tables().stream()
                                .anyMatch(table -> table.action() != Action.UNCHANGED || changed(table)));
    }

    private static boolean changed(TableReport table) {
        return table.actions().stream()
                .anyMatch(action ->
                        !KEEP_ROWS.contains(action.kind()) && !action.kind().equals(TableAction.ADVANCE));
    }

    public String run() {
        return run.id();
    }

    /** All the work, renames last. Throws, with nothing changed, if any of it cannot be done. */
    public List<Operation> operations() {
        KnownTables tables = new KnownTables(targets, sources);
        Exposure exposure = new Exposure(tables);
        Set<Path> requests = tables.requests();
        List<Operation> work = new ArrayList<>();
        Map<String, Operation> renames = new TreeMap<>();
        for (Target table : tables.all()) {
            Optional<Renaming> arriving = table.arrival().map(NameFiles.Arrival::renaming);
            if (arriving.flatMap(Renaming::undoes).equals(Optional.of(run.id()))) {
                renames.put(arriving.orElseThrow().from(), rename(arriving.orElseThrow()));
            } else if (!table.names().hasDeparted() && !table.isHalfDropped()) {
                RollbackOperation back =
                        new RollbackOperation(tables, exposure, run, table, requests.contains(table.location()));
                if (back.concernsTheRun() || arriving.map(Renaming::run).equals(Optional.of(run.id()))) {
                    table.refuseIfHalfRenamed();
                    work.add(back);
                }
                renameToUndo(table)
                        .ifPresent(renaming -> renames.putIfAbsent(
                                table.name(), rename(renaming.back(targets.run().id()))));
            }
        }
        work.addAll(renames.values());
        for (TableReport recorded : run.tables()) {
            // Delta's own restore bears no run's id, though an erasure after it does.
            if (recorded.actions().stream().anyMatch(action -> action.kind().equals("restore"))) {
                String before = recorded.versions()
                        .flatMap(VersionRange::before)
                        .map(String::valueOf)
                        .orElse("N");
                throw ErrorCode.CANNOT_ROLL_BACK.failure(
                        "the run restored " + recorded.table(),
                        "undo that with varve copy " + recorded.table() + "@v" + before + " " + recorded.table());
            }
            if (tables.all().stream()
                    .noneMatch(table -> means(recorded.table(), table) && isAccountedFor(table, work))) {
                leftOver(recorded).ifPresent(work::add);
            }
        }
        for (Operation operation : work) {
            operation.target().owner().check();
            operation.bind(Upstream.NONE, new Outcome(""));
        }
        if (work.isEmpty() && run.tables().stream().noneMatch(this::wasMadeAndIsGone)) {
            throw ErrorCode.CANNOT_ROLL_BACK.failure(
                    "the run " + run.id() + " committed nothing that could be put back",
                    "give the id of another run, from varve history");
        }
        return work;
    }

    private boolean isAccountedFor(Target table, List<Operation> work) {
        return work.stream().anyMatch(operation -> operation.target().location().equals(table.location()));
    }

    private Operation rename(Renaming renaming) {
        return new RenameOperation(renaming, targets.named(renaming.from()), targets.named(renaming.to()));
    }

    private Optional<Renaming> renameToUndo(Target table) {
        List<Renaming> all = table.names().renamings();
        if (all.stream().anyMatch(renaming -> renaming.undoes().equals(Optional.of(run.id())))) {
            return Optional.empty();
        }
        Optional<Renaming> own =
                all.stream().filter(renaming -> renaming.run().equals(run.id())).findFirst();
        if (own.isPresent() && !own.get().to().equals(table.name())) {
            throw RollbackPlanner.changedSince(
                    table.name(), all.get(all.size() - 1).run());
        }
        return own;
    }

    /** A record has a path as its job spelled it, from a folder that it does not name. */
    private static boolean means(String recorded, Target table) {
        Stream<String> names = Stream.concat(
                Stream.of(table.name()), table.names().renamings().stream().map(Renaming::from));
        String name = TableName.of(recorded).table();
        if (Warehouse.isName(name)) {
            return names.anyMatch(name::equals);
        }
        String last = Catalog.isSparkName(name) ? name.substring(name.lastIndexOf('.') + 1) : new Path(name).getName();
        return names.anyMatch(own -> own.endsWith("/" + last) || own.endsWith("." + last));
    }

    private boolean wasMadeAndIsGone(TableReport recorded) {
        return recorded.action() == Action.BUILT
                && recorded.versions().flatMap(VersionRange::before).isEmpty();
    }

    /** For a table of the run's record in which no trace of the run was found. It may be one that a killed rollback has half dropped. */
    private Optional<Operation> leftOver(TableReport recorded) {
        if (recorded.actions().stream().anyMatch(action -> action.kind().equals("drop"))) {
            throw RollbackPlanner.gone(recorded.table(), "the run dropped it with its files");
        }
        if (recorded.versions().isEmpty() || !changed(recorded)) {
            return Optional.empty();
        }
        boolean made = recorded.versions().get().before().isEmpty();
        if (made && !Warehouse.isName(recorded.table())) {
            return Optional.empty();
        }
        if (made) {
            Target table = targets.named(recorded.table());
            if (table.isHalfDropped() || !TableVersion.hasLog(table.storage(), table.location())) {
                boolean begun = table.isHalfDropped()
                        || table.storage().list(table.state().path(".")).stream()
                                .anyMatch(entry -> entry.getPath().getName().startsWith("dropped-"));
                return begun ? Optional.of(new Remains(table)) : Optional.empty();
            }
        }
        throw RollbackPlanner.gone(recorded.table(), "no log has the run's commits any more");
    }

    /** What is left of a table that the run made. */
    private record Remains(Target target) implements Operation {
        @Override
        public BoundPlan bind(Upstream upstream, Outcome outcome) {
            return new BoundPlan(RollbackPlanner.dropped());
        }
    }
}
