package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.planner.job.Labels;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.RollbackPlanner;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.state.Pin;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;

/** What some tables had before a run, and the rollback of that run. */
final class PastRun {
    private record Found(Optional<Pin> version, List<MemoryTable.File> files, TableLayout layout, Labels labels) {
        static Found of(MemoryTable table) {
            return new Found(
                    table.exists() ? Optional.of(table.pin()) : Optional.empty(),
                    table.files(),
                    table.layout(),
                    table.properties().labels());
        }
    }

    private final String id;
    private final Map<MemoryTable, Found> before = new LinkedHashMap<>();
    private final Map<MemoryTable, Found> after = new HashMap<>();

    /** The tables' commits are the run's from now on, until it has {@link #ended}. */
    PastRun(String id, List<MemoryTable> tables) {
        this.id = id;
        for (MemoryTable table : tables) {
            before.put(table, Found.of(table));
            table.writer = id;
        }
    }

    void ended() {
        for (MemoryTable table : before.keySet()) {
            after.put(table, Found.of(table));
            table.writer = "";
        }
    }

    boolean made(MemoryTable table) {
        return before.get(table).version.isEmpty();
    }

    /** Is killed once, and run again. Returns whether it was carried out. It is refused only where a table has moved on since the run. */
    boolean rollBack(Random random) {
        Map<MemoryTable, TablePlan> plans;
        try {
            plans = plans();
        } catch (VarveException refusal) {
            assertThat(refusal.code()).isEqualTo(ErrorCode.CANNOT_ROLL_BACK);
            assertThat(after).as("the tables since the run").anySatisfy((table, then) -> assertThat(Found.of(table))
                    .isNotEqualTo(then));
            return false;
        }
        plans.keySet().forEach(this::checkIsAsLeft);

        try {
            carryOut(plans, Run.killedAfter(random.nextInt(4)));
        } catch (Run.Killed e) {
            carryOut(plans(), Run.whole());
        }
        for (MemoryTable table : plans.keySet()) {
            Found then = before.get(table);
            assertThat(List.of(table.files(), table.layout(), table.properties().labels()))
                    .isEqualTo(List.of(then.files, then.layout, then.labels));
        }
        assertThat(plans()).as("a second rollback").isEmpty();
        return true;
    }

    /** A backup may be of any of the run's commits, so the last that is there counts. */
    private void checkIsAsLeft(MemoryTable table) {
        long last = table.entries().stream()
                .filter(entry -> entry.run().equals(id))
                .findFirst()
                .orElseThrow()
                .version();
        assertThat(Row.sorted(MemoryTable.storedRows(table.files())))
                .as("the rows that a rollback replaces")
                .isEqualTo(Row.sorted(
                        MemoryTable.storedRows(table.versions.get((int) last).files())));
    }

    private Map<MemoryTable, TablePlan> plans() {
        Map<MemoryTable, TablePlan> plans = new LinkedHashMap<>();
        for (MemoryTable table : before.keySet()) {
            RollbackPlanner.standing(id, table.entries())
                    .map(standing -> RollbackPlanner.ofTable(
                            table.asTarget(false), standing, false, () -> RollbackPlanner.Obstacles.NONE))
                    .filter(plan -> !plan.actions().isEmpty())
                    .ifPresent(plan -> plans.put(table, plan));
        }
        return plans;
    }

    private static void carryOut(Map<MemoryTable, TablePlan> plans, Run run) {
        plans.forEach((table, plan) -> new MemoryExecutor(table, run, Integer.MAX_VALUE).carryOut(plan));
    }
}
