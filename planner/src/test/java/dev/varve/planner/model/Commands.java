package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.api.error.VarveException;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.UpkeepPlanner;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** The commands that work on a table without a job. Each carries its real plan out, and then judges the table. */
final class Commands {
    private Commands() {}

    /** Exactly the partitions that are past their age go, no other row changes, and nothing is left to do. */
    static void maintain(MemoryTable table, Instant now, long rowsPerFile, Run run) {
        TableLayout layout = table.layout();
        String firstKept = layout.expire()
                .map(age -> LocalDate.ofInstant(now, ZoneId.of(layout.zone()))
                        .minusDays(age.count())
                        .toString())
                .orElse("");
        List<Row> kept = MemoryTable.storedRows(table.files().stream()
                .filter(file -> file.partition().values().stream().allMatch(day -> day.compareTo(firstKept) >= 0))
                .toList());
        new MemoryExecutor(table, run, rowsPerFile).carryOut(maintenance(table, now, rowsPerFile));
        checkRows(table, kept);
        assertThat(maintenance(table, now, rowsPerFile).actions())
                .as("a second maintenance")
                .isEmpty();
    }

    private static TablePlan maintenance(MemoryTable table, Instant now, long rowsPerFile) {
        List<UpkeepPlanner.Partition> partitions = new ArrayList<>();
        table.files().stream()
                .collect(Collectors.groupingBy(
                        MemoryTable.File::partition,
                        Collectors.mapping(
                                file -> new UpkeepPlanner.File(
                                        file.id(), file.rows().size(), 1),
                                Collectors.toList())))
                .forEach((values, files) -> partitions.add(new UpkeepPlanner.Partition(values, files, false)));
        return UpkeepPlanner.maintain(table.layout(), partitions, rowsPerFile, now, false);
    }

    static void relayout(MemoryTable table, TableLayout layout) {
        List<Row> before = MemoryTable.storedRows(table.files());
        TableLayout wanted = layout.with(table.layout().expiredBefore(), false);
        carryOut(table, UpkeepPlanner.relayout(table.asTarget(false), wanted));
        assertThat(table.layout()).isEqualTo(wanted);
        checkRows(table, before);
    }

    static void restore(MemoryTable table, int version) {
        carryOut(table, UpkeepPlanner.restore(table.asTarget(false), version, table.versions.size() - 1, List.of()));
        checkRows(table, MemoryTable.storedRows(table.versions.get(version).files()));
    }

    static void drop(MemoryTable table) {
        assertThatThrownBy(() -> UpkeepPlanner.dropTable(table.name, List.of(), false))
                .isInstanceOf(VarveException.class);
        carryOut(table, UpkeepPlanner.dropTable(table.name, List.of(), true));
        assertThat(table.exists()).isFalse();
    }

    /** A copy has its source's rows, and never expires. It is refused just where it would lose rows that the source has dropped. */
    static void copy(MemoryTable source, MemoryTable copy, boolean allowsLoss) {
        List<Map<String, String>> held =
                copy.files().stream().map(MemoryTable.File::partition).toList();
        String firstKept = source.layout().expiredBefore().orElse("");
        boolean loses = held.stream()
                .flatMap(values -> values.values().stream())
                .anyMatch(day -> (day + "T00:00").compareTo(firstKept) < 0);
        Supplier<TablePlan> plan =
                () -> UpkeepPlanner.copy(source.asInput(), copy.asTarget(allowsLoss), held, Optional.empty());
        if (loses && !allowsLoss) {
            assertThatThrownBy(plan::get).as("a copy over expired rows").isInstanceOf(VarveException.class);
            return;
        }
        new MemoryExecutor(copy, Run.whole(), Integer.MAX_VALUE).carryOut(plan.get(), action -> {
            TableAction.CopyRows rows = (TableAction.CopyRows) action;
            copy.seal(copy.stage(source.rows(), rows.layout()), rows.layout(), rows.next(), "", "", Optional.empty());
        });
        maintain(copy, Instant.parse("2100-01-01T00:00:00Z"), 1, Run.whole());
        checkRows(copy, source.rows());
        assertThat(copy.asInput().unfinished()).isEqualTo(source.asInput().unfinished());
    }

    private static void carryOut(MemoryTable table, TablePlan plan) {
        new MemoryExecutor(table, Run.whole(), Integer.MAX_VALUE).carryOut(plan);
    }

    private static void checkRows(MemoryTable table, List<Row> expected) {
        List<Row> stored = MemoryTable.storedRows(table.files());
        if (!Row.sorted(stored).equals(Row.sorted(expected))) {
            throw new AssertionError(table.name + " has " + stored + " of " + expected);
        }
    }
}
