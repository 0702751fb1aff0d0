package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.job.Labels;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.plan.ClearingPlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import dev.varve.planner.plan.TablePlanner;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/** What a job states about a table besides its rows: a layout, labels and destinations. */
final class StatedTable {
    final MemoryTable table;
    final List<MemoryDestination> sinks = new ArrayList<>();
    TableLayout layout;
    final MemoryClearing clearing;
    private Labels labels = Labels.NONE;

    StatedTable(MemoryTable table, TableLayout layout) {
        this.table = table;
        this.layout = layout;
        this.clearing = new MemoryClearing(table);
    }

    void describe(String description) {
        labels = new Labels(
                Optional.empty(),
                Optional.of(description),
                Map.of(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty(),
                Optional.empty());
    }

    /** The stated layout, expired as far as the table is. */
    TableLayout wanted() {
        return layout.with(table.layout().expiredBefore(), false);
    }

    boolean isLaidOut() {
        return wanted().equals(table.layout());
    }

    /** Completes the plan for the table's rows, and carries all of it out. {@code writer} takes the actions of the step's own kind. */
    void run(TablePlan rows, Run run, Consumer<TableAction> writer) {

        TablePlan plan = completed(rows);
        new MemoryExecutor(table, run, Integer.MAX_VALUE).carryOut(plan, action -> {
            if (action instanceof TableAction.Erase) {
                // A search that finds nothing need not commit, and a stop may follow it.
                assertThat(table.properties().labels())
                        .as("the labels before a search")
                        .isEqualTo(labels);
            }
            if (action instanceof TableAction.Deliver deliver) {
                sink(deliver.destination()).deliver(run);
            } else if (action instanceof TableAction.ClearFiles clear) {
                clearing.carryOut(clear, run);
            } else {
                writer.accept(action);
            }
        });
        assertThat(table.layout()).as("the layout of " + table.name).isEqualTo(wanted());
        assertThat(table.properties().labels())
                .as("the labels of " + table.name)
                .isEqualTo(labels);
        sinks.forEach(MemoryDestination::check);
        clearing.checkAfter(plan);
    }

    /** A run that follows a whole one does nothing, to the table or to a destination. */
    void checkIdle(TablePlan rows) {
        assertThat(completed(rows).actions().stream().map(TableAction::kind).toList())
                .as("a second run of " + table.name)
                .isEmpty();
    }

    private TablePlan completed(TablePlan rows) {
        boolean lacking = table.exists() && !table.properties().labels().equals(labels);
        TablePlan delivered = TablePlanner.delivered(
                TablePlanner.labelled(rows, labels, lacking),
                sinks.stream().map(MemoryDestination::name).toList(),
                name -> sink(name).lacksSomething());
        return ClearingPlanner.cleared(delivered, table.asTarget(false), table.now, clearing);
    }

    private MemoryDestination sink(String name) {
        return sinks.stream()
                .filter(sink -> sink.name().equals(name))
                .findFirst()
                .orElseThrow();
    }
}
