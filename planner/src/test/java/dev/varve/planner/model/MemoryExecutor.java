package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Carries a plan out on a table in memory, action by action. A run may be killed before any effect of any action. */
final class MemoryExecutor {
    private final MemoryTable table;
    private final Run run;
    private final long rowsPerFile;

    MemoryExecutor(MemoryTable table, Run run, long rowsPerFile) {
        this.table = table;
        this.run = run;
        this.rowsPerFile = rowsPerFile;
    }

    void carryOut(TablePlan plan) {
        carryOut(plan, action -> {
            throw new AssertionError("nothing carries out " + action.kind());
        });
    }

    /** {@code writer} takes the actions that need more than the table. */
    void carryOut(TablePlan plan, Consumer<TableAction> writer) {
        table.planned = plan.labels();
        try {
            for (TableAction action : plan.actions()) {
                List<MemoryTable.File> before = table.files();
                TableLayout layout = table.layout();
                take(action, writer);
                checkFiles(layout.equals(table.layout()) ? before : List.of());
            }
        } finally {
            table.planned = Optional.empty();
        }
    }

    private void take(TableAction action, Consumer<TableAction> writer) {
        if (action instanceof TableAction.Relayout relayout) {
            run.effect(() -> relayout(relayout));
        } else if (action instanceof TableAction.Relabel) {
            run.effect(() -> table.amend("WRITE", table.files(), table.layout()));
        } else if (action instanceof TableAction.Expire expire) {
            run.effect(() -> table.amend(
                    MemoryTable.EXPIRE, table.replacing(files(expire.files()), List.of()), expire.layout()));
        } else if (action instanceof TableAction.Compact compact) {
            run.effect(() -> compact(files(compact.files())));
        } else if (action instanceof TableAction.Restore restore) {
            MemoryTable.Version past = table.versions.get((int) restore.version());
            run.effect(() -> table.commit("RESTORE", past.files(), past.properties(), Optional.empty()));
        } else if (action instanceof TableAction.RollBack back) {
            run.effect(() -> table.rollBack(back));
        } else if (action instanceof TableAction.Drop) {
            run.effect(table::drop);
        } else if (action instanceof TableAction.Stop stop) {
            throw stop.failure();
        } else {
            writer.accept(action);
        }
    }

    private void relayout(TableAction.Relayout relayout) {
        List<MemoryTable.File> files = relayout.changesFiles()
                ? table.stage(MemoryTable.storedRows(table.files()), relayout.layout())
                : table.files();
        if (relayout.keepsPartitions()) {
            assertThat(partitionsOf(files))
                    .as("the partitions that readers take to be the same")
                    .isEqualTo(partitionsOf(table.files()));
        }
        table.amend(relayout.keepsPartitions() ? MemoryTable.OPTIMIZE : "WRITE", files, relayout.layout());
    }

    private static Set<Map<String, String>> partitionsOf(List<MemoryTable.File> files) {
        return files.stream().map(MemoryTable.File::partition).collect(Collectors.toSet());
    }

    private void compact(List<MemoryTable.File> merged) {
        List<MemoryTable.File> added = new ArrayList<>();
        for (MemoryTable.File whole : table.stage(MemoryTable.storedRows(merged), table.layout())) {
            for (int from = 0; from < whole.rows().size(); from += (int) rowsPerFile) {
                List<Row> rows =
                        whole.rows().subList(from, (int) Math.min(whole.rows().size(), from + rowsPerFile));
                added.add(new MemoryTable.File(table.newName(), whole.partition(), whole.sortedBy(), rows));
            }
        }
        table.commit(MemoryTable.OPTIMIZE, table.replacing(merged, added));
    }

    private List<MemoryTable.File> files(Set<String> ids) {
        return table.files().stream().filter(file -> ids.contains(file.id())).toList();
    }

    /** After each action, every file is as the table's layout wants it. The {@code known} ones were before. */
    private void checkFiles(List<MemoryTable.File> known) {
        TableLayout layout = table.layout();
        Set<String> ids = known.stream().map(MemoryTable.File::id).collect(Collectors.toSet());
        for (MemoryTable.File file : table.files()) {
            if (ids.contains(file.id())) {
                continue;
            }
            boolean sorted = layout.cluster().isEmpty() || layout.cluster().equals(file.sortedBy());
            if (!sorted
                    || !file.rows().stream().allMatch(row -> MemoryTable.partitionOf(row, layout)
                            .equals(file.partition()))) {
                throw new AssertionError(table.name + " is " + layout + ", and has " + file);
            }
        }
    }
}
