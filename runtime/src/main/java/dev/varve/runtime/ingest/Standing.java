package dev.varve.runtime.ingest;

import dev.varve.api.Gaps;
import dev.varve.api.Ingest;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.formats.Declared;
import dev.varve.connectors.formats.SchemaFile;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.migration.Ledger;
import dev.varve.planner.migration.ListedShard;
import dev.varve.planner.migration.Sync;
import dev.varve.runtime.layout.StepLayout;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.Checkpoint;
import dev.varve.runtime.state.Json;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * How a migrated or loaded table stands to its shards, from listings and its ledger alone.
 *
 * @param continues whether the table's rows stay unless a shard replaces them; otherwise they all go
 * @param state the table's state, if it has rows that go on and the state is not lost
 * @param reading a fingerprint of the options that shards are read with
 */
record Standing(
        ShardListing survey,
        Slots slots,
        Optional<Declared> declared,
        boolean continues,
        boolean replacesPartition,
        Optional<IngestState> state,
        String reading,
        Sync sync,
        List<String> warnings) {
    static Standing of(Workspace workspace, Target target, Ingest<?> step, StepLayout layout, Place place) {
        Settings settings = step.settings();
        String kind = kind(step, target);
        if (target.partition().isPresent()
                && target.table().isPresent()
                && target.checkpoint()
                        .filter(made -> made.stepKind().equals(Checkpoint.LOAD))
                        .isEmpty()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    "only a table that load made can be loaded one partition at a time",
                    "load into a table of its own; for a migrated table, export the shard again");
        }
        target.guard(kind);
        ShardListing survey = Places.at(
                place.at(Keys.FROM),
                () -> ShardListing.of(workspace, step, target.partition().orElse("")));
        Slots slots = step instanceof Load
                ? Slots.ofFiles(workspace, layout)
                : Slots.ofShards(settings, survey.grain(), place);
        Optional<Declared> declared = Places.at(place.at(Keys.SCHEMA), () -> settings.find(Keys.SCHEMA)
                .map(schema -> SchemaFile.read(workspace.storage(), workspace.folder(), workspace.fill(schema))));
        String reading = workspace.fingerprint(
                Stream.of(
                                Keys.CHECKS,
                                Keys.LAYOUT,
                                Keys.EXTRACT,
                                Keys.FROM,
                                Keys.GAPS,
                                Keys.MODE,
                                Keys.JDBC,
                                Keys.MAX_BAD_RECORDS,
                                Keys.SCHEMA)
                        .reduce(settings, Settings::without, (one, other) -> other),
                declared.map(Json::write),
                settings.states(Keys.DERIVE) || settings.states(Keys.TYPES) ? workspace.zone() : "");

        Optional<Checkpoint> checkpoint = target.checkpoint()
                .filter(made -> made.kind().equals(kind)
                        || (made.kind().equals(Checkpoint.LOAD) && kind.equals(Checkpoint.APPEND)));
        Optional<IngestState> state = checkpoint.flatMap(made -> target.state().read(made.state(), IngestState.class));
        if (checkpoint.isPresent()
                && slots.areShards()
                && !slots.describe(
                        target.table().orElseThrow(),
                        state.map(IngestState::ledger).orElse(Ledger.EMPTY))) {
            target.refuseLoss(
                    target.name() + " has other columns for each row's shard, and this step would make it anew by "
                            + slots.columns().simpleString());
            checkpoint = Optional.empty();
            state = Optional.empty();
        }
        if (checkpoint.isPresent() && state.isEmpty() && kind.equals(Checkpoint.APPEND)) {
            target.refuseLoss(
                    "the ledger of " + target.name() + " is lost, so nothing tells which files it already holds");
            checkpoint = Optional.empty();
        }
        if (survey.shards().isEmpty() && checkpoint.isEmpty()) {
            throw survey.nothingFound().at(place.at(Keys.FROM));
        }
        List<String> warnings = new ArrayList<>();
        Ledger ledger = state.map(IngestState::ledger).orElse(Ledger.EMPTY);
        List<ListedShard> listed = new ArrayList<>(survey.shards().keySet());
        boolean replacesPartition = target.partition().isPresent() && settings.get(Keys.MODE) != LoadMode.APPEND;
        if (replacesPartition) {
            ledger = Ledger.EMPTY;
        } else if (kind.equals(Checkpoint.APPEND)) {
            listed = notYetAppended(listed, ledger, warnings);
        } else if (checkpoint.isPresent() && state.isEmpty() && kind.equals(Checkpoint.MIGRATE)) {
            warnings.add("its ledger is lost, so every shard is proven again; days without a shard keep their rows");
            Set<ListedShard.Slot> held = FilesByShard.of(target, slots).bySlot().keySet();
            // The rows there may be a final shard's, which a provisional one must not replace.
            listed.removeIf(shard -> shard.rank() > 0 && held.contains(shard.slot()));
        }
        return new Standing(
                survey,
                slots,
                declared,
                checkpoint.isPresent() && !kind.equals(Checkpoint.LOAD),
                replacesPartition,
                state,
                reading,
                Sync.of(listed, ledger, reading),
                warnings);
    }

    /** A table that is loaded one partition at a time has rows that no one run can make again. */
    static String kind(Ingest<?> step, Target target) {
        return step instanceof Load
                        && (step.settings().get(Keys.MODE) == LoadMode.APPEND
                                || target.partition().isPresent())
                ? Checkpoint.APPEND
                : step.kind();
    }

    /** A file is known by its path or, if it has moved, by its name, size and time. */
    private static List<ListedShard> notYetAppended(List<ListedShard> listed, Ledger ledger, List<String> warnings) {
        Map<ListedShard.Slot, Ledger.Receipt> held = ledger.bySlot();
        Set<ListedShard.Slot> present = listed.stream().map(ListedShard::slot).collect(Collectors.toSet());
        Set<String> moved = ledger.receipts().stream()
                .map(Ledger.Receipt::shard)
                .filter(file -> !present.contains(file.slot()))
                .map(file -> file.slot().origin() + file.stamp())
                .collect(Collectors.toSet());
        List<String> changed = listed.stream()
                .filter(file -> held.containsKey(file.slot())
                        && !held.get(file.slot()).shard().stamp().equals(file.stamp()))
                .map(ListedShard::name)
                .toList();
        if (!changed.isEmpty()) {
            warnings.add("changed since they were appended, and not appended again: " + Words.some(changed));
        }
        return listed.stream()
                .filter(file -> !held.containsKey(file.slot())
                        && !moved.contains(file.slot().origin() + file.stamp()))
                .toList();
    }

    Ledger ledger() {
        return state.map(IngestState::ledger).orElse(Ledger.EMPTY);
    }

    /** Whether the table has rows that stay, of whose shards the ledger knows nothing. */
    boolean hasUnaccountedRows(Target target) {
        Set<ListedShard.Slot> known = ledger().bySlot().keySet();
        return continues
                && isMigration()
                && (FilesByShard.areInTheLog(target, slots)
                        ? !known.containsAll(FilesByShard.of(target, slots).slots())
                        : DataFile.rows(target.files())
                                != ledger().receipts().stream()
                                        .mapToLong(Ledger.Receipt::rows)
                                        .sum());
    }

    boolean isMigration() {
        return survey.grain().isPresent();
    }

    /** Reports what the listing shows. Throws for gaps, if they are declared a failure. */
    void report(Gaps onGaps, TableLayout layout, Outcome outcome) {
        warnings.forEach(outcome::warn);
        if (!isMigration()) {
            return;
        }
        List<String> gaps = sync.gaps();
        if (!gaps.isEmpty() && onGaps == Gaps.FAIL) {
            throw new VarveException(
                    ErrorCode.MISSING_SHARDS,
                    "there is no shard for " + String.join(", ", gaps),
                    "export what is missing, or set gaps to report");
        }
        list("no shard for ", gaps, outcome::warn);
        list(
                "skipped, as not fitting the pattern: ",
                survey.nearMisses().stream()
                        .map(miss -> miss.name() + " (" + miss.value() + ")")
                        .toList(),
                outcome::warn);
        list(
                "passed over for an earlier pattern's rows: ",
                sync.passedOver().stream().map(ListedShard::name).toList(),
                outcome::warn);
        list(
                "provisional until an earlier pattern's shard arrives: ",
                sync.held().stream()
                        .filter(shard -> shard.rank() > 0)
                        .map(ListedShard::slot)
                        .toList(),
                outcome::warn);
        list(
                "the shards are gone, and their rows stay, for ",
                Days.unionOf(sync.vanished().stream()
                                .filter(shard -> layout.expiredBefore()
                                        .map(LocalDateTime::parse)
                                        .filter(shard.slot().start()::isBefore)
                                        .isEmpty())
                                .map(ListedShard::days))
                        .spans(),
                outcome::warn);
        list(
                "much older than their shard's first part, so likely left over from an older export, and migrated with it: ",
                sync.chosen().stream()
                        .flatMap(shard -> survey.shard(shard).leftovers().stream())
                        .toList(),
                outcome::warn);
    }

    private static void list(String heading, List<?> items, Consumer<String> warnings) {
        if (!items.isEmpty()) {
            warnings.accept(heading + Words.some(items, 20));
        }
    }
}
