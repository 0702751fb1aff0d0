package dev.varve.planner.migration;

import dev.varve.api.spi.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What a migrated or loaded table holds, shard by shard.
 *
 * @param schemas the different schemas that shards came with, under their own names
 */
public record Ledger(List<Type.Struct> schemas, List<Receipt> receipts) {
    public static final Ledger EMPTY = new Ledger(List.of(), List.of());

    /**
     * The proof of one shard.
     *
     * @param schema an index into the ledger's schemas
     * @param reading a fingerprint of the options that it was read with
     * @param digest of its rows, as the table holds them
     */
    public record Receipt(ListedShard shard, int schema, String reading, long rows, String digest) {
        String proof() {
            return Ledger.proof(rows, digest);
        }
    }

    /** Equal for the same rows. */
    public static String proof(long rows, String digest) {
        return rows + " " + digest;
    }

    /** The receipts of slots that none of these shards is in. */
    Stream<Receipt> unlisted(List<ListedShard> listed) {
        Set<ListedShard.Slot> present = listed.stream().map(ListedShard::slot).collect(Collectors.toSet());
        return receipts.stream()
                .filter(receipt -> !present.contains(receipt.shard().slot()));
    }

    public Map<ListedShard.Slot, Receipt> bySlot() {
        Map<ListedShard.Slot, Receipt> slots = new TreeMap<>();
        receipts.forEach(receipt -> slots.put(receipt.shard().slot(), receipt));
        return slots;
    }

    public Type.Struct schemaOf(Receipt receipt) {
        return schemas.get(receipt.schema());
    }

    /** A shard's proof with its own schema, on the way into a ledger. */
    public record Addition(ListedShard shard, Type.Struct schema, String reading, long rows, String digest) {}

    /** This ledger with these shards in place of those in their slots. */
    public Ledger with(List<Addition> additions) {
        Map<ListedShard.Slot, Addition> all = new TreeMap<>();
        receipts.forEach(old -> all.put(
                old.shard().slot(), new Addition(old.shard(), schemaOf(old), old.reading(), old.rows(), old.digest())));
        additions.forEach(addition -> all.put(addition.shard().slot(), addition));
        Map<Type.Struct, Integer> numbers = new LinkedHashMap<>();
        List<Receipt> numbered = all.values().stream()
                .map(entry -> new Receipt(
                        entry.shard(),
                        numbers.computeIfAbsent(entry.schema(), unused -> numbers.size()),
                        entry.reading(),
                        entry.rows(),
                        entry.digest()))
                .toList();
        return new Ledger(List.copyOf(numbers.keySet()), numbered);
    }
}
