package dev.varve.planner.migration;

import dev.varve.api.Gaps;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.report.Action;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.Decision;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.Checkpoint;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Decides which shards or files a run writes to a migrated or loaded table. */
public final class IngestPlanner {
    private IngestPlanner() {}

    /** It asks nothing where the listing shows that there is nothing to do. */
    public static Decision<IngestWork> decide(IngestFacts facts, Answers<? extends IngestObserver> answers) {
        StepFacts step = facts.step();
        IngestStatus status = IngestStatus.of(facts, answers);
        Sync sync = status.sync();
        if (facts.isMigration() && facts.onGaps() == Gaps.FAIL && !sync.gaps().isEmpty()) {
            throw new VarveException(
                    ErrorCode.MISSING_SHARDS,
                    "there is no shard for " + String.join(", ", sync.gaps()),
                    "export what is missing, or set gaps to report");
        }
        List<String> warnings = new ArrayList<>(status.warnings());
        Optional<Days> asked = step.request().backfill().filter(days -> facts.isMigration());
        Optional<String> foreign = step.table().untouched() || !status.continues()
                ? Optional.empty()
                : answers.to("foreign writes", IngestObserver::foreignWrites);
        List<ListedShard.Slot> altered = !status.continues()
                        || status.known().isEmpty()
                        || step.table().allowsLoss()
                ? List.of()
                : foreign.isPresent() ? answers.to("altered slots", IngestObserver::alteredSlots) : facts.altered();
        boolean sealed = step.isSealed() && status.known().isPresent() && altered.equals(facts.altered());
        List<ListedShard.Slot> returning = facts.erasure().returning(step.table(), answers);
        if (sealed
                && returning.isEmpty()
                && step.laidOut()
                && sync.due().isEmpty()
                && !step.request().rebuild()
                && asked.isEmpty()
                && (status.continues() || sync.vanished().isEmpty())
                && sync.chosen().stream().noneMatch(shard -> shard.stamp().isEmpty())) {
            return new Decision.Keep<>(unchanged(facts, sync, altered, warnings));
        }

        Set<ListedShard> due = asked.map(days ->
                        sync.chosen().stream().filter(shard -> shard.days().overlaps(days)))
                .orElseGet(
                        () -> (step.request().rebuild() || !status.continues() ? sync.chosen() : sync.due()).stream())
                .collect(Collectors.toCollection(HashSet::new));
        Map<ListedShard.Slot, Ledger.Receipt> receipts = status.ledger().bySlot();
        Set<ListedShard.Slot> doubted = Set.copyOf(returning);
        sync.chosen().stream()
                .filter(shard -> doubted.contains(shard.slot())
                        && facts.erasure().requests().isEmpty())
                .forEach(due::add);
        // One that has changed outside a backfill's days stays due, and so is read again in any case.
        Set<ListedShard> changed = Set.copyOf(sync.due());
        List<ListedShard> unsure = sync.chosen().stream()
                .filter(shard -> !due.contains(shard))
                .filter(shard -> (shard.stamp().isEmpty() && asked.isEmpty())
                        || (doubted.contains(shard.slot()) && !changed.contains(shard)))
                .toList();
        IngestObserver.SchemaChange schema = answers.to(
                "schema",
                observer -> observer.reconcile(
                        status,
                        sync.chosen().stream()
                                .filter(shard -> due.contains(shard)
                                        || shard.stamp().isEmpty()
                                        || doubted.contains(shard.slot()))
                                .toList()));
        List<String> proofs =
                unsure.isEmpty() ? List.of() : answers.to("proofs of tables", observer -> observer.proofs(unsure));
        IntStream.range(0, unsure.size())
                .filter(i -> !proofs.get(i)
                        .equals(Objects.requireNonNull(
                                        receipts.get(unsure.get(i).slot()))
                                .proof()))
                .forEach(i -> due.add(unsure.get(i)));
        if (step.kind().equals(Checkpoint.APPEND)
                && !facts.replacesPartition()
                && !step.table().allowsLoss()) {
            refuseCopies(facts, status, answers);
        }

        boolean reread = receipts.values().stream()
                .anyMatch(receipt -> !receipt.reading().equals(step.definition()));
        boolean rewrites = reread || !schema.retyped().isEmpty() || schema.lacksLayoutColumn();
        List<ListedShard.Slot> carried = List.of();
        if (rewrites) {
            due.addAll(sync.chosen());
            schema = answers.to("schema of all", observer -> observer.reconcile(status, sync.chosen()));
            carried = IngestWork.without(answers.to("held slots", IngestObserver::heldSlots), sync.chosen());
        }
        if (!schema.retyped().isEmpty()) {
            warnings.add("every row is rewritten, to change " + Words.some(schema.retyped()));
        }
        if (!schema.gained().isEmpty()) {
            warnings.add("new in the table, and NULL in its earlier rows: " + Words.some(schema.gained()));
        }
        foreign.filter(writes -> altered.isEmpty()).ifPresent(warnings::add);

        List<ListedShard> ordered = sync.chosen().stream().filter(due::contains).toList();
        if (ordered.stream().anyMatch(shard -> doubted.contains(shard.slot()))) {
            warnings.add("rows that were erased come back from their shards if no request names them any more");
        }
        boolean changesRows = !ordered.isEmpty() || !carried.isEmpty();
        Decision.Verdict idle = unchanged(facts, sync, IngestWork.without(altered, ordered), warnings);
        String reason = !step.table().exists()
                ? "the table is new"
                : step.request().rebuild()
                        ? "a rebuild was asked for"
                        : asked.isPresent()
                                ? "a backfill was asked for"
                                : reread
                                        ? "its definition changed"
                                        : !status.continues()
                                                ? "its files or its definition changed"
                                                : arrivals(ordered, receipts, facts.noun());
        return new Decision.Redo<>(
                changesRows
                        ? new Decision.Verdict(
                                !status.continues() || step.request().rebuild() ? Action.BUILT : Action.REFRESHED,
                                reason,
                                ListedShard.daysOf(ordered),
                                idle.dated(),
                                idle.warnings())
                        : idle,
                new IngestWork(
                        facts,
                        status,
                        ordered,
                        carried,
                        rewrites || (!status.continues() && step.table().exists()),
                        altered,
                        changesRows || !sealed || !returning.isEmpty()));
    }

    /** What a verification compares the table with. */
    public static Decision<IngestStatus> audit(IngestFacts facts, Answers<? extends IngestObserver> answers) {
        IngestStatus status = IngestStatus.of(facts, answers);
        return !facts.isMigration()
                        && facts.step().table().layout().expiredBefore().isPresent()
                ? Decision.unchecked(List.of(
                        "unchecked, as some loaded rows have expired, and a row does not say which file it came from"))
                : new Decision.Redo<>(Decision.Verdict.unchanged(Days.NONE, status.warnings()), status);
    }

    /** Someone else's change may have been meant, so it is not undone unasked. But no run calls the table up to date. */
    private static Decision.Verdict unchanged(
            IngestFacts facts, Sync sync, List<ListedShard.Slot> altered, List<String> warnings) {
        Days dated = ListedShard.daysOf(sync.held());
        if (altered.isEmpty()) {
            return Decision.Verdict.unchanged(dated, warnings);
        }
        String problem = "rows are missing or differ from those that were proven"
                + (facts.isMigration() ? ", for " + Words.some(altered, 20) : "");
        warnings.add("someone else wrote to it, and " + problem + "; "
                + (facts.isMigration()
                        ? "--rebuild, or --start and --end, puts back those whose shards exist"
                        : "copy can restore an earlier version")
                + ", and --allow-loss " + facts.step().table().name() + " ends this warning");
        return new Decision.Verdict(
                Action.UNCHANGED, "no " + facts.noun() + " is new, but " + problem, Days.NONE, dated, warnings);
    }

    /** A copy of an appended file has another path and time, so only its name and its rows show what it is. */
    private static void refuseCopies(
            IngestFacts facts, IngestStatus status, Answers<? extends IngestObserver> answers) {
        Function<ListedShard, String> name = file ->
                file.slot().origin() + "/" + file.name().substring(file.name().lastIndexOf('/') + 1);
        Map<String, List<Ledger.Receipt>> gone = status.ledger()
                .unlisted(facts.listed())
                .collect(Collectors.groupingBy(receipt -> name.apply(receipt.shard())));
        List<ListedShard> suspects = status.sync().due().stream()
                .filter(file -> gone.containsKey(name.apply(file)))
                .toList();
        List<String> proofs =
                suspects.isEmpty() ? List.of() : answers.to("proofs of files", observer -> observer.proofs(suspects));
        List<String> copies = IntStream.range(0, suspects.size())
                .filter(i -> {
                    List<Ledger.Receipt> earlier = gone.getOrDefault(name.apply(suspects.get(i)), List.of());
                    // A rewritten table has one proof for all its files, and then the name must do.
                    return !proofs.get(i).startsWith("0 ")
                            && earlier.stream()
                                    .anyMatch(receipt -> receipt.proof().equals(proofs.get(i))
                                            || (receipt.rows() == 0 && earlier.size() == 1));
                })
                .mapToObj(i -> suspects.get(i).name())
                .toList();
        if (!copies.isEmpty()) {
            String table = facts.step().table().name();
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    "these look like copies of files that " + table + " already holds from another folder: "
                            + Words.some(copies),
                    "take them out, or move files with their times, as mv and cp -p do; to append them again, give --allow-loss "
                            + table);
        }
    }

    private static String arrivals(List<ListedShard> due, Map<ListedShard.Slot, Ledger.Receipt> receipts, String noun) {
        long known =
                due.stream().filter(shard -> receipts.containsKey(shard.slot())).count();
        return Stream.of(Words.count(due.size() - known, "new " + noun), Words.count(known, "changed " + noun))
                .filter(part -> !part.startsWith("0"))
                .collect(Collectors.joining(" and "));
    }
}
