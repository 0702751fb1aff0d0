package dev.varve.runtime.execute.purge;

import static dev.varve.api.spi.Refusals.invalid;

import com.google.common.base.Suppliers;
import dev.varve.api.Step;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Words;
import dev.varve.connectors.export.Exporter;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.runtime.execute.Executor;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.lineage.WhereaboutsStore;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.observe.upkeep.OlderCopies;
import dev.varve.runtime.report.History;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.cache.QueryCache;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Deletes the older copies of all that an erasure or a protection reaches in a job whose tables are up to date.
 *
 * <p>Each table gets a last commit, and those built on it catch up with that, before any log is cut. So none loses track of
 * its source, and the next run has nothing to do.
 */
public final class Purge {
    private final Targets targets;
    private final Sources sources;
    private final Storage storage;
    private final RunContext run;
    private final List<JobTable> jobTables;
    private final ExpiredRemains traces;
    private final Map<JobTable, List<OlderCopies>> listed = new HashMap<>();

    /** It is made once the tables are up to date. */
    private @Nullable PurgeSurvey reckoning;

    /** {@code jobTables} are in dependency order. Throws if none has anything to do with a purge. */
    public Purge(Targets targets, Sources sources, List<JobTable> jobTables) {
        this.targets = targets;
        this.sources = sources;
        this.storage = targets.catalog().storage();
        this.run = targets.run();
        this.jobTables = jobTables;
        this.traces = new ExpiredRemains(targets, sources);
        if (run.options().states(Keys.BACKFILL)) {
            throw invalid("a purge cannot be a backfill", "leave out the days");
        }
        WhereaboutsStore known = new WhereaboutsStore(sources);
        if (jobTables.stream()
                .noneMatch(jobTable -> isDeclared(jobTable)
                        || !known.whereabouts()
                                .rootsOf(known.nameOf(jobTable.target()))
                                .isEmpty())) {
            throw invalid(
                    "nothing in the job is erased or protected",
                    "add erase or protect; or, to delete a table's history anyway, name it with --select");
        }
    }

    /** Whether the table loses its history. */
    private boolean reaches(JobTable jobTable) {
        return isDeclared(jobTable) || (reckoning != null && reckoning.isReached(jobTable));
    }

    /** Whether the job or the run itself says that. */
    private boolean isDeclared(JobTable jobTable) {
        return run.options().states(Keys.SELECT)
                || descendsFrom(
                        jobTable,
                        own -> own.definition().settings().states(Keys.ERASE)
                                || own.definition().settings().states(Keys.PROTECT));
    }

    /** Whether a table, or one that it is built on, is of some kind or was purged by another job. */
    private boolean descendsFrom(JobTable jobTable, Predicate<JobTable> kind) {
        return kind.test(jobTable)
                || jobTable.inputs().stream().anyMatch(name -> {
                    List<JobTable> writers = jobTables.stream()
                            .filter(other -> other.target().isReadBy(name))
                            .toList();
                    return writers.isEmpty()
                            ? wasPurged(name) || isErasedByTheJob(name)
                            : writers.stream().anyMatch(writer -> descendsFrom(writer, kind));
                });
    }

    /** It may not be among the selected tables. */
    private boolean isErasedByTheJob(String name) {
        return run.job().get(Keys.TABLES).stream()
                .anyMatch(table -> run.fill(table.name()).equals(name)
                        && table.value().settings().states(Keys.ERASE));
    }

    private boolean wasPurged(String name) {
        return targets.catalog()
                .folder(name)
                .flatMap(folder -> storage.status(new StateFolder(storage, folder).path(OlderCopies.MARK)))
                .isPresent();
    }

    /** Finds out where rows have gone, once the tables are up to date. Throws if an unknown place is waived. */
    public void survey() {
        // In a dry run, the requests may be yet to be loaded.
        boolean known = !run.isDryRun()
                || jobTables.stream()
                        .allMatch(other -> other.target().isSharded()
                                || other.target().table().isPresent()
                                || other.definition().kind().equals(StoredView.KIND));
        if (known) {
            reckoning = new PurgeSurvey(targets, sources, jobTables);
        }
    }

    /** The first half, for each table in order: it catches up with its sources' last commits, and then gets its own. */
    public void prepare(JobTable jobTable, Outcome outcome) {
        if (!run.isDryRun()
                && descendsFrom(jobTable, other -> !listed.getOrDefault(other, List.of())
                        .isEmpty())) {
            Executor.perform(sources, jobTable, new Outcome(""));
        }
        if (!reaches(jobTable)) {
            outcome.detail("nothing erased or protected reaches it, so its history stays");
            return;
        }
        List<OlderCopies> due = new ArrayList<>();
        listed.put(jobTable, due);
        for (Target table : tablesOf(jobTable.target())) {
            table.reached("listing older copies");
            perform(table, () -> List.of(new TableAction.BeginPurge()), () -> Binding.NONE, outcome);
            Supplier<OlderCopies> copies = Suppliers.memoize(() -> new OlderCopies(table));
            perform(
                    table,
                    () -> copies.get().isDue() ? List.of(new TableAction.SealVersion()) : List.of(),
                    copies,
                    outcome);
            if (copies.get().isDue()) {
                due.add(copies.get());
            }
        }
    }

    /** One stage of a table's purge. Its facts are observed under the table's lock, and the verdict on its rows stands. */
    private void perform(
            Target table, Supplier<List<TableAction>> actions, Supplier<? extends Binding> binding, Outcome outcome) {
        record Stage(Target target, Supplier<BoundPlan> plan) implements Operation {
            @Override
            public BoundPlan bind(Upstream upstream, Outcome unused) {
                return plan.get();
            }
        }
        Executor.perform(
                sources,
                new Stage(
                        table,
                        () -> new BoundPlan(
                                TablePlan.of(outcome.action(), outcome.reason()).then(actions.get()), binding.get())),
                outcome);
    }

    private List<Target> tablesOf(Target target) {
        Catalog catalog = targets.catalog();
        return (target.isSharded()
                        ? catalog.warehouse().shardsOf(target.name(), catalog.base()).stream()
                                .map(days -> traces.dated(target, days))
                        : Stream.of(target))
                .filter(table -> table.checkpoint().isPresent())
                .toList();
    }

    /** The second half, once every table is prepared. Throws if something of the table cannot be reached. */
    public void finish(JobTable jobTable, Outcome outcome) {
        List<OlderCopies> due = listed.get(jobTable);
        if (due == null) {
            return;
        }
        Step<?> step = jobTable.definition();
        for (OlderCopies purge : due) {
            perform(purge.target(), () -> List.of(new TableAction.DeleteHistory()), () -> purge, outcome);

            outcome.amended("purged");
            outcome.detail((jobTable.target().isSharded() ? purge.target().name() + ": " : "")
                    + (run.isDryRun() ? "would delete " : "deleted ")
                    + purge.describe());
        }
        if (run.isDryRun() && outcome.action() != Action.UNCHANGED) {
            outcome.detail("the files that this run replaces would be deleted too");
        } else if (due.isEmpty() && jobTable.target().table().isPresent()) {
            outcome.detail("it has no older copy");
        }
        if (!run.isDryRun()) {
            traces.destinations(step).forEach(destination -> Exporter.discardStaged(storage, destination));
        }
        Set<String> folders = tablesOf(jobTable.target()).stream()
                .map(table -> table.location().toString())
                .collect(Collectors.toSet());
        int answers = new QueryCache(storage.configuration()).forget(folders::contains, !run.isDryRun());
        if (answers > 0) {
            outcome.detail((run.isDryRun() ? "would delete " : "deleted ") + Words.count(answers, "cached answer"));
        }
        if (reckoning != null) {
            account(jobTable, reckoning, outcome);
        }
    }

    private void account(JobTable jobTable, PurgeSurvey account, Outcome outcome) {
        account.unsearchedOf(jobTable).ifPresent(outcome::detail);
        List<String> shards = account.shardsOf(jobTable).stream()
                .map(shard -> shard.name() + " (" + Words.count(shard.value(), "row") + ")")
                .toList();
        if (!shards.isEmpty()) {
            outcome.warn("sources are never changed, and these still hold erased rows: " + String.join(", ", shards));
        }
        if (descendsFrom(jobTable, PurgeSurvey::hidesSomething) || account.isAskedOfAnother(jobTable)) {
            traces.refuseExpired(jobTable, jobTable.definition(), account);
        }
        account.purged(jobTable);
    }

    /** The last step, once every table is finished. Throws the error that names each place which may still hold someone. */
    public void close() {
        if (reckoning != null) {
            reckoning.close();
        }
    }

    /** Takes the messages, which may show values, out of the records of runs on these tables. */
    public void forgetMessages() {
        if (!run.isDryRun()) {
            List<JobTable> reached = jobTables.stream().filter(this::reaches).toList();
            new History(storage, targets.catalog().warehouse().root()).withholdMessages(name -> reached.stream()
                    .anyMatch(jobTable -> jobTable.target().name().equals(name)
                            || jobTable.target()
                                    .name()
                                    .equals(TableName.of(name).table())));
        }
    }
}
