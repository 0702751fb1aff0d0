package dev.varve.runtime.execute.unittest;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.Fixture;
import dev.varve.api.Ingest;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.TestStep;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.job.Selection;
import dev.varve.runtime.execute.run.JobFiles;
import dev.varve.runtime.execute.run.JobInputs;
import dev.varve.runtime.execute.run.Runner;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Warehouse;
import dev.varve.runtime.observe.table.ProgressRelay;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.History;
import dev.varve.runtime.report.RunRecord;
import dev.varve.runtime.spark.RunSession;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.hadoop.fs.Path;

/** One test, as real runs of the tables that it expects, and of those between them and the given ones, in a warehouse of its own. */
final class TestRun {
    private final Sources outer;
    private final RunContext run;
    private final Job job;
    private final String name;
    private final List<TestStep> steps;
    private final Place place;
    private final Path folder;
    private final Map<String, Named<Step<?>>> tables = new LinkedHashMap<>();
    private final Map<String, StandIn> standIns = new LinkedHashMap<>();

    TestRun(Sources outer, Job job, Named<List<TestStep>> test, Path folder) {
        this.outer = outer;
        this.run = outer.run();
        this.job = job;
        this.name = test.name();
        this.steps = test.value();
        this.place = Place.NOWHERE.at(Keys.TESTS).at(name);
        this.folder = folder;
        job.settings().get(Keys.TABLES).forEach(table -> tables.put(run.fill(table.name()), table));
    }

    /** Throws at the first step that fails. */
    void run() {
        outer.catalog().storage().at(folder, files -> files.mkdirs(new Path(folder, "nothing")));
        within(job, Optional.empty(), (targets, sources) -> {
            readGiven(sources);
            return standIns;
        });
        List<Named<Step<?>>> all = tablesInTest();
        JobInputs inputs = within(job.withOnly(all), Optional.empty(), JobInputs::of);
        refuseUnread(inputs.names());
        for (int step = 0; step < steps.size(); step++) {
            take(step, all, inputs);
        }
    }

    private Place placeOf(int step, Key<?> key, String table) {
        return place.at(String.valueOf(step)).at(key).at(table);
    }

    private void readGiven(Sources sources) {
        Map<String, List<StandIn.Given>> given = new LinkedHashMap<>();
        for (int step = 0; step < steps.size(); step++) {
            for (Named<Fixture> rows : steps.get(step).settings().get(Keys.GIVEN)) {
                Place at = placeOf(step, Keys.GIVEN, rows.name());
                String table = at.within(() -> run.fill(rows.name()));
                if (!ShardPattern.of(table).isLiteral() || TableName.of(table).isDecorated()) {
                    throw invalid(
                                    "rows can stand in only for one whole table, which " + table + " is not",
                                    "give a table that it is made from, or one that is made from it")
                            .at(at);
                }
                given.computeIfAbsent(table, unused -> new ArrayList<>())
                        .add(new StandIn.Given(step, rows.value(), at));
            }
        }
        given.forEach((table, rows) -> standIns.put(
                table,
                new StandIn(
                        sources,
                        new Path(folder, "given/" + standIns.size()),
                        Optional.ofNullable(tables.get(table)).map(Named::value),
                        rows)));
    }

    /** A migration or a load that is not given is no part of it. */
    private List<Named<Step<?>>> tablesInTest() {
        List<Named<Step<?>>> all = new ArrayList<>();
        standIns.forEach((table, standIn) ->
                all.add(new Named<>(table, standIn.step(requests -> standIns.containsKey(run.fill(requests))))));
        tables.forEach((table, named) -> {
            if (!standIns.containsKey(table) && !(named.value() instanceof Ingest)) {
                all.add(new Named<>(named.name(), named.value().inTest()));
            }
        });
        return all;
    }

    private void refuseUnread(Map<String, List<String>> inputs) {
        Set<String> known = new TreeSet<>(tables.keySet());
        inputs.values().forEach(known::addAll);
        standIns.forEach((table, standIn) -> {
            if (!known.contains(table)) {
                throw ErrorCode.UNKNOWN_SOURCE
                        .failure("the job neither makes nor reads " + table, Words.suggest(table, known))
                        .at(standIn.place(0));
            }
        });
    }

    private void take(int step, List<Named<Step<?>>> all, JobInputs inputs) {
        standIns.values().forEach(standIn -> standIn.write(step));
        Set<String> needed = needed(step, inputs);
        if (needed.isEmpty()) {
            return;
        }
        Job part = job.withOnly(all.stream()
                .filter(table -> needed.contains(run.fill(table.name())))
                .toList());
        Optional<Integer> asOf = steps.get(step).settings().find(Keys.AS_OF);
        try {
            within(
                    part,
                    asOf,
                    (targets, sources) -> Runner.execute(targets, sources, RunRecord.Command.RUN, JobFiles.NONE));
        } catch (VarveException e) {
            throw ofTest(e, step);
        }
        List<VarveException> failures = within(part, asOf, (targets, sources) -> compare(sources, step));
        if (!failures.isEmpty()) {
            String problems = failures.stream().map(VarveException::problem).collect(Collectors.joining("\n"));
            throw ErrorCode.TEST_FAILED
                    .failure(subject(step) + problems, "")
                    .at(failures.get(0).place());
        }
    }

    private List<VarveException> compare(Sources sources, int step) {
        List<VarveException> failures = new ArrayList<>();
        for (Named<Fixture> rows : steps.get(step).settings().get(Keys.EXPECTED)) {
            Place at = placeOf(step, Keys.EXPECTED, rows.name());
            at.within(() -> ExpectedRows.differences(sources, run.fill(rows.name()), rows.value()))
                    .ifPresent(problem -> failures.add(
                            ErrorCode.TEST_FAILED.failure(problem, "").at(at)));
        }
        return failures;
    }

    private String subject(int step) {
        return "in " + name + (steps.size() > 1 ? ", step " + (step + 1) : "") + ", ";
    }

    /** What a later step expects is built as soon as its rows are given, so that the later step tests a refresh. */
    private Set<String> needed(int step, JobInputs inputs) {
        Set<String> needed = new HashSet<>();
        for (int later = step; later < steps.size(); later++) {
            for (Named<Fixture> rows : steps.get(later).settings().get(Keys.EXPECTED)) {
                Place at = placeOf(later, Keys.EXPECTED, rows.name());
                String table = at.within(() -> run.fill(rows.name()));
                if (!tables.containsKey(table)) {
                    throw Selection.noSuchTable(table, tables.keySet()).at(at);
                }
                List<String> beneath = beneath(table, inputs.names());
                beneath.stream().filter(inputs.hiding()::contains).findFirst().ifPresent(hiding -> {
                    throw ErrorCode.UNKNOWN_SOURCE
                            .failure(
                                    "in " + name + ", the SQL of " + hiding
                                            + " hides what it reads, and a test reads no real source",
                                    "name its tables plainly, or give the rows of " + hiding
                                            + " and expect those of a table that is made from it")
                            .at(at);
                });
                List<String> lacking = beneath.stream()
                        .filter(read -> standIns.containsKey(read)
                                ? !standIns.get(read).existsBy(step)
                                : !inputs.names().containsKey(read) && !isTemporaryView(read))
                        .toList();
                if (lacking.isEmpty()) {
                    needed.addAll(beneath);
                } else if (later == step) {
                    throw ErrorCode.UNKNOWN_SOURCE
                            .failure(
                                    subject(step) + table + " needs " + Words.some(lacking)
                                            + ", and a test reads no real source",
                                    "add its rows under given, or those of a table between the two")
                            .at(at);
                }
            }
        }
        return needed;
    }

    /** The program that runs the test decides what such a view holds. */
    private static boolean isTemporaryView(String name) {
        return name.matches("\\w+");
    }

    /** A table, and all that it reads at any depth. */
    private static List<String> beneath(String table, Map<String, List<String>> inputs) {
        List<String> all = new ArrayList<>(List.of(table));
        for (int i = 0; i < all.size(); i++) {
            inputs.getOrDefault(all.get(i), List.of()).stream()
                    .filter(read -> !all.contains(read))
                    .forEach(all::add);
        }
        return all;
    }

    /** A fault of a stand-in is one of its rows, and not of the job's step. */
    private VarveException ofTest(VarveException failure, int step) {
        List<String> path = failure.place().path();
        StandIn standIn = path.size() > 1 ? standIns.get(path.get(1)) : null;
        String fix = failure.code() == ErrorCode.UNKNOWN_COLUMN
                ? "a given table has only the columns that its rows or its types name"
                        + (failure.fix().isEmpty() ? "" : "; " + failure.fix())
                : failure.fix();
        String problem = failure.problem()
                .replaceAll("(file:)?" + Pattern.quote(Storage.display(folder)) + "/given/\\d+/(\\d+/)?", "the given ");
        VarveException own = failure.code()
                .failure(subject(step) + problem, fix)
                .at(standIn == null ? failure.place() : standIn.place(step))
                .blaming(failure.culprit());
        return failure.getCause() == null ? own : own.causedBy(failure.getCause());
    }

    /** It defers to an empty warehouse, so tables that lie at paths get stand-ins, and nothing leaves its own. */
    private <T> T within(Job part, Optional<Integer> asOf, BiFunction<Targets, Sources, T> work) {
        Settings options = run.options()
                .without(Keys.SELECT, Keys.DEFER, Keys.AS_OF, Keys.RESULT, Keys.REPORT, Keys.DRY_RUN)
                .with(Keys.DEFER, new Path(folder, "nothing").toString());
        RunContext context = new RunContext(
                History.newId(run.started()),
                run.started(),
                part.settings(),
                asOf.map(day -> options.with(Keys.AS_OF, day)).orElse(options));
        try (RunSession session = new RunSession(outer.catalog().session()::spark, context)) {
            Catalog catalog = new Catalog(
                    new Warehouse(outer.catalog().storage(), new Path(folder, "warehouse")), context, session);
            return work.apply(
                    new Targets(catalog, context, new ProgressRelay((table, stage) -> {})),
                    new Sources(catalog, context));
        }
    }
}
