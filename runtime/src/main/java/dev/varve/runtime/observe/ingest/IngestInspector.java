package dev.varve.runtime.observe.ingest;

import com.google.common.base.Suppliers;
import com.google.common.collect.Sets;
import dev.varve.api.Ingest;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Type;
import dev.varve.connectors.bigquery.BigQueryTable;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.formats.DeclaredSchema;
import dev.varve.connectors.formats.Part;
import dev.varve.connectors.formats.SchemaFile;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.text.Remark;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.ErasureObserver.Absentees;
import dev.varve.planner.migration.Expectations;
import dev.varve.planner.migration.IngestFacts;
import dev.varve.planner.migration.IngestObserver;
import dev.varve.planner.migration.IngestStatus;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.Schemas;
import dev.varve.planner.migration.ShardKey;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.protect.StepProtection;
import dev.varve.runtime.observe.shards.ArrivingFiles;
import dev.varve.runtime.observe.shards.ConformedReader;
import dev.varve.runtime.observe.shards.ShardKeyColumns;
import dev.varve.runtime.observe.shards.ShardListing;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.store.Postponed;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.StepLayout;
import dev.varve.runtime.observe.table.Target;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** One version of a migrated or loaded table, with the shards that were listed for it. It answers the planner's questions, and writes nothing. */
public final class IngestInspector implements IngestObserver {
    public final ShardListing listing;
    public final ShardKeyColumns keyColumns;
    public final Optional<IngestState> state;
    public final IngestFacts facts;
    public final StepProtection protection;
    public final ShardReads reads;
    private final Set<ListedShard> arriving;

    private final Requests requests;
    private final Catalog catalog;
    private final Target target;
    private final StepLayout stated;
    private final Function<Settings, ConformedReader> readers;
    private final Supplier<ConformedReader> reader;
    private final Supplier<Optional<BigQueryTable.Definition>> definition = Suppliers.memoize(this::latestDefinition);
    private TableLayout layout = TableLayout.NONE;

    IngestInspector(
            Catalog catalog,
            Target target,
            Ingest<?> step,
            StepLayout stated,
            Checks checks,
            Place place,
            Requests requests) {
        RunContext run = target.run();
        Settings settings = step.settings();
        this.catalog = catalog;
        this.target = target;
        this.stated = stated;
        this.requests = requests;
        this.protection = StepProtection.of(catalog.storage(), target, settings, place);
        Expectations expected = Expectations.of(step, place);
        this.listing = place.at(Keys.FROM)
                .within(() ->
                        ShardListing.of(catalog, run, step, target.partition().orElse("")));
        this.reads = new ShardReads(catalog, target, listing, requests);
        this.keyColumns = step instanceof Load && !Expectations.takesSnapshots(step)
                ? ShardKeyColumns.ofFiles(run, stated)
                : ShardKeyColumns.ofShards(settings, listing.grain(), place);
        Optional<DeclaredSchema> declared = place.at(Keys.SCHEMA).within(() -> settings.find(Keys.SCHEMA)
                .map(schema -> SchemaFile.read(catalog.storage(), catalog.base(), run.fill(schema))));
        this.readers = given -> new ConformedReader(catalog, run, given, place, listing, keyColumns, declared)
                .guarded(protection, requests.isEmpty() ? Optional.empty() : Optional.of(requests::mark))
                .settled(hasItsDefinition());
        this.reader = Suppliers.memoize(() -> readers.apply(settings));
        this.state = IngestState.of(target);
        Optional<Ledger> ledger = state.map(IngestState::ledger);
        Settings ofReading = settings.decidingRows()
                .without(Keys.BIGQUERY)
                .without(Keys.FROM, Keys.JDBC, Keys.GAPS, Keys.UNTIL, Keys.MAY_SHRINK, Keys.CHANGED, Keys.MODE)
                .without(Keys.EVENT_TIME, Keys.MAX_BAD_RECORDS, Keys.ERASE, Keys.PROTECT, Keys.SCHEMA);
        Object zone = settings.states(Keys.DERIVE) || settings.states(Keys.TYPES) ? run.zone() : "";
        String reading = run.variables().fingerprint(ofReading, declared.map(Json::write), zone);
        // A table that is loaded one partition at a time has rows that no one run can make again.
        boolean appends = step instanceof Load && settings.get(Keys.MODE) == LoadMode.APPEND;
        String usual = Expectations.takesSnapshots(step) ? Checkpoint.MIGRATE : step.kind();
        String kind = appends || target.partition().isPresent() ? Checkpoint.APPEND : usual;
        this.arriving = arriving(step, appends, ledger);
        this.facts = new IngestFacts(
                new StepFacts(
                        kind,
                        reading + protection.fingerprint(),
                        checks.fingerprint(),
                        target.facts(),
                        stated.isInPlace(keyColumns.layout()),
                        List.of(),
                        run.request()),
                listing.shards().keySet().stream()
                        .filter(shard -> !arriving.contains(shard))
                        .toList(),
                ledger,
                state.flatMap(IngestState::altered).orElse(List.of()),
                target.table()
                        .filter(table ->
                                keyColumns.areShards() && !keyColumns.describe(table, ledger.orElse(Ledger.EMPTY)))
                        .map(table -> keyColumns.columns().simpleString()),
                target.partition().isPresent() && !appends,
                expected,
                ledger.stream()
                        .flatMap(held -> held.shards().stream())
                        .filter(shard -> keyColumns.areShards() && !listing.couldList(shard))
                        .map(ListedShard::slot)
                        .collect(Collectors.toSet()),
                listing.misnamed(),
                requests.facts(state),
                arriving.stream().map(ListedShard::slot).collect(Collectors.toSet()));
    }

    /** Postpones the table where it cannot do without them. */
    private Set<ListedShard> arriving(Ingest<?> step, boolean appends, Optional<Ledger> ledger) {
        if (step instanceof Load && !appends) {
            ArrivingFiles.awaitAll(catalog, target.run(), target.name(), listing);
            return Set.of();
        }
        Set<ListedShard> held = Set.copyOf(ledger.orElse(Ledger.EMPTY).shards());
        Set<ListedShard> left = ArrivingFiles.among(catalog, target.run(), target.name(), listing, held);
        if (ledger.isEmpty()
                && !left.isEmpty()
                && left.size() == listing.shards().size()) {
            throw new Postponed(ArrivingFiles.describe(left));
        }
        return left;
    }

    /** What deserves a look in the listing. */
    List<String> remarks() {
        List<String> remarks = new ArrayList<>(listing.remarks());
        if (!arriving.isEmpty()) {
            remarks.add(ArrivingFiles.describe(arriving));
        }
        return remarks;
    }

    private boolean hasItsDefinition() {
        return facts.step().hasItsDefinition();
    }

    /** With the schema of the last {@link #reconcile}. */
    public ConformedReader reader() {
        return reader.get();
    }

    /** Another reader of the same shards, which has opened none. */
    ConformedReader newReader(Settings settings) {
        return readers.apply(settings);
    }

    /** Another reader of the same shards, which has opened them all. */
    ConformedReader readerOf(Settings settings, IngestStatus status, List<ListedShard> shards) {
        ConformedReader other = newReader(settings);
        other.open(shards);
        Type.Struct stored = keyColumns.without(target.table().orElseThrow());
        other.reconcile(shards, status.known().orElse(Ledger.EMPTY), renames(), stored, hasUnaccountedRows(status));
        other.retain(target.layout());
        return other;
    }

    public TableLayout layout() {
        return layout;
    }

    /** Whether each shard key owns whole files, in no order. */
    public boolean isByShard() {
        return layout.partitionColumns().equals(keyColumns.names())
                && layout.cluster().isEmpty();
    }

    /** The table's columns: those of its files, then the shard keys'. */
    public StructType schema() {
        return reader().stored().merge(keyColumns.columns(), false).asNullable();
    }

    @Override
    public Optional<String> foreignWrites() {
        return target.foreignWrites();
    }

    @Override
    public List<ShardKey> heldKeys() {
        return FilesByShard.of(target, keyColumns).keys();
    }

    @Override
    public List<ShardKey> alteredKeys() {
        return new Audit(target, this).altered();
    }

    @Override
    public SchemaChange reconcile(IngestStatus status, List<ListedShard> opened) {
        if (listing.shards().isEmpty() && !status.continues()) {
            throw listing.nothingFound()
                    .at(stated.table().at(stated.step().kind()).at(Keys.FROM));
        }
        Optional<TableVersion> staying = target.table().filter(table -> status.continues());
        Type.Struct existing = staying.map(keyColumns::without).orElse(Type.Struct.EMPTY);
        target.reached("reading schemas");
        reader().defineAs(facts.step().definition());
        reader().open(opened);
        opened.forEach(this::refuseBlankLines);
        List<ListedShard> all = Stream.concat(status.diff().chosen().stream(), opened.stream())
                .distinct()
                .toList();
        Map<String, String> renamed = status.continues() ? renames() : Map.of();
        reader().reconcile(all, status.ledger(), renamed, existing, hasUnaccountedRows(status));
        layout = wantedLayout();
        target.partition().ifPresent(this::checkPartition);
        reader().retain(layout);
        requests.check(reader().clearColumns());
        List<String> rewritten = new ArrayList<>(reader().changes().retyped(existing));
        if (staying.isEmpty()) {
            return new SchemaChange(rewritten, List.of(), false, List.of());
        }
        rewritten.addAll(protection.changes(reader().protector()));
        StructType stored = staying.get().schema();
        Set<String> gained = Sets.difference(
                paths(SparkTypes.fromSpark(schema())), paths(reader().changes().renamed(SparkTypes.fromSpark(stored))));
        return new SchemaChange(
                rewritten,
                List.copyOf(gained),
                !List.of(stored.fieldNames()).containsAll(layout.ownColumns()),
                reader().changes().reconciled().lost());
    }

    private void refuseBlankLines(ListedShard shard) {
        for (Part part : reader().contents(shard).parts()) {
            if (part.remarks().contains(Remark.BLANK_LINES)) {
                throw ErrorCode.AMBIGUOUS_DATA.failure(
                        part.file() + " has blank lines, which may be NULLs of its one column",
                        "if they are, give a schema file; to skip them, give skipRows, with the number of lines above the header");
            }
        }
    }

    @Override
    public List<String> proofs(List<ListedShard> shards) {
        return reads.answerInBatches(reader(), shards, batch -> {
            Map<Integer, Digest> digests = Digest.byTag(reader().proofs(batch, shard -> true));
            return IntStream.range(0, batch.size())
                    .mapToObj(tag -> digests.getOrDefault(tag, Digest.EMPTY))
                    .map(digest -> Ledger.proof(digest.rows(), digest.text()))
                    .toList();
        });
    }

    @Override
    public List<String> filesHolding(List<Ledger.Receipt> receipts) {
        Map<DataFile, Digest> digests = new HashMap<>();
        Set<DataFile> found = new LinkedHashSet<>();
        for (Ledger.Receipt receipt : receipts) {
            target.files().stream()
                    .filter(file -> !found.contains(file) && file.rows().orElse(-1) == receipt.rows())
                    .filter(file ->
                            digests.computeIfAbsent(file, this::digestOf).equals(Audit.digestOf(receipt)))
                    .findFirst()
                    .ifPresent(found::add);
        }
        return found.stream().map(DataFile::id).toList();
    }

    private Digest digestOf(DataFile file) {
        return Digest.of(protection.held().proofOfStored(target.readOwn(List.of(file))));
    }

    @Override
    public List<Named<List<ListedShard>>> predecessors() {
        return new Predecessors(catalog, target.run()).of(listing);
    }

    @Override
    public boolean requestsWithdrawn() {
        return requests.withdrawn(state.orElseThrow());
    }

    @Override
    public boolean requestsSurelyWithdrawn() {
        return new ErasureInspector(target, protection.held(), requests).surelyWithdrawn(state.orElseThrow());
    }

    @Override
    public List<Absentees> absentees(List<ListedShard> shards) {
        reader().open(shards);
        ErasureInspector erasure = new ErasureInspector(target, protection.held(), requests);
        return reads.answerInBatches(
                reader(), shards, batch -> erasure.absentees(reader().clear(batch, shard -> true), batch.size()));
    }

    /** What the latest of its tables in BigQuery says about itself now. */
    Optional<BigQueryTable.Definition> definitionInBigQuery() {
        return definition.get();
    }

    private Optional<BigQueryTable.Definition> latestDefinition() {
        return listing.shards().keySet().stream()
                .filter(shard -> listing.shard(shard).bigQuery().isPresent())
                .max(Comparator.comparing((ListedShard shard) -> -shard.rank()).thenComparing(ListedShard::slot))
                .flatMap(shard -> listing.shard(shard).bigQuery())
                .flatMap(BigQueryTable::definition);
    }

    private static Set<String> paths(Type.Struct schema) {
        return Schemas.leaves(schema, Naming.PLAIN).keySet();
    }

    Map<String, String> renames() {
        return state.map(IngestState::renames).orElse(Map.of());
    }

    /** Whether the table has rows that stay, of whose shards the ledger knows nothing. */
    private boolean hasUnaccountedRows(IngestStatus status) {
        if (!status.continues() || !facts.isMigration()) {
            return false;
        }
        Ledger ledger = status.ledger();
        return FilesByShard.areInTheLog(target, keyColumns)
                ? !ledger.byKey().keySet().containsAll(heldKeys())
                : DataFile.rows(target.files())
                        != ledger.receipts().stream()
                                .mapToLong(Ledger.Receipt::rows)
                                .sum();
    }

    private TableLayout wantedLayout() {
        TableLayout wanted = stated.over(
                keyColumns.areShards() ? reader().stored().merge(keyColumns.columns(), false) : reader().stored(),
                keyColumns.layout());
        // A partition of one shard is as long as the shard, whatever was said.
        boolean byShard = keyColumns.areShards() && wanted.partitionColumns().equals(keyColumns.names());
        return byShard ? wanted.by(keyColumns.partitioning()) : wanted;
    }

    private void checkPartition(String id) {
        new Partitions(layout).check(TableName.of(target.name()).table(), id);
        if (layout.partitioning().kind() == Partitioning.Kind.INGESTION && id.startsWith("_")) {
            throw ErrorCode.INVALID_JOB.failure(
                    "a table that is partitioned by ingestion time has no partition " + id,
                    "name an hour, day, month or year");
        }
    }
}
