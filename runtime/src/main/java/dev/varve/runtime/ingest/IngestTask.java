package dev.varve.runtime.ingest;

import dev.varve.api.Gaps;
import dev.varve.api.Ingest;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.storage.Storage;
import dev.varve.connectors.text.BadRecord;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.Schemas;
import dev.varve.planner.migration.Sync;
import dev.varve.runtime.layout.LayoutWriter;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Checks;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.Json;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.jspecify.annotations.Nullable;

/** The work on a table that a migration or a load makes. */
public final class IngestTask implements Task {
    /** A longer migration commits in batches of this many shards, and resumes after the last one committed. */
    public static final String BATCH_SETTING = "spark.varve.migrate.batchShards";

    private static final int BATCH_SHARDS = 1000;
    private static final long BATCH_BYTES = 64L << 30;

    private final Workspace workspace;
    private final Target target;
    private final Ingest<?> step;
    private final Settings settings;
    private final Place place;
    private final Checks checks;
    private final StepLayout layout;
    // Each was worked out for this version of the target, and is worked out again if another run got in first.
    private Optional<Checkpoint.Pin> seen = Optional.empty();
    private @Nullable Standing standing;
    private @Nullable Work work;

    public IngestTask(Workspace workspace, Target target, Ingest<?> step, Place table) {
        this.workspace = workspace;
        this.target = target;
        this.step = step;
        this.settings = step.settings();
        this.place = table.at(step.kind());
        this.checks = Checks.of(workspace, step, table);
        this.layout = new StepLayout(workspace, target, step, table);
        Places.at(place.at(Keys.FROM), () -> ShardListing.listers(workspace, step))
                .forEach((text, lister) -> ConformedReader.refuseOverlap(lister, text, target));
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
        return List.of();
    }

    private Standing standing() {
        if (standing == null || !seen.equals(target.table().map(Checkpoint.Pin::of))) {
            seen = target.table().map(Checkpoint.Pin::of);
            standing = Standing.of(workspace, target, step, layout, place);
            work = null;
        }
        return standing;
    }

    private Work work() {
        Standing now = standing();
        work = work == null ? Work.of(workspace, target, settings, place, now, layout) : work;
        return work;
    }

    private boolean staysAsItIs() {
        return step instanceof Load
                && settings.get(Keys.MODE) == LoadMode.IF_EMPTY
                && target.addressedFiles().stream().anyMatch(file -> file.rows().orElse(1) > 0);
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        if (staysAsItIs()) {
            outcome.decide(Action.UNCHANGED, "it has rows, and the mode is ifEmpty");
            return true;
        }
        Standing now = standing();
        now.report(settings.get(Keys.GAPS), target.layout(), outcome);
        checks.runFresh(Days.unionOf(now.sync().held().stream().map(ListedShard::days)));
        outcome.decide(Action.UNCHANGED, UP_TO_DATE);
        return now.state().isPresent()
                && now.sync().due().isEmpty()
                && (now.continues() || now.sync().vanished().isEmpty())
                && now.sync().chosen().stream().noneMatch(shard -> shard.stamp().isEmpty())
                && !workspace.options().get(Keys.REBUILD)
                && !(now.isMigration() && workspace.options().states(Keys.BACKFILL))
                && layout.isInPlace(now.slots().layout())
                && isSealed();
    }

    /** Whether the checkpoint is of this definition, these checks and the table's present files. */
    private boolean isSealed() {
        return target.checkpoint()
                .filter(made -> made.kind().equals(Standing.kind(step, target))
                        && made.isOf(
                                standing().reading(), checks, target.table().orElseThrow()))
                .isPresent();
    }

    @Override
    public Promise check(Upstream upstream) {
        Dataset<Row> rows = workspace
                .spark()
                .createDataFrame(
                        List.of(), staysAsItIs() ? target.table().orElseThrow().schema() : work().schema());
        checks.validate(rows);
        if (!staysAsItIs() && work().isByShard()) {
            LayoutWriter.checkCount(
                    work().layout(),
                    standing().sync().held().stream()
                            .map(shard -> standing().slots().partition(shard.slot()))
                            .filter(values -> !values.isEmpty()));
        }
        return new Promise(rows, staysAsItIs() ? target.layout() : work().layout(), false);
    }

    @Override
    public Optional<Forecast> plan(Upstream upstream, Outcome outcome) {
        if (isCurrent(outcome)) {
            return Optional.empty();
        }
        Work due = work();
        Sync sync = due.standing().sync();
        ShardListing survey = due.standing().survey();
        prepare(due, outcome);
        outcome.replaced(due.days());
        long copied = due.due().stream()
                .filter(shard -> due.isByShard() && due.reader().fits(shard))
                .count();
        outcome.read(survey.bytes(due.due()));
        outcome.detail(Words.count(sync.chosen().size(), due.standing().isMigration() ? "shard" : "file") + " of "
                + Words.bytes(survey.bytes(sync.chosen()))
                + (due.standing().isMigration()
                        ? " for " + Days.unionOf(sync.chosen().stream().map(ListedShard::days))
                        : "")
                + "; "
                + copied + " to copy, " + (due.due().size() - copied) + " to rewrite");
        Schemas.eras(
                        due.reader().schemas(sync.chosen(), due.standing().ledger()).stream()
                                .map(shard -> new Named<>(
                                        due.standing().isMigration()
                                                ? shard.getKey().slot().toString()
                                                : shard.getKey().name(),
                                        shard.getValue()))
                                .toList(),
                        Naming.of(settings))
                .forEach(era -> outcome.detail("schema " + era));
        outcome.detail("columns: "
                + Stream.of(due.schema().fields())
                        .map(field -> field.name() + " " + field.dataType().simpleString())
                        .collect(Collectors.joining(", ")));
        return Optional.of(new Forecast(
                        due.days(), survey.bytes(due.due()), Optional.empty(), Sync.provisionalFrom(sync.held())))
                .filter(forecast -> due.changesRows());
    }

    /** Reports the work, and lays out anew the rows that stay, unless this is a plan. */
    private void prepare(Work due, Outcome outcome) {
        due.reader().warnings().forEach(outcome::warn);
        if (!due.retyped().isEmpty()) {
            outcome.warn("every row is rewritten, to change " + Words.some(due.retyped()));
        }
        boolean whole = !due.standing().continues() || workspace.options().get(Keys.REBUILD);
        outcome.decide(
                !due.changesRows() ? Action.UNCHANGED : whole ? Action.BUILT : Action.REFRESHED,
                due.changesRows() ? due.reason() : UP_TO_DATE);
        if (due.standing().continues()) {
            Set<String> had = Schemas.leaves(
                            SparkTypes.fromSpark(target.table().orElseThrow().schema()), Naming.PLAIN)
                    .keySet();
            List<String> gained = Schemas.leaves(SparkTypes.fromSpark(due.schema()), Naming.PLAIN).keySet().stream()
                    .filter(path -> !had.contains(path))
                    .toList();
            if (!gained.isEmpty()) {
                outcome.warn("new in the table, and NULL in its earlier rows: " + Words.some(gained));
            }
            if (!due.rewritesTable()) {
                layout.apply(due.layout(), outcome);
            }
        }
    }

    @Override
    public void run(Outcome outcome) {
        if (isCurrent(outcome)) {
            return;
        }
        Work due = work();
        prepare(due, outcome);
        if (due.standing().continues()) {
            target.foreignWrites()
                    .ifPresent(foreign -> outcome.warn(foreign + "; verify names what now differs from the shards"));
        }
        if (!due.changesRows() && isSealed() && due.standing().state().isPresent()) {
            return;
        }
        Optional<IngestState> stored =
                due.standing().state().filter(state -> due.standing().continues());
        IngestState state = new IngestState(
                stored.map(IngestState::ledger).orElse(Ledger.EMPTY),
                Naming.of(settings).renames(),
                stored.map(IngestState::unproven).orElse(Digest.EMPTY));
        for (List<ListedShard> shards : batches(due)) {
            state = commit(due, shards, state, outcome);
        }
        target.state().tidy(List.of(), List.of());
        if (!due.due().isEmpty()) {
            outcome.detail("proven before the commit: the rows and digest of "
                    + Words.count(due.due().size(), due.standing().isMigration() ? "shard" : "file"));
        }
    }

    private IngestState commit(Work due, List<ListedShard> shards, IngestState before, Outcome outcome) {
        TableWrite write =
                target.begin(due.schema(), due.layout(), due.standing().slots().names());
        Batch batch = new Batch(workspace, target, write, due, shards);
        try {
            try {
                batch.checkWithinPartition();
                batch.write();
                batch.prove();
            } finally {
                // A shard that changed under the read is the likelier cause of any failure, and the one to report.
                batch.checkListedAsBefore(
                        ShardListing.of(workspace, step, target.partition().orElse("")));
            }
            batch.checkTablesUnchanged();
            batch.checkNoneShrank(before.ledger());
            keepAside(due.reader().badRecords(), outcome);
            checks.and(target.constraints()).run(() -> target.readAfter(write, batch.added(), batch.removed()));
        } catch (Exception e) {
            target.discard(batch.added());
            throw e;
        }
        IngestState state = batch.recordIn(before);
        int unfinishedFrom = Sync.provisionalFrom(
                state.ledger().receipts().stream().map(Ledger.Receipt::shard).toList());
        target.commit(
                write,
                batch.added(),
                batch.removed(),
                Optional.of(state),
                Optional.empty(),
                Checkpoint.of(
                        Standing.kind(step, target),
                        due.standing().reading(),
                        checks.fingerprint(),
                        unfinishedFrom,
                        Optional.empty()));
        outcome.wrote(batch.rows());
        outcome.read(due.standing().survey().bytes(shards));
        outcome.replaced(Days.unionOf(shards.stream().map(ListedShard::days)));
        return state;
    }

    /** One batch where the table is only right, or only known to pass its checks, with all of the work done. */
    private List<List<ListedShard>> batches(Work due) {
        boolean whole = due.rewritesTable()
                || checks.readRows()
                || due.standing().replacesPartition()
                || Standing.kind(step, target).equals(Checkpoint.LOAD);
        int most = Integer.parseInt(workspace.spark().conf().get(BATCH_SETTING, String.valueOf(BATCH_SHARDS)));
        List<List<ListedShard>> batches = new ArrayList<>(List.of(new ArrayList<>()));
        long bytes = 0;
        for (ListedShard shard : due.due()) {
            if (!whole && (batches.get(batches.size() - 1).size() >= most || bytes >= BATCH_BYTES)) {
                batches.add(new ArrayList<>());
                bytes = 0;
            }
            batches.get(batches.size() - 1).add(shard);
            bytes += due.standing().survey().shard(shard).bytes();
        }
        return batches;
    }

    private void keepAside(List<BadRecord> records, Outcome outcome) {
        if (!records.isEmpty()) {
            Path file = target.state().path("bad-records/" + workspace.id() + ".jsonl");
            workspace
                    .storage()
                    .write(
                            file,
                            records.stream()
                                    .map(record -> Json.write(record) + "\n")
                                    .collect(Collectors.joining())
                                    .getBytes(StandardCharsets.UTF_8));
            outcome.warn("bad records are kept aside in " + Storage.display(file) + "; the first is "
                    + records.get(0).toError().problem());
            outcome.detail(Words.count(records.size(), "bad record") + " kept aside");
        }
    }

    @Override
    public void verify(Outcome outcome) {
        target.made();
        Standing now = standing();
        now.report(Gaps.REPORT, target.layout(), outcome);
        target.reached("verifying");
        // Bad records that runs have kept aside, a few each, are not in the table and are not held against it.
        Settings lenient = settings.get(Keys.MAX_BAD_RECORDS) > 0
                ? settings.with(Keys.MAX_BAD_RECORDS, Integer.MAX_VALUE)
                : settings;
        new Audit(
                        workspace,
                        target,
                        now,
                        new ConformedReader(workspace, lenient, place, now.survey(), now.slots(), now.declared()))
                .run(outcome);
    }
}
