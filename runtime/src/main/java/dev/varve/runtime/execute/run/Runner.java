package dev.varve.runtime.execute.run;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.storage.Scratch;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.runtime.execute.Executor;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.execute.Preview;
import dev.varve.runtime.execute.purge.JobLineage;
import dev.varve.runtime.execute.purge.Purge;
import dev.varve.runtime.execute.sharing.Datasets;
import dev.varve.runtime.execute.sharing.Registrar;
import dev.varve.runtime.observe.Operation;
import dev.varve.runtime.observe.privacy.CiphertextGuard;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Footprint;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.WatchState;
import dev.varve.runtime.observe.table.OneWriter;
import dev.varve.runtime.observe.table.ProgressRelay;
import dev.varve.runtime.observe.table.TableOwner;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.Outline;
import dev.varve.runtime.report.RunRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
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
    private final Settings options;
    private final RunRecorder recorder;
    private final ProgressRelay relay;
    private final Set<JobTable> tables = new LinkedHashSet<>();
    private Function<String, List<JobTable>> writers = name -> List.of();
    private final Map<JobTable, ExpectedSchema> expected = new HashMap<>();
    private final Map<JobTable, ExpectedChange> changes = new HashMap<>();

    private Runner(Targets targets, Sources sources, RunRecord.Command command, JobFiles files) {
        this.authors = new Authors(targets.catalog().storage(), targets.run(), files);
        this.sources = sources;
        this.ciphertext = new CiphertextGuard(targets, sources, name -> writers.apply(name).stream()
                .map(JobTable::step)
                .toList());
        this.registrar = new Registrar(sources);
        this.options = targets.run().options();
        this.relay = targets.progress();
        this.recorder = new RunRecorder(targets, sources, command);
    }

    /** Throws the first failure, with the report. */
    public static RunReport execute(Targets targets, Sources sources, RunRecord.Command command, JobFiles files) {
        Runner runner = new Runner(targets, sources, command, files);
        return runner.recorder.conduct(() -> runner.select(targets, sources), tables -> {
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
        Runner runner =
                new Runner(targets, sources, dryRun ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE, files);
        List<Purge> begun = new ArrayList<>();
        try {
            return runner.recorder.conduct(() -> runner.select(targets, sources), tables -> {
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

    /** What each of a job's tables reads, with its own tables under their own names. It reads none of them. */
    public static Map<String, List<String>> inputs(Targets targets, Sources sources) {
        JobGraph graph = new JobGraph(targets, sources);
        return graph.selected(Settings.NONE).stream()
                .collect(Collectors.toMap(table -> table.target().name(), graph::namesReadBy));
    }

    /** A table that failed needs its sources' logs to catch up, unless it never can. */
    private boolean mayCutLogs() {
        return recorder.failures().stream().allMatch(failure -> failure.code() == ErrorCode.ROWS_EXPIRED);
    }

    /** The selected tables, in order. */
    private List<JobTable> select(Targets targets, Sources sources) {
        JobGraph graph = new JobGraph(targets, sources);
        List<JobTable> selected = graph.selected(options);
        tables.addAll(selected);
        writers = graph::writersOf;
        recorder.outline(new Outline(
                selected.stream()
                        .collect(Collectors.toMap(table -> table.target().name(), graph::namesReadBy)),
                targets.run().name().map(graph::orphans).orElse(List.of())));
        return selected;
    }

    /** Does single operations, each whether or not the others fail. Throws the first failure, with the report. */
    public static RunReport operate(Targets targets, Sources sources, Supplier<List<Operation>> operations) {
        RunRecorder recorder = new RunRecorder(
                targets, sources, targets.run().isDryRun() ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE);
        return recorder.conduct(
                operations,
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

    private void run() {
        Datasets datasets = checkAll();
        if (options.states(Keys.MAX_BYTES)) {
            plan(outcome -> new Outcome(""));
        }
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
        Map<JobTable, Set<JobTable>> awaited = due.stream()
                .collect(Collectors.toMap(
                        table -> table,
                        table -> Set.copyOf(
                                table.waitsOnlyForItsInputs() ? inputsOf(table).toList() : due)));
        List<JobTable> writing = due.stream()
                .filter(table -> recorder.outcome(table).action() != Action.FAILED)
                .toList();
        if (!writing.isEmpty()) {
            recorder.beginWork();
        }
        JobLineage.note(sources, writing);
        recorder.inOrder(() -> new Schedule(
                        options.get(Keys.THREADS), relay, (table, earlier) -> awaited.getOrDefault(table, Set.of())
                                .contains(earlier))
                .run(due, table -> {
                    attemptUnlessBlocked(table, outcome -> {
                        sources.catalog().watch().ifPresent(WatchState::postponeIfStopped);
                        ciphertext.recheck(table.step());
                        Executor.perform(sources, table, outcome);
                        table.watched().remember();
                        table.claimDestinations(outcome);
                        authors.record(table.target());
                        datasets.admitReaders(table.target());
                    });

                    recorder.log(table);
                }));
        JobLineage.note(sources, writing);
        register();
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
