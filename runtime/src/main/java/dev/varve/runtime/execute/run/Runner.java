package dev.varve.runtime.execute.run;

import dev.varve.api.Ingest;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Scratch;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.plan.Effort;
import dev.varve.planner.plan.TableAction;
import dev.varve.runtime.execute.Executor;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.execute.Preview;
import dev.varve.runtime.execute.diff.JobDiff;
import dev.varve.runtime.execute.diff.SourceDiff;
import dev.varve.runtime.execute.purge.JobLineage;
import dev.varve.runtime.execute.purge.Purge;
import dev.varve.runtime.execute.sharing.Datasets;
import dev.varve.runtime.execute.sharing.Registrar;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.privacy.CiphertextGuard;
import dev.varve.runtime.observe.privacy.TextOrderGuard;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Footprint;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.WatchState;
import dev.varve.runtime.observe.table.OneWriter;
import dev.varve.runtime.observe.table.ProgressRelay;
import dev.varve.runtime.observe.table.TableOwner;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.observe.undo.RenameOperation;
import dev.varve.runtime.observe.undo.Rollback;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.Outline;
import dev.varve.runtime.report.RunRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Takes a job's tables through a run, a plan or a verification. A table that fails skips those that read it. */
public final class Runner {
    private static final Set<Action> UNDONE = Set.of(Action.FAILED, Action.SKIPPED);

    private final Sources sources;
    private final Registrar registrar;
    private final Authors authors;
    private final CiphertextGuard ciphertext;
    private final Consumer<JobTable> textOrder;
    private final Settings options;
    private final RunRecorder recorder;
    private final ProgressRelay relay;
    private final Set<JobTable> tables = new LinkedHashSet<>();
    private Function<String, List<JobTable>> writers = name -> List.of();
    private final Map<String, TableAction.Rename> renamed = new HashMap<>();
    private final JobFiles files;
    private final Map<JobTable, ExpectedSchema> expected = new HashMap<>();
    private final Map<JobTable, ExpectedChange> changes = new HashMap<>();

    private Runner(Targets targets, Sources sources, RunRecord.Command command, JobFiles files) {
        this.authors = new Authors(targets.catalog().storage(), targets.run(), files);
        this.sources = sources;
        this.files = files;
        this.ciphertext = new CiphertextGuard(targets, sources, name -> writers.apply(name).stream()
                .map(JobTable::step)
                .toList());
        this.textOrder =
                table -> TextOrderGuard.check(targets, sources, table.target().name(), this::inputsOfComputed);
        this.registrar = new Registrar(sources);
        this.options = targets.run().options();
        this.relay = targets.progress();
        this.recorder = new RunRecorder(targets, sources, command);
    }

    /** Throws the first failure, with the report. */
    public static RunReport execute(Targets targets, Sources sources, RunRecord.Command command, JobFiles files) {
        Runner runner = new Runner(targets, sources, command, files);
        return runner.recorder.conduct(() -> runner.select(targets, command), tables -> {
            runner.reportRenames();
            tables.forEach(table ->
                    targets.run().warningsOf(table.definition()).forEach(runner.recorder.outcome(table)::warn));

            switch (command) {
                case VERIFY ->
                    tables.forEach(table -> runner.recorder.attempt(table, outcome -> {
                        runner.ciphertext.recheck(table.step());
                        table.audit(outcome);
                    }));
                case PLAN -> runner.preview();
                default -> runner.run();
            }
        });
    }

    /** Brings the tables up to date, and then deletes their older copies. Throws the first failure, with the report. */
    public static RunReport purge(Targets targets, Sources sources, JobFiles files) {
        boolean dryRun = targets.run().isDryRun();
        RunRecord.Command command = dryRun ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE;
        Runner runner = new Runner(targets, sources, command, files);
        List<Purge> begun = new ArrayList<>();
        try {
            return runner.recorder.conduct(() -> runner.select(targets, command), tables -> {
                runner.reportRenames();
                Purge purge = new Purge(targets, sources, tables);
                if (dryRun) {
                    runner.preview();
                } else {
                    runner.run();
                }
                if (runner.mayCutLogs()) {
                    purge.survey();
                    tables.forEach(
                            table -> runner.attemptUnlessBlocked(table, outcome -> purge.prepare(table, outcome)));
                }
                if (runner.mayCutLogs()) {
                    begun.add(purge);
                    if (!dryRun) {
                        Scratch.sweep(
                                targets.catalog().storage(),
                                targets.catalog().warehouse().scratch(),
                                Duration.ZERO);
                    }
                    tables.forEach(table -> runner.recorder.attempt(table, outcome -> purge.finish(table, outcome)));
                    tables.forEach(table -> runner.recorder.attempt(table, purge::close));
                    if (!dryRun) {
                        Datasets datasets = new Datasets(targets.catalog(), targets.run());
                        tables.forEach(table -> datasets.admitReaders(table.target()));
                    }
                }
            });
        } finally {
            // The record of this run is among them.
            begun.forEach(Purge::forgetMessages);
        }
    }

    /** Does a run's work on copies, and says how those then differ from the tables. Throws the first failure, with the report. */
    public static RunReport diff(Targets targets, Sources sources, JobFiles files) {
        Runner runner = new Runner(targets, sources, RunRecord.Command.DIFF, files);
        try (JobDiff diff = new JobDiff(sources)) {
            return runner.recorder.conduct(
                    () -> runner.selectCopies(targets, diff), tables -> runner.runOnCopies(diff));
        }
    }

    /** Says how two sources differ. Throws a failure with the report. */
    public static RunReport diff(Targets targets, Sources sources, SourceDiff diff) {
        RunRecorder recorder = new RunRecorder(targets, sources, RunRecord.Command.DIFF);
        return recorder.conduct(() -> List.of(diff), unused -> recorder.attempt(diff, diff::compare));
    }

    /** The selected tables, of which those that may have work are copies. It refuses what a run would, of the tables themselves. */
    private List<JobTable> selectCopies(Targets targets, JobDiff diff) {
        List<JobTable> due = new ArrayList<>();
        for (JobTable table : select(targets, RunRecord.Command.DIFF)) {
            Place.table(table.target().name()).check(() -> {
                table.target().owner().check();
                authors.check(table.target());
                table.target().refuseStrayFiles();
            });
            if (inputsOf(table).anyMatch(due::contains) || !isCurrent(table)) {
                due.add(table);
            }
        }
        diff.copy(due);
        JobGraph graph = new JobGraph(targets, sources);
        tables.clear();
        tables.addAll(graph.selected(options.without(Keys.DEFER)));
        writers = graph::writersOf;
        return List.copyOf(tables);
    }

    /** The check meets a failure again, and reports it. */
    private static boolean isCurrent(JobTable table) {
        try {
            return table.isCurrent(new Outcome(""));
        } catch (VarveException e) {
            return false;
        }
    }

    private void runOnCopies(JobDiff diff) {
        tables.forEach(table -> skipReader(table, this::matchesRenamed));
        check();
        price();
        inTurn(
                tables.stream()
                        .filter(expected::containsKey)
                        .filter(diff::isCopied)
                        .toList(),
                table -> attemptUnlessBlocked(table, outcome -> {
                    if (table.hidesNames()) {
                        outcome.decide(
                                Action.SKIPPED, "its SQL hides what it reads, so it would miss what a run changes");
                    } else if (!skipReader(table, this::matchesChanged)) {
                        perform(table, outcome);
                    }
                }));
        boolean showsRows = diff.mayShowRows(tables);
        inTurn(
                List.copyOf(tables),
                table -> attemptUnlessBlocked(table, outcome -> diff.compare(table, showsRows, outcome)));
        reportRenames();
    }

    /** Whether it skipped the table. A pattern lists the warehouse's own folders, so it would miss a rename, and what has changed in a copy. */
    private boolean skipReader(JobTable table, Predicate<String> isAffected) {
        Optional<String> pattern = table.patterns().filter(isAffected).findFirst();
        pattern.ifPresent(name -> recorder.outcome(table)
                .decide(Action.SKIPPED, "it reads " + name + ", whose tables only a run can change"));
        return pattern.isPresent();
    }

    private boolean matchesChanged(String pattern) {
        return selectedWriters(pattern)
                .anyMatch(writer -> recorder.outcome(writer).action() != Action.UNCHANGED);
    }

    private boolean matchesRenamed(String pattern) {
        return renamed.entrySet().stream()
                .flatMap(rename -> Stream.of(rename.getKey(), rename.getValue().from()))
                .anyMatch(ShardPattern.of(TableName.of(pattern).table())::matches);
    }

    /** Works on tables side by side, each after those that it waits for. */
    private void inTurn(List<JobTable> due, Consumer<JobTable> work) {
        Map<JobTable, Set<JobTable>> awaited = due.stream()
                .collect(Collectors.toMap(
                        table -> table,
                        table -> Set.copyOf(
                                table.waitsOnlyForItsInputs() ? inputsOf(table).toList() : due)));
        recorder.inOrder(() -> new Schedule(
                        options.get(Keys.THREADS), relay, (table, earlier) -> awaited.getOrDefault(table, Set.of())
                                .contains(earlier))
                .run(due, work));
    }

    /**
     * What a job's tables read.
     *
     * @param names by table, with the job's own tables under their own names. A pattern of paths is among them whichever of those it matches, as it lists a real folder
     * @param hiding the tables whose SQL may read more
     */
    public record Inputs(Map<String, List<String>> names, Set<String> hiding) {}

    /** It reads no table. */
    public static Inputs inputs(Targets targets, Sources sources) {
        JobGraph graph = new JobGraph(targets, sources);
        Map<String, List<String>> names = new HashMap<>();
        Set<String> hiding = new HashSet<>();
        for (JobTable table : graph.selected(Settings.NONE)) {
            names.put(
                    table.target().name(),
                    Stream.concat(
                                    graph.namesReadBy(table).stream(),
                                    table.patterns().filter(Runner::isOutsideWarehouse))
                            .distinct()
                            .toList());
            if (table.hidesNames()) {
                hiding.add(table.target().name());
            }
        }
        return new Inputs(names, hiding);
    }

    private static boolean isOutsideWarehouse(String pattern) {
        return FileNames.isPath(pattern) || !pattern.contains(".");
    }

    /** A table that failed needs its sources' logs to catch up, unless it never can. */
    private boolean mayCutLogs() {
        return recorder.failures().stream().allMatch(failure -> failure.code() == ErrorCode.ROWS_EXPIRED);
    }

    /** The selected tables, in order. Those that are to be renamed have been, or are found in their old folders if nothing may be written. */
    private List<JobTable> select(Targets targets, RunRecord.Command command) {
        JobGraph graph = new JobGraph(targets, sources);
        List<JobTable> selected = graph.selected(options);
        List<RenameOperation> renames = graph.renames(targets, selected);
        if (command == RunRecord.Command.RUN) {
            announce(graph, selected, renames);
        }
        if (!renames.isEmpty()) {
            rename(
                    targets,
                    renames,
                    !targets.run().isDryRun() && !targets.run().isDiff() && command != RunRecord.Command.VERIFY);
            graph = new JobGraph(targets, sources);
            selected = graph.selected(options);
        }
        tables.addAll(selected);
        writers = graph::writersOf;
        recorder.outline(new Outline(
                selected.stream()
                        .collect(Collectors.toMap(table -> table.target().name(), graph::namesReadBy)),
                targets.run().name().map(graph::orphans).orElse(List.of())));
        return selected;
    }

    private void rename(Targets targets, List<RenameOperation> renames, boolean writes) {
        for (RenameOperation rename : renames) {
            rename.target().owner().check();
            if (rename.isYetToLeave()) {
                authors.check(rename.old);
            }
        }
        if (writes) {
            rehearse(targets);
            new Datasets(sources.catalog(), sources.run()).restrict();
            recorder.beginRename();
        }
        for (RenameOperation rename : renames) {
            TableAction.Rename action =
                    rename.plan().find(TableAction.Rename.class).orElseThrow();
            if (writes) {
                Executor.perform(sources, rename, new Outcome(rename.now.name()));
            } else {
                sources.catalog().foresee(rename.renaming, rename.isYetToLeave());
            }
            renamed.put(rename.now.name(), action);
        }
    }

    /** Checks the job in a dry run of its own, so that one which is refused renames nothing. */
    private void rehearse(Targets real) {
        RunContext run = real.run();
        RunContext dry = new RunContext(
                run.id(), run.started(), run.job(), options.without(Keys.RESULT).with(Keys.DRY_RUN, true));
        Catalog catalog =
                new Catalog(real.catalog().warehouse(), dry, real.catalog().session());
        Targets targets = new Targets(catalog, dry, relay);
        Runner runner = new Runner(targets, new Sources(catalog, dry), RunRecord.Command.PLAN, files);
        try {
            runner.recorder.conduct(
                    () -> runner.select(targets, RunRecord.Command.PLAN), unused -> runner.checkAndPrice());
        } catch (VarveException e) {
            // Any other failure is one table's, and the run itself will meet it.
            if (e.code().exitCode() == 2) {
                throw e;
            }
        }
    }

    private void reportRenames() {
        for (JobTable table : tables) {
            TableAction.Rename rename = renamed.get(table.target().name());
            if (rename != null) {
                boolean done = table.target()
                        .names()
                        .renamings()
                        .equals(sources.catalog().renamingsOf(table.target().location()));
                recorder.outcome(table).list(rename);
                recorder.outcome(table).detail((done ? "renamed from " : "to be renamed from ") + rename.from());
            }
        }
    }

    /** Puts back all that a run did, or throws before anything is changed. */
    public static RunReport rollBack(Targets targets, Sources sources, String run) {
        return operate(targets, sources, recorder -> {
            recorder.outline(Outline.ofRollback(run));
            Rollback rollback = new Rollback(targets, sources, run);
            recorder.outline(Outline.ofRollback(rollback.run()));
            return rollback.operations();
        });
    }

    /** Does single operations, each whether or not the others fail. Throws the first failure, with the report. */
    public static RunReport operate(Targets targets, Sources sources, Supplier<List<Operation>> operations) {
        return operate(targets, sources, recorder -> operations.get());
    }

    private static RunReport operate(
            Targets targets, Sources sources, Function<RunRecorder, List<Operation>> operations) {
        RunRecorder recorder = new RunRecorder(
                targets, sources, targets.run().isDryRun() ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE);
        return recorder.conduct(
                () -> operations.apply(recorder),
                all -> all.forEach(operation -> {
                    recorder.attempt(operation, outcome -> Executor.perform(sources, operation, outcome));
                    recorder.log(operation);
                }));
    }

    /** Checks every table that has work to do, before any is written. A fault in the job itself refuses all of it. */
    private void check() {
        for (JobTable table : tables) {
            attemptUnlessBlocked(table, outcome -> {
                sources.catalog().watch().ifPresent(WatchState::postponeIfStopped);
                table.watched().look();
                if (inputsOf(table).anyMatch(expected::containsKey)
                        || (table.watched().includeOwnExtract() && !expected.isEmpty())
                        || options.get(Keys.EXPLAIN)
                        || !table.isCurrent(outcome)) {
                    table.target().reached("checking");
                    expected.put(table, table.check(upstream()));
                    ciphertext.check(table.step(), upstream());
                    OneWriter.check(sources.catalog().storage(), table.target());
                }
            });
            recorder.refuseFaultyJob();
        }
    }

    private void preview() {
        Datasets datasets = checkAll();
        plan(UnaryOperator.identity());
        tables.forEach(table -> datasets.announce(table.target(), recorder.outcome(table)));
        register();
    }

    /** Refuses the job if any of its tables is another warehouse's or another job's, and says so of each. */
    private void checkOwners() {
        for (JobTable table : tables) {
            recorder.attempt(table, outcome -> {
                Target target = table.target();
                target.owner().check();
                authors.check(target);
                sources.catalog()
                        .standIn(TableName.of(target.name()).table())
                        .ifPresent(name -> outcome.detail(TableOwner.STAND_IN + name));
            });
        }
        recorder.refuseFaultyJob();
    }

    private Datasets checkAll() {
        checkOwners();
        Datasets datasets = new Datasets(sources.catalog(), sources.run());
        registrar.check(targets());
        check();
        return datasets;
    }

    /** A table that is up to date may still be missing from the catalog. */
    private void register() {
        tables.forEach(table -> attemptUnlessBlocked(table, outcome -> registrar.register(table.target(), outcome)));
        registrar.removeDropped(targets());
    }

    private Datasets checkAndPrice() {
        Datasets datasets = checkAll();
        price();
        return datasets;
    }

    private void price() {
        if (options.states(Keys.MAX_BYTES)) {
            plan(outcome -> new Outcome(""));
        }
    }

    private void run() {
        Datasets datasets = checkAndPrice();
        tables.forEach(table -> datasets.announce(table.target(), recorder.outcome(table)));
        datasets.restrict();
        tables.stream().filter(table -> !expected.containsKey(table)).forEach(table -> {
            attemptUnlessBlocked(table, outcome -> {
                table.target().owner().claim();
                table.claimDestinations(outcome);
                authors.record(table.target());
            });
            recorder.log(table);
        });
        List<JobTable> due = tables.stream().filter(expected::containsKey).toList();

        List<JobTable> writing = due.stream()
                .filter(table -> recorder.outcome(table).action() != Action.FAILED)
                .toList();
        if (!writing.isEmpty()) {
            recorder.beginWork();
        }
        JobLineage.note(sources, writing);
        inTurn(due, table -> {
            attemptUnlessBlocked(table, outcome -> {
                sources.catalog().watch().ifPresent(WatchState::postponeIfStopped);
                perform(table, outcome);
                table.watched().remember();
                table.claimDestinations(outcome);
                authors.record(table.target());
                datasets.admitReaders(table.target());
            });

            recorder.log(table);
        });
        JobLineage.note(sources, writing);
        register();
    }

    /** Does a table's work, after the guards that need its inputs as they have now been written. */
    private void perform(JobTable table, Outcome outcome) {
        ciphertext.recheck(table.step());
        textOrder.accept(table);
        Executor.perform(sources, table, outcome);
    }

    /** {@code reportIn} gives the report that each table's plan goes into. */
    private void plan(UnaryOperator<Outcome> reportIn) {
        List<Outcome> planned = new ArrayList<>();
        for (JobTable table : tables) {
            if (expected.containsKey(table)) {
                attemptUnlessBlocked(table, outcome -> {
                    planned.add(reportIn.apply(outcome));
                    Preview.of(table, upstream(), planned.get(planned.size() - 1))
                            .ifPresent(change -> changes.put(table, change));
                });
            }
        }
        long bytes = planned.stream()
                .mapToLong(outcome -> outcome.record().bytesRead())
                .sum();
        Footprint.checkLimit(options, bytes, "the run");
    }

    private void attemptUnlessBlocked(JobTable table, Consumer<Outcome> work) {
        if (UNDONE.contains(recorder.outcome(table).action())) {
            return;
        }
        for (JobTable input : inputsOf(table).toList()) {
            if (UNDONE.contains(recorder.outcome(input).action())) {
                String reason = "it reads " + input.target().name() + ", which is not up to date";
                recorder.outcome(table).decide(Action.SKIPPED, reason);
                return;
            }
        }
        recorder.attempt(table, work);
    }

    private List<Target> targets() {
        return tables.stream().map(JobTable::target).toList();
    }

    private Stream<JobTable> inputsOf(JobTable table) {
        return table.inputs().stream().flatMap(this::selectedWriters);
    }

    /** Before a rename, the logs under the new names tell nothing. */
    private void announce(JobGraph graph, List<JobTable> selected, List<RenameOperation> renames) {
        relay.begins(() -> renames.isEmpty()
                ? Efforts.bytesRead(sources, selected, name -> graph.writersOf(name).stream())
                : Effort.UNKNOWN);
    }

    private List<String> inputsOfComputed(String name) {
        return writers.apply(name).stream()
                .filter(table -> !(table.definition() instanceof Ingest<?>))
                .flatMap(table -> table.inputs().stream())
                .toList();
    }

    private Stream<JobTable> selectedWriters(String name) {
        return writers.apply(name).stream().filter(tables::contains);
    }

    private Upstream upstream() {
        return new Upstream() {
            @Override
            public Optional<ExpectedSchema> schema(String name) {
                return selectedWriters(name)
                        .map(expected::get)
                        .filter(Objects::nonNull)
                        .findFirst();
            }

            @Override
            public Optional<ExpectedChange> change(String name) {
                return selectedWriters(name)
                        .map(changes::get)
                        .filter(Objects::nonNull)
                        .findFirst();
            }
        };
    }
}
