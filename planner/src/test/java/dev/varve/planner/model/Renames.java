package dev.varve.planner.model;

import static org.assertj.core.api.Assertions.assertThat;

import dev.varve.planner.job.Renaming;
import dev.varve.planner.plan.RenamePlanner;
import dev.varve.planner.plan.TableAction;
import dev.varve.planner.plan.TablePlan;
import java.util.List;
import java.util.Optional;
import java.util.Random;

/** Renames a table through two folders in memory, in runs that are killed until one gets through. */
final class Renames {
    private static final int FILES = 3;

    private int oldFiles = FILES;
    private int newFiles;
    private boolean departed;
    private RenamePlanner.New arrival = RenamePlanner.New.NOTHING;

    private Renames() {}

    static void rename(MemoryTable table, String to, Random random) {
        Renames folders = new Renames();
        boolean atomic = random.nextBoolean();
        for (TablePlan plan = folders.plan(atomic); !plan.actions().isEmpty(); plan = folders.plan(atomic)) {
            Run run = Run.killedAfter(random.nextInt(16));
            try {
                plan.find(TableAction.Rename.class).orElseThrow().steps().forEach(step -> folders.take(step, run));
            } catch (Run.Killed e) {
                boolean wholeInOld = folders.oldFiles == FILES && !folders.departed;
                assertThat(wholeInOld || folders.newFiles == FILES)
                        .as("whole under one of its names")
                        .isTrue();
            }
        }
        assertThat(List.of(folders.oldFiles, folders.newFiles, folders.departed, folders.arrival))
                .isEqualTo(List.of(0, FILES, false, RenamePlanner.New.RENAMED));
        table.renamings.add(new Renaming(table.name, to, List.of(table.name), "", Optional.empty()));
        table.name = to;
    }

    private TablePlan plan(boolean atomic) {
        RenamePlanner.Old present = oldFiles > 0 ? RenamePlanner.Old.TABLE : RenamePlanner.Old.NOTHING;
        return RenamePlanner.decide("old", "new", departed ? RenamePlanner.Old.DEPARTED : present, arrival, atomic);
    }

    private void take(RenamePlanner.Step step, Run run) {
        switch (step) {
            case MOVE ->
                run.effect(() -> {
                    newFiles = oldFiles;
                    oldFiles = 0;
                    arrival = RenamePlanner.New.WHOLE;
                });
            case COPY -> {
                run.effect(() -> arrival = RenamePlanner.New.PART);
                run.effect(() -> newFiles = 0);
                while (newFiles < oldFiles) {
                    run.effect(() -> newFiles++);
                }
                run.effect(() -> arrival = RenamePlanner.New.WHOLE);
            }
            case DEPART -> run.effect(() -> departed = true);
            case DELETE -> {
                while (oldFiles > 0) {
                    run.effect(() -> oldFiles--);
                }
                run.effect(() -> departed = false);
            }
            case FINISH -> run.effect(() -> arrival = RenamePlanner.New.RENAMED);
        }
    }
}
