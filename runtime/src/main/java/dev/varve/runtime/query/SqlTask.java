package dev.varve.runtime.query;

import com.google.common.base.Suppliers;
import dev.varve.api.SqlStep;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.refresh.QueryPlanner;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.ExpectedSchema;
import dev.varve.runtime.source.InputLogs;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.source.Upstream;
import dev.varve.runtime.sql.Dialect;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.store.Layouts;
import dev.varve.runtime.table.Checks;
import dev.varve.runtime.table.Comparison;
import dev.varve.runtime.table.ResultWriter;
import dev.varve.runtime.table.StepLayout;
import dev.varve.runtime.table.Target;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The work on a table that a query makes. Each method gathers the facts, has {@link QueryPlanner} decide, and then reports or acts. */
public final class SqlTask implements Task {
    private final Sources sources;
    private final Target target;
    private final SqlStep step;
    private final Place place;
    private final Checks checks;
    private final StepLayout layout;
    private final Statement statement;
    private final Map<String, String> aliases = new HashMap<>();
    private final List<String> inputs;

    public SqlTask(Sources sources, Target target, SqlStep step, Place table) {
        this.sources = sources;
        this.target = target;
        this.step = step;
        this.place = table.at(step.kind()).at(Keys.QUERY);
        this.checks = Checks.of(target, step, table);
        this.layout = new StepLayout(target, step, table);
        this.statement = place.within(() -> new Statement(
                step.settings().get(Keys.QUERY), sources.run().variables().values()));
        step.settings()
                .get(Keys.INPUTS)
                .forEach(input -> aliases.put(
                        SafeNames.fold(input.name()),
                        table.at(step.kind()).at(Keys.INPUTS).at(input.name()).within(() -> sources.run()
                                .fill(input.value()))));
        this.inputs = place.within(
                () -> statement.names().stream().map(this::meaning).distinct().toList());
        inputs.forEach(name -> sources.refuseOverlap(name, target));
        checks.refuseFresh();
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return inputs;
    }

    @Override
    public boolean readsOnlyItsInputs() {
        return !statement.hidesNames() && inputs.stream().allMatch(sources::isTable);
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        StepFacts facts = facts(inputs.stream().map(sources::facts).toList());
        Optional<Decision<QueryPlanner.Work>> idle = Answers.<QueryPlanner.Observer, QueryPlanner.Work>unaided(
                        answers -> QueryPlanner.decide(facts, answers))
                .filter(Decision.Keep.class::isInstance);
        idle.ifPresent(outcome::decide);
        return idle.isPresent();
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        target.guard(step.kind());
        try {
            Dataset<Row> rows = query(upstream).rows();
            checks.validate(rows);
            return new ExpectedSchema(columns(rows), layoutOf(rows.schema()), false);
        } catch (VarveException e) {
            if (!upstream.mayMend(e, inputs)) {
                throw e;
            }
            return ExpectedSchema.UNKNOWN;
        }
    }

    @Override
    public Optional<ExpectedChange> plan(Upstream upstream, Outcome outcome) {
        boolean foreseen =
                inputs.stream().anyMatch(name -> upstream.change(name).isPresent());
        Inspector inspector = new Inspector(foreseen ? upstream : Upstream.NONE);
        Optional<QueryPlanner.Work> due =
                inspector.decide(outcome).filter(work -> !work.replaced().isEmpty());
        if (due.isEmpty()) {
            layOut(true, outcome);
        } else if (foreseen) {
            outcome.read(inputs.stream()
                    .mapToLong(name ->
                            upstream.change(name).map(ExpectedChange::bytes).orElse(0L)
                                    + sources.catalog()
                                            .pinned(name)
                                            .map(table -> DataFile.bytes(table.files()))
                                            .orElse(0L))
                    .sum());
        } else {
            Query query = inspector.query.get();
            outcome.cost(query.footprint());
            if (sources.run().options().get(Keys.EXPLAIN)) {
                outcome.detail("Spark plan:\n"
                        + query.rows()
                                .queryExecution()
                                .executedPlan()
                                .toString()
                                .indent(2));
            }
        }
        return due.map(work -> new ExpectedChange(
                Days.NONE,
                DataFile.bytes(target.files()),
                Optional.empty(),
                work.next().unfinishedFrom()));
    }

    @Override
    public void run(Outcome outcome) {
        if (isCurrent(outcome)) {
            return;
        }
        Inspector inspector = new Inspector(Upstream.NONE);
        inspector.decide(outcome).ifPresent(work -> {
            Query query = inspector.query.get();
            query.sources().forEach(source -> source.warnings().forEach(outcome::warn));
            columns(query.rows());
            boolean whole = work.replaced().equals(Days.ALL);
            if (!whole) {
                layOut(false, outcome);
            }
            // Laying rows out runs them twice, and a query need not give the same rows again.
            ResultWriter.Staged staged = work.replaced().isEmpty()
                    ? new ResultWriter.Staged(target.committer().nothing(), 0)
                    : new ResultWriter(target, DateLineage.dateColumn(query), work.replaced(), this::layoutOf)
                            .stage(
                                    query.rows(),
                                    whole,
                                    UnaryOperator.identity(),
                                    (rows, wanted) -> wanted.arrangesRows() ? Rows.settled(rows) : rows);
            target.committer().commit(staged.change(), checks, Optional.empty(), Optional.empty(), work.next());
            outcome.wrote(staged.rows());
            outcome.read(work.replaced().isEmpty() ? 0 : query.footprint().bytes());
        });
    }

    @Override
    public void verify(Outcome outcome) {
        target.made();
        Inspector inspector = new Inspector(Upstream.NONE);
        Query query = inspector.query.get();
        Decision<Days> decision = Answers.settle(
                answers -> QueryPlanner.audit(inspector.facts(), answers, !query.has(Dialect::varies)), inspector);
        outcome.decide(decision);
        decision.toDo()
                .ifPresent(days -> Comparison.verify(
                        target,
                        rows -> ResultWriter.on(days, DateLineage.dateColumn(query), rows),
                        query.rows(),
                        Optional.empty(),
                        "its inputs or its query may have changed since; run the job",
                        outcome));
    }

    /** Answers the planner's questions about the query, over its inputs as some upstream leaves them. */
    private final class Inspector extends InputLogs implements QueryPlanner.Observer {
        private final Upstream upstream;
        private final Supplier<Query> query;

        Inspector(Upstream upstream) {
            super(SqlTask.this.target);
            this.upstream = upstream;
            this.query = Suppliers.memoize(() -> query(upstream));
        }

        Optional<QueryPlanner.Work> decide(Outcome outcome) {
            Decision<QueryPlanner.Work> decision =
                    Answers.settle(answers -> QueryPlanner.decide(facts(), answers), this);
            outcome.decide(decision);
            return decision.toDo();
        }

        StepFacts facts() {
            return SqlTask.this.facts(inputs().stream()
                    .map(source -> source.facts(upstream))
                    .distinct()
                    .toList());
        }

        @Override
        protected List<Source> inputs() {
            return isOpenEnded()
                    ? inputs.stream()
                            .map(name -> sources.expect(name, upstream, UnaryOperator.identity()))
                            .toList()
                    : query.get().sources();
        }

        /** The query cannot be analysed before an input has discovered its columns. */
        private boolean isOpenEnded() {
            return inputs.stream().anyMatch(name -> upstream.schema(name)
                    .filter(ExpectedSchema::openEnded)
                    .isPresent());
        }

        @Override
        public QueryPlanner.Binding binding() {
            if (isOpenEnded()) {
                return new QueryPlanner.Binding(Optional.empty(), "", Optional.empty());
            }
            Optional<String> varies = inputs().stream()
                    .filter(source -> source.table().isEmpty())
                    .findFirst()
                    .map(source -> source.name() + " has no log of its changes")
                    .or(() -> Optional.ofNullable(
                            statement.hidesNames()
                                    ? "it names a table in a way that cannot be followed"
                                    : query.get().has(Dialect::varies)
                                            ? "it reads the clock or is not deterministic"
                                            : !step.settings().states(Keys.REVISION)
                                                            && query.get().has(Dialect::callsUdf)
                                                    ? "it calls a UDF, and has no revision"
                                                    : null));
            return new QueryPlanner.Binding(
                    varies,
                    Fingerprint.of(inputs().stream()
                            .map(source ->
                                    source.visible(source.columns()).schema().catalogString())),
                    DateLineage.dateColumn(query.get()));
        }
    }

    private StepFacts facts(List<InputFacts> read) {
        // The first release took a query that hides names for repeatable.
        String definition = sources.run().definitionOf(step) + (statement.hidesNames() ? "?" : "");
        return new StepFacts(
                step.kind(),
                definition,
                checks.fingerprint(),
                target.facts(),
                layout.isInPlace(TableLayout.NONE),
                read,
                sources.run().request());
    }

    private void layOut(boolean dryRun, Outcome outcome) {
        layout.apply(layoutOf(Layouts.ownColumns(target.table().orElseThrow())), dryRun, outcome);
    }

    private TableLayout layoutOf(StructType columns) {
        return layout.over(columns, TableLayout.NONE);
    }

    private Query query(Upstream upstream) {
        return place.within(() -> {
            Query query = new Query(sources, statement, this::meaning, upstream);
            query.checkFilters();
            return query;
        });
    }

    private String meaning(String name) {
        return Optional.ofNullable(aliases.get(SafeNames.fold(name)))
                .orElseGet(() -> sources.run().fill(name));
    }

    private StructType columns(Dataset<Row> rows) {
        SafeNames names = new SafeNames(List.of());
        for (StructField field : rows.schema().fields()) {
            if (!names.claim(field.name()).equals(field.name())) {
                throw new VarveException(
                                ErrorCode.INVALID_SQL,
                                "\"" + field.name() + "\" cannot name a column, or names two",
                                "give it a name of its own with AS, of letters, digits and _")
                        .at(place);
            }
            if (!SparkTypes.isStorable(field.dataType())) {
                throw new VarveException(
                                ErrorCode.WRONG_TYPE,
                                field.name() + " is " + field.dataType().sql() + ", which a table cannot hold",
                                "cast it")
                        .at(place);
            }
        }
        return SparkTypes.withCommentsOnly(rows.schema());
    }
}
