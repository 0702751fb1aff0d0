package dev.varve.planner.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.delivery.SliceLedger.Sum;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** A destination in memory equals its table after every delivery that ends, whatever happened to the earlier ones. */
class SliceLedgerTest {
    private static SliceLedger of(Map<Integer, Integer> table, String mark, Random random) {
        Map<String, Map<Integer, Sum>> files = new HashMap<>();
        table.forEach((slice, value) -> files.computeIfAbsent("file " + random.nextInt(3), unused -> new HashMap<>())
                .put(slice, new Sum(1, value)));
        return new SliceLedger("day", "shape", Set.of(mark), files, Set.of());
    }

    @Test
    void killsAndRestoresLoseNothing() {
        Random random = new Random(1);
        Map<Integer, Integer> table = new HashMap<>();
        Map<Integer, Integer> held = new HashMap<>();
        List<SliceLedger> ledgers = new ArrayList<>(List.of(SliceLedger.NONE));
        String mark = "none";
        boolean clean = false;
        for (int step = 0; step < 20_000; step++) {
            table.compute(random.nextInt(4), (slice, value) -> random.nextInt(3) == 0 ? null : random.nextInt(2));
            boolean restored = random.nextInt(10) == 0 && clean;
            SliceLedger before = ledgers.get(restored ? random.nextInt(ledgers.size()) : ledgers.size() - 1);
            String next = "mark " + step;
            SliceLedger after = of(table, next, random);
            Optional<Set<Integer>> changes = before.changesTo(after, Optional.of(mark));
            if (clean && !restored) {
                assertThat(changes.orElseThrow()).hasSizeLessThanOrEqualTo(1);
            }
            ledgers.add(changes.isPresent() ? before.whileReplacing(changes.get(), mark, next) : before);
            // A kill comes before the rows are committed, before the mark is, before the ledger is, or not at all.
            int reached = random.nextInt(6);
            if (reached > 0) {
                changes.orElse(Set.of(0, 1, 2, 3))
                        .forEach(slice -> held.compute(slice, (unused, old) -> table.get(slice)));
                assertThat(held).isEqualTo(table);
            }
            mark = reached > 1 ? next : mark;
            clean = reached > 2;
            if (clean) {
                ledgers.add(after);
            }
        }
    }
}
