package dev.varve.planner.migration;

import dev.varve.api.spi.Words;
import dev.varve.planner.decision.Answers;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.state.Checkpoint;
import java.time.LocalDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * How a migrated or loaded table stands to its shards.
 *
 * @param continues whether the table's rows stay unless a shard replaces them; otherwise they all go
 * @param known the table's ledger, if it is of this kind of step and is not lost
 */
public record IngestStatus(boolean continues, Optional<Ledger> known, Sync sync, List<String> warnings) {
    static IngestStatus of(IngestFacts facts, Answers<? extends IngestObserver> answers) {
        TableFacts table = facts.step().table();
        String kind = facts.step().kind();
        boolean appends = kind.equals(Checkpoint.APPEND);
        table.guard(kind);
        boolean own = table.checkpoint()
                .filter(made ->
                        made.kind().equals(kind) || (appends && made.kind().equals(Checkpoint.LOAD)))
                .isPresent();
        Optional<String> loss = facts.otherSlots()
                .map(columns -> table.name()
                        + " has other columns for each row's shard, and this step would make it anew by " + columns)
                .or(() -> Optional.of("the ledger of " + table.name()
                                + " is lost, so nothing tells which files it already holds")
                        .filter(lost -> appends && facts.ledger().isEmpty()));
        if (own && loss.isPresent()) {
            table.refuseLoss(loss.get());
        }
        boolean continues = own && loss.isEmpty();
        Optional<Ledger> known = facts.ledger().filter(ledger -> continues);

        List<String> warnings = new ArrayList<>();
        Ledger ledger = known.filter(all -> !facts.replacesPartition()).orElse(Ledger.EMPTY);
        List<ListedShard> listed = facts.listed();
        if (appends) {
            listed = notYetAppended(listed, ledger, warnings);
        } else if (continues && facts.isMigration()) {
            if (known.isEmpty()) {
                warnings.add(
                        "its ledger is lost, so every shard is proven again; days without a shard keep their rows");
            }
            // Rows that the ledger does not account for may be a final shard's, which a provisional one must not
            // replace.
            Set<ListedShard.Slot> proven = ledger.bySlot().keySet();
            List<ListedShard> doubtful = listed.stream()
                    .filter(shard -> shard.rank() > 0 && !proven.contains(shard.slot()) && !table.allowsLoss())
                    .filter(shard ->
                            answers.to("held slots", IngestObserver::heldSlots).contains(shard.slot()))
                    .toList();
            listed = listed.stream().filter(shard -> !doubtful.contains(shard)).toList();
            if (!doubtful.isEmpty()) {
                warnings.add("passed over, as the rows that they would replace may be final: "
                        + Words.some(doubtful.stream().map(ListedShard::name).toList()) + "; --allow-loss "
                        + table.name() + " takes them");
            }
        }
        Sync sync = Sync.of(listed, ledger, facts.step().definition());
        if (facts.isMigration()) {
            warnings.addAll(sync.remarks(table.layout().expiredBefore().map(LocalDateTime::parse)));
        }
        return new IngestStatus(continues && !kind.equals(Checkpoint.LOAD), known, sync, warnings);
    }

    /** A file is known by its path or, if it has moved, by its name, size and time. */
    private static List<ListedShard> notYetAppended(List<ListedShard> listed, Ledger ledger, List<String> warnings) {
        Map<ListedShard.Slot, Ledger.Receipt> held = ledger.bySlot();
        Set<String> moved = ledger.unlisted(listed)
                .map(Ledger.Receipt::shard)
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

    /** What the ledger says of the rows that stay. */
    public Ledger ledger() {
        return known.filter(ledger -> continues).orElse(Ledger.EMPTY);
    }
}
