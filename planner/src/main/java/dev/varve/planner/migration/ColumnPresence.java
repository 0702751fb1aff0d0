package dev.varve.planner.migration;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Naming;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Which of a ledger's shards had a column, given as a path in lower case. Shards without rows do not count. */
public final class ColumnPresence {
    /** Formats that name each column even where it has no value. JSON leaves such fields out. */
    private static final Pattern STATES_COLUMNS = Pattern.compile("(?i).*\\.(csv|tsv|parquet|avro|orc)(\\.\\w+)?");

    private final List<Set<String>> leaves;
    private final List<Ledger.Receipt> receipts;

    public ColumnPresence(Ledger ledger, Naming naming) {
        this.leaves = ledger.schemas().stream()
                .map(schema -> Schemas.leaves(schema, naming).keySet().stream()
                        .map(path -> path.replaceAll("\\[\\w*]", "") + ".")
                        .collect(Collectors.toSet()))
                .toList();
        this.receipts = ledger.byKey().values().stream()
                .filter(receipt -> receipt.rows() > 0)
                .toList();
    }

    private Predicate<Ledger.Receipt> having(String path) {
        List<Boolean> has = leaves.stream()
                .map(paths -> paths.stream().anyMatch(leaf -> leaf.startsWith(path + ".")))
                .toList();
        return receipt -> has.get(receipt.schema());
    }

    /** The paths of the columns and fields that any shard had. */
    public Set<String> paths() {
        return leaves.stream()
                .flatMap(Set::stream)
                .map(leaf -> leaf.substring(0, leaf.length() - 1))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    /** The days whose shards lacked it, if any shard had it. */
    public Days lacking(String path) {
        Predicate<Ledger.Receipt> has = having(path);
        if (receipts.stream().noneMatch(has)) {
            return Days.NONE;
        }
        return Days.unionOf(receipts.stream().filter(has.negate()).map(receipt -> receipt.shard()
                .days()));
    }

    /** By origin, the first final shard that states its columns and lacks this one, though an earlier shard had it. */
    public Map<String, ListedShard> dropping(String path) {
        Predicate<Ledger.Receipt> has = having(path);
        Set<String> had = new HashSet<>();
        Map<String, ListedShard> dropping = new TreeMap<>();
        for (Ledger.Receipt receipt : receipts) {
            ListedShard shard = receipt.shard();
            if (has.test(receipt)) {
                had.add(shard.slot().origin());
            } else if (had.contains(shard.slot().origin()) && shard.rank() == 0 && statesColumns(shard)) {
                dropping.putIfAbsent(shard.slot().origin(), shard);
            }
        }
        return dropping;
    }

    /** A table has no parts. */
    private static boolean statesColumns(ListedShard shard) {
        return shard.parts().stream()
                .allMatch(part -> STATES_COLUMNS.matcher(part.name()).matches());
    }
}
