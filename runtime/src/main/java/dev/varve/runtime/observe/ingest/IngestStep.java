package dev.varve.runtime.observe.ingest;

import com.google.common.base.Strings;
import dev.varve.api.Ingest;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.bigquery.BigQueryField;
import dev.varve.connectors.bigquery.BigQueryTable;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.job.Labels;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.Arrivals;
import dev.varve.planner.migration.ErasureFacts;
import dev.varve.planner.migration.IngestFacts;
import dev.varve.planner.migration.IngestObserver;
import dev.varve.planner.migration.IngestPlanner;
import dev.varve.planner.migration.IngestStatus;
import dev.varve.planner.migration.IngestWork;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.plan.Effort;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.TablePlanner;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.BoundPlan;
import dev.varve.runtime.observe.TableStep;
import dev.varve.runtime.observe.protect.StepProtection;
import dev.varve.runtime.observe.shards.ShardListing;
import dev.varve.runtime.observe.source.ExpectedSchema;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Postponed;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.StepLayout;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Gathers the facts about a migrated or loaded table, and about its requests for erasure, for {@link IngestPlanner}. */
public final class IngestStep implements TableStep {
    /** A longer migration commits in batches of this many shards, and resumes after the last one committed. */
    public static final String BATCH_SETTING = "spark.varve.migrate.batchShards";

    private static final String BATCH_SHARDS = "1000";
    private static final Decision.Verdict STAYS = new Decision.Verdict(
            Action.UNCHANGED, "it has rows, and the mode is ifEmpty", Days.NONE, Days.NONE, List.of());

    final Target target;
    public final Ingest<?> step;
    final Place place;
    public final Checks checks;
    public final Requests requests;
    private final Catalog catalog;
    private final StepLayout layout;

    // Each was worked out for one version of the target and of the requests, and is worked out again for another.
    private List<Object> seen = List.of();
    private @Nullable IngestInspector inspector;
    private @Nullable Decision<IngestWork> decision;

    /** Why the table keeps its rows for this round of a watch, if it does. */
    private Optional<String> waiting = Optional.empty();

    public IngestStep(Sources sources, Target target, Ingest<?> step, Place table) {
        this.catalog = sources.catalog();
        this.target = target;
        this.step = step;
        this.place = table.at(step.kind());
        Place erase = place.at(Keys.ERASE);
        this.requests = new Requests(sources, ErasureRules.of(catalog, sources.run(), step.settings(), erase), erase);
        this.checks = Checks.of(target, step, table);
        this.layout = new StepLayout(target, step, table);
        place.at(Keys.FROM)
                .within(() -> ShardListing.listers(catalog, target.run(), step))
                .forEach((text, lister) -> target.refuseOverlap(lister, text));
        if (step instanceof Load) {
            checks.refuseFresh();
        }
    }

    @Override
    public Target target() {
        return target;
    }

    @Override
    public List<String> inputs() {
        return requests.names();
    }

    @Override
    public boolean namesAllItReads() {
        return false;
    }

    /** The names of its shards or files that have requested rows, each with their number. It reads them. */
    public List<Named<Long>> holders() {
        return requests.isEmpty()
                ? List.of()
                : withRedactedErrors(() -> new ShardSearch(target, inspector(requests)).holders(lenient()));
    }

    /** What a dry run leaves out of {@link #holders}, in words. */
    public Optional<String> unsearched() {
        return requests.isEmpty() ? Optional.empty() : new ShardSearch(target, inspector(requests)).unsearched();
    }

    public Effort effort() {
        if (staysAsItIs()) {
            return Effort.NONE;
        }
        IngestInspector input = inspector(requests);
        return Effort.ofIngest(input.facts, shard -> input.listing.shard(shard).bytes());
    }

    /** Whether it erases, and anyone has asked for that. */
    public boolean hasRequests() {
        return !requests.haveNoRows();
    }

    /** Keeps protected values out of the errors of some work. */
    public <T> T withRedactedErrors(Supplier<T> work) {
        return StepProtection.withRedactedErrors(step.settings(), work);
    }

    /** Looks for requested rows in the table as it is stored now. */
    public ErasureInspector erasure() {
        return new ErasureInspector(target, protection().held(), requests);
    }

    private StepProtection protection() {
        return StepProtection.of(catalog.storage(), target, step.settings(), place);
    }

    private IngestInspector inspector(Requests obeyed) {
        List<Object> now =
                List.of(target.table().map(Checkpoints::pin), obeyed.fingerprint(), obeyed.areUpstreamPending());
        if (inspector == null || !seen.equals(now)) {
            boolean loaded = target.checkpoint()
                    .filter(made -> made.stepKind().equals(Checkpoint.LOAD))
                    .isPresent();
            if (target.partition().isPresent() && target.table().isPresent() && !loaded) {
                throw ErrorCode.INVALID_JOB.failure(
                        "only a table that load made can be loaded one partition at a time",
                        "load into a table of its own; for a migrated table, export the shard again");
            }
            seen = now;
            inspector = new IngestInspector(catalog, target, step, layout, checks, place, obeyed);
            decision = null;
        }
        return inspector;
    }

    /** {@code input} is the latest inspector. */
    private Decision<IngestWork> decide(IngestInspector input) {
        if (decision == null) {
            decision = withRedactedErrors(
                    () -> Answers.settle(answers -> IngestPlanner.decide(input.facts, answers), input));
        }
        if (!isSearchedDespite(decision)) {
            Decision.Verdict unused = withRedactedErrors(decision::verdict);
            checkFresh(input.facts);
        }
        return decision;
    }

    private boolean isSearchedDespite(Decision<IngestWork> decided) {
        return decided instanceof Decision.Refuse<IngestWork> refusal
                && TablePlanner.searchesDespite(refusal.failure(), target.facts(), inputs());
    }

    /** Whether the table keeps its rows, whatever its files have. Requests for erasure are still obeyed. */
    private boolean staysAsItIs() {
        return isFilledOnce() || waitsForItsFiles();
    }

    private Decision.Verdict staying() {
        return waiting.map(why -> new Decision.Verdict(
                        Action.UNCHANGED, "it waits for its files", Days.NONE, Days.NONE, List.of(why)))
                .orElse(STAYS);
    }

    /** A table that is yet to be made, or to be protected, cannot stay as it is, and so is postponed with all that read it. */
    private boolean waitsForItsFiles() {
        if (waiting.isEmpty() && inspector == null && catalog.watch().isPresent()) {
            try {
                IngestInspector unused = inspector(requests);
            } catch (Postponed arriving) {
                if (IngestState.of(target).isEmpty() || !protection().isInPlace()) {
                    throw arriving;
                }
                waiting = Optional.ofNullable(arriving.getMessage());
            }
        }
        return waiting.isPresent();
    }

    private boolean isFilledOnce() {
        if (!(step instanceof Load)
                || step.settings().get(Keys.MODE) != LoadMode.IF_EMPTY
                || target.addressedFiles().stream()
                        .noneMatch(file -> file.rows().orElse(1) > 0)) {
            return false;
        }
        if (!protection().isInPlace()) {
            throw ErrorCode.INVALID_JOB
                    .failure(
                            target.name() + " has rows that are not protected as stated, and the mode is ifEmpty",
                            "run it once with the mode replace")
                    .at(place.at(Keys.PROTECT));
        }
        return true;
    }

    private void checkFresh(IngestFacts facts) {
        List<ListedShard> shards = Stream.concat(
                        facts.listed().stream(), facts.ledger().stream().flatMap(ledger -> ledger.shards().stream()))
                .sorted(Comparator.comparing(ListedShard::slot))
                .toList();
        checks.runFresh(new Arrivals(shards, facts.expected())::daysOfOriginsLiveOn);
    }

    @Override
    public Optional<Decision.Verdict> decideWithoutSpark(Outcome outcome) {
        Optional<Decision.Verdict> idle = staysAsItIs() ? Optional.of(staying()) : verdictOfListing(outcome);
        if (idle.isEmpty() || requests.facts(IngestState.of(target)).isDue()) {
            return Optional.empty();
        }
        if (!requests.isEmpty()) {
            ErasureTally.of(target).ifPresent(tally -> tally.report(outcome));
        }
        return idle;
    }

    private Optional<Decision.Verdict> verdictOfListing(Outcome outcome) {
        IngestInspector input = inspector(requests);
        input.remarks().forEach(outcome::warn);
        Optional<Decision<IngestWork>> known = Answers.<IngestObserver, IngestWork>decideWithoutSpark(
                answers -> IngestPlanner.decide(input.facts, answers));
        if (known.isEmpty() || isSearchedDespite(known.get())) {
            return Optional.empty();
        }
        known.get().verdict().warnings().forEach(outcome::warn);
        checkFresh(input.facts);
        return known.get().idle();
    }

    @Override
    public ExpectedSchema check(Upstream upstream) {
        if (staysAsItIs()) {
            return checked(asStored());
        }
        IngestInspector input = inspector(requests.after(upstream));
        target.guard(input.facts.step().kind());
        Optional<IngestWork> work = decide(input).toDo();
        if (work.isEmpty()) {
            return checked(asStored());
        }
        if (input.isByShard()) {
            new Partitions(input.layout())
                    .checkCount(work.get().status().diff().held().stream()
                            .map(shard -> input.keyColumns.partition(shard.slot()))
                            .filter(values -> !values.isEmpty()));
        }
        return checked(new ExpectedSchema(input.schema(), input.layout(), false));
    }

    private ExpectedSchema asStored() {
        return new ExpectedSchema(target.table().orElseThrow().schema(), target.layout(), false);
    }

    private ExpectedSchema checked(ExpectedSchema expected) {
        checks.validate(catalog.session().spark().createDataFrame(List.of(), expected.columns()));
        return expected;
    }

    @Override
    public BoundPlan bind(Upstream upstream, Outcome outcome) {
        boolean pending = upstream.changesAny(inputs());
        Optional<Decision.Verdict> idle = pending ? Optional.empty() : decideWithoutSpark(outcome);
        if (idle.isPresent()) {
            return BoundPlan.idle(idle.get());
        }
        Requests obeyed = requests.after(pending ? upstream : Upstream.NONE);
        ErasureFacts erasure = obeyed.facts(IngestState.of(target));
        Optional<IngestInspector> input = staysAsItIs() ? Optional.empty() : Optional.of(inspector(obeyed));
        Decision<IngestWork> decided = input.map(this::decide).orElse(new Decision.Keep<>(staying()));
        input.ifPresent(shards -> shards.remarks().forEach(outcome::warn));
        input.ifPresent(shards -> shards.reads.reportDownloads(outcome));
        decided.toDo().ifPresent(work -> input.orElseThrow().reader().warnings().forEach(outcome::warn));
        TablePlan plan = TablePlanner.ofIngest(
                decided,
                target.facts(),
                input.map(IngestInspector::layout).orElse(TableLayout.NONE),
                erasure,
                inputs(),
                work -> batches(work, input.orElseThrow()));
        // The table has no row of an earlier request, so those that match one are new.
        boolean counts = !pending && erasure.isDue() && ErasureTally.of(target).isPresent();
        return new BoundPlan(
                plan,
                new IngestBinding(this, input, pending, counts ? withRedactedErrors(erasure()::matchingRequests) : 0));
    }

    private List<List<ListedShard>> batches(IngestWork work, IngestInspector input) {
        int most = Integer.parseInt(catalog.session().spark().conf().get(BATCH_SETTING, BATCH_SHARDS));
        return work.batches(
                checks.readRows(), most, shard -> input.listing.shard(shard).bytes());
    }

    /** BigQuery's descriptions are those of the latest table. The stored ones stay for what that lacks, and once no table is left. */
    @Override
    public Labels described(Labels labels) {
        if (!target.run().readsBigQuery(step)) {

            return labels;
        }
        Labels stored = TableLabels.of(target.table());
        Optional<BigQueryTable.Definition> latest =
                inspector == null ? Optional.empty() : inspector.definitionInBigQuery();
        if (latest.isEmpty()) {
            return labels.describedBy(stored.description(), stored.columns());
        }
        Map<String, String> columns = new HashMap<>(stored.columns());
        List<BigQueryField> fields = latest.get().fields();
        Iterator<String> own = Naming.of(step.settings())
                .apply(fields.stream().map(BigQueryField::name).toList())
                .iterator();
        // A column that has another name keeps its original one as its comment.
        fields.stream()
                .filter(field -> own.next().equals(field.name()))
                .forEachOrdered(field -> columns.put(SafeNames.fold(field.name()), field.description()));
        columns.values().removeIf(String::isEmpty);
        return labels.describedBy(
                Optional.ofNullable(Strings.emptyToNull(latest.get().description())), columns);
    }

    @Override
    public void audit(Outcome outcome) {
        target.made();
        withRedactedErrors(() -> {
            refuseRequestedRows();
            IngestInspector input = inspector(requests);
            Decision<IngestStatus> audit = Answers.settle(answers -> IngestPlanner.audit(input.facts, answers), input);
            outcome.decide(audit);
            input.remarks().forEach(outcome::warn);
            target.reached("verifying");
            audit.toDo().ifPresent(status -> new Audit(target, input).run(lenient(), status, outcome));
            return outcome;
        });
    }

    private void refuseRequestedRows() {
        Map<DataFile, Long> found = requests.isEmpty() ? Map.of() : erasure().search();
        if (!found.isEmpty()) {
            throw ErrorCode.VERIFICATION_FAILED.failure(
                    target.name() + " still has " + ErasureInspector.describe(found) + " that " + Words.some(inputs())
                            + " asks to erase",
                    "run the job");
        }
    }

    /** Bad records that runs have kept aside, a few each, are not in the table and are not held against it. */
    private Settings lenient() {
        Settings settings = step.settings();
        return settings.get(Keys.MAX_BAD_RECORDS) > 0
                ? settings.with(Keys.MAX_BAD_RECORDS, Integer.MAX_VALUE)
                : settings;
    }
}
