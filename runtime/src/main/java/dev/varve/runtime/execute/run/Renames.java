package dev.varve.runtime.execute.run;

import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.plan.TableAction;
import dev.varve.runtime.execute.Executor;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.execute.sharing.Datasets;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.observe.undo.RenameOperation;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.report.RunRecord;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The renames of one run, which come before all its other work. */
final class Renames {
    private final Sources sources;
    private final Authors authors;
    private final RunRecorder recorder;
    private final JobFiles files;
    private final Map<String, TableAction.Rename> renamed = new HashMap<>();

    Renames(Sources sources, Authors authors, RunRecorder recorder, JobFiles files) {
        this.sources = sources;
        this.authors = authors;
        this.recorder = recorder;
        this.files = files;
    }

    void carryOut(Targets targets, List<RenameOperation> renames, boolean writes) {
        for (RenameOperation rename : renames) {
            rename.target().owner().check();
            if (rename.isYetToLeave()) {
                authors.check(rename.old);
            }
        }
        if (writes) {
            rehearse(targets);
            new Datasets(sources.catalog(), sources.run()).restrict();
            recorder.beginRename();
        }
        for (RenameOperation rename : renames) {
            TableAction.Rename action =
                    rename.plan().find(TableAction.Rename.class).orElseThrow();
            if (writes) {
                Executor.perform(sources, rename, new Outcome(rename.now.name()));
            } else {
                sources.catalog().foresee(rename.renaming, rename.isYetToLeave());
            }
            renamed.put(rename.now.name(), action);
        }
    }

    /** Checks the job in a dry run of its own, so that one which is refused renames nothing. */
    private void rehearse(Targets real) {
        RunContext run = real.run();
        RunContext dry = new RunContext(
                run.id(),
                run.started(),
                run.job(),
                run.options().without(Keys.RESULT).with(Keys.DRY_RUN, true));
        Catalog catalog =
                new Catalog(real.catalog().warehouse(), dry, real.catalog().session());
        Targets targets = new Targets(catalog, dry, real.progress());
        Runner runner = new Runner(targets, new Sources(catalog, dry), RunRecord.Command.PLAN, files);
        try {
            runner.recorder.conduct(
                    () -> runner.select(targets, RunRecord.Command.PLAN), unused -> runner.checkAndPrice());
        } catch (VarveException e) {
            // Any other failure is one table's, and the run itself will meet it.
            if (e.code().exitCode() == 2) {
                throw e;
            }
        }
    }

    void report(Collection<JobTable> tables) {
        for (JobTable table : tables) {
            TableAction.Rename rename = renamed.get(table.target().name());
            if (rename != null) {
                boolean done = table.target()
                        .names()
                        .renamings()
                        .equals(sources.catalog().renamingsOf(table.target().location()));
                recorder.outcome(table).list(rename);
                recorder.outcome(table).detail((done ? "renamed from " : "to be renamed from ") + rename.from());
            }
        }
    }

    boolean areMatchedBy(String pattern) {
        return renamed.entrySet().stream()
                .flatMap(rename -> Stream.of(rename.getKey(), rename.getValue().from()))
                .anyMatch(ShardPattern.of(TableName.of(pattern).table())::matches);
    }
}
