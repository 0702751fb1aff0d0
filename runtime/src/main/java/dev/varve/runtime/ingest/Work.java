package dev.varve.runtime.ingest;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.TableName;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.Schemas;
import dev.varve.planner.migration.Sync;
import dev.varve.runtime.layout.Relayout;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/**
 * What a run must write to a migrated or loaded table, once the shards that matter have been opened.
 *
 * @param due the shards to write
 * @param carried the slots whose rows have no shard to come from, and must be rewritten from the table itself
 * @param retyped the columns whose type changes, which rewrites every row in one commit
 * @param rewritesTable whether the table exists and all its files go
 */
record Work(
        Standing standing,
        ConformedReader reader,
        List<ListedShard> due,
        List<ListedShard.Slot> carried,
        List<String> retyped,
        boolean rewritesTable,
        TableLayout layout,
        String reason) {
    static Work of(
            Workspace workspace, Target target, Settings settings, Place place, Standing standing, StepLayout stated) {
        Sync sync = standing.sync();
        ConformedReader reader = new ConformedReader(
                workspace, settings, place, standing.survey(), standing.slots(), standing.declared());
        boolean rebuild = workspace.options().get(Keys.REBUILD);
        Optional<Days> asked = workspace.options().find(Keys.BACKFILL).filter(days -> standing.isMigration());
        Set<ListedShard> due = new HashSet<>(rebuild || !standing.continues() ? sync.chosen() : sync.due());
        asked.ifPresent(days -> {
            due.addAll(sync.chosen());
            due.removeIf(shard -> !shard.days().overlaps(days));
        });
        List<ListedShard> unsure = sync.chosen().stream()
                .filter(shard -> shard.stamp().isEmpty() && !due.contains(shard) && asked.isEmpty())
                .toList();
        Ledger ledger = standing.continues() ? standing.ledger() : Ledger.EMPTY;
        Type.Struct existing =
                standing.continues() ? standing.slots().without(target.table().orElseThrow()) : Type.Struct.EMPTY;

        target.reached("reading schemas");
        reader.open(Stream.concat(due.stream(), unsure.stream())
                .sorted(Comparator.comparing(ListedShard::slot))
                .toList());
        reader.reconcile(sync.chosen(), ledger, existing, standing.hasUnaccountedRows(target));
        TableLayout layout = layout(standing.slots(), stated, reader);
        target.partition().ifPresent(id -> checkPartition(target, layout, id));
        reader.retain(layout);
        Map<ListedShard.Slot, Ledger.Receipt> receipts = ledger.bySlot();
        Map<Integer, Digest> digests = Digest.byTag(reader.read(unsure, shard -> true));
        IntStream.range(0, unsure.size())
                .filter(i -> !digests.getOrDefault(i, Digest.EMPTY)
                        .equals(digestOf(Objects.requireNonNull(
                                receipts.get(unsure.get(i).slot())))))
                .forEach(i -> due.add(unsure.get(i)));

        List<String> retyped = Schemas.retyped(existing, SparkTypes.fromSpark(reader.stored()));
        boolean reread = ledger.receipts().stream()
                .anyMatch(receipt -> !receipt.reading().equals(standing.reading()));
        List<ListedShard.Slot> carried = List.of();
        // A table cannot be laid out by a column before it has it.
        boolean lacksColumn = standing.continues()
                && !List.of(target.table().orElseThrow().schema().fieldNames()).containsAll(layout.ownColumns());
        boolean rewrites = !retyped.isEmpty() || reread || lacksColumn;
        if (rewrites) {
            due.addAll(sync.chosen());
            reader.open(sync.chosen());
            reader.reconcile(sync.chosen(), ledger, existing, standing.hasUnaccountedRows(target));
            if (standing.continues() && !standing.isMigration()) {
                Relayout.refuseNewIngestion(target, layout);
            }
            Set<ListedShard.Slot> sourced = due.stream().map(ListedShard::slot).collect(Collectors.toSet());
            carried = FilesByShard.of(target, standing.slots()).slots().stream()
                    .filter(slot -> !sourced.contains(slot))
                    .toList();
        }
        List<ListedShard> ordered = sync.chosen().stream().filter(due::contains).toList();
        String reason = target.table().isEmpty()
                ? "the table is new"
                : rebuild
                        ? "a rebuild was asked for"
                        : asked.isPresent()
                                ? "a backfill was asked for"
                                : reread
                                        ? "its definition changed"
                                        : !standing.continues()
                                                ? "its files or its definition changed"
                                                : arrivals(
                                                        ordered, receipts, standing.isMigration() ? "shard" : "file");
        return new Work(
                standing,
                reader,
                ordered,
                carried,
                retyped,
                rewrites || (!standing.continues() && target.table().isPresent()),
                layout,
                reason);
    }

    private static TableLayout layout(Slots slots, StepLayout stated, ConformedReader reader) {
        TableLayout layout = stated.over(
                slots.areShards() ? reader.stored().merge(slots.columns(), false) : reader.stored(), slots.layout());
        // A partition of one shard is as long as the shard, whatever was said.
        return slots.areShards() && layout.partitionColumns().equals(slots.names())
                ? new TableLayout(
                        slots.partitioning(),
                        layout.zone(),
                        slots.names(),
                        layout.cluster(),
                        layout.expire(),
                        layout.requireFilter(),
                        layout.expiredBefore(),
                        layout.declared())
                : layout;
    }

    private static void checkPartition(Target target, TableLayout layout, String id) {
        new Partitions(layout).check(TableName.of(target.name()).table(), id);
        if (layout.partitioning().kind() == Partitioning.Kind.INGESTION && id.startsWith("_")) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB, "no row is loaded at the time " + id, "name an hour, day, month or year");
        }
    }

    /** Whether each slot owns whole files, in no order. */
    boolean isByShard() {
        return layout.partitionColumns().equals(standing.slots().names())
                && layout.cluster().isEmpty();
    }

    static Digest digestOf(Ledger.Receipt receipt) {
        return Digest.parse(receipt.rows(), receipt.digest());
    }

    private static String arrivals(List<ListedShard> due, Map<ListedShard.Slot, Ledger.Receipt> receipts, String noun) {
        long known =
                due.stream().filter(shard -> receipts.containsKey(shard.slot())).count();
        return Stream.of(Words.count(due.size() - known, "new " + noun), Words.count(known, "changed " + noun))
                .filter(part -> !part.startsWith("0"))
                .collect(Collectors.joining(" and "));
    }

    boolean changesRows() {
        return !due.isEmpty() || !carried.isEmpty();
    }

    Days days() {
        return Days.unionOf(due.stream().map(ListedShard::days));
    }

    /** The table's columns: those of its files, then the slots'. */
    StructType schema() {
        return reader.stored().merge(standing.slots().columns(), false).asNullable();
    }
}
