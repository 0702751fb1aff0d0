package dev.varve.runtime.execute.run;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.report.RunReport;
import dev.varve.connectors.storage.Scratch;
import dev.varve.runtime.execute.purge.Purge;
import dev.varve.runtime.execute.sharing.Datasets;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.report.RunRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** A run that is followed by a purge. */
public final class PurgeRun {
    private PurgeRun() {}

    /** Brings the tables up to date, and then deletes their older copies. Throws the first failure, with the report. */
    public static RunReport execute(Targets targets, Sources sources, JobFiles files) {
        boolean dryRun = targets.run().isDryRun();
        RunRecord.Command command = dryRun ? RunRecord.Command.PREVIEW : RunRecord.Command.OPERATE;
        Runner runner = new Runner(targets, sources, command, files);
        List<Purge> begun = new ArrayList<>();
        try {
            return runner.recorder.conduct(() -> runner.select(targets, command), tables -> {
                runner.renames.report(tables);
                Purge purge = new Purge(targets, sources, tables);
                if (dryRun) {
                    runner.preview();
                } else {
                    runner.run();
                }
                if (mayCutLogs(runner)) {
                    purge.survey();
                    tables.forEach(
                            table -> runner.attemptUnlessBlocked(table, outcome -> purge.prepare(table, outcome)));
                }
                if (mayCutLogs(runner)) {
                    begun.add(purge);
                    if (!dryRun) {
                        Scratch.sweep(
                                targets.catalog().storage(),
                                targets.catalog().warehouse().scratch(),
                                Duration.ZERO);
                    }
                    tables.forEach(table -> runner.recorder.attempt(table, outcome -> purge.finish(table, outcome)));
                    runner.recorder.attemptBeyondTables(purge::close);
                    if (!dryRun) {
                        Datasets datasets = new Datasets(targets.catalog(), targets.run());
                        tables.forEach(table -> datasets.admitReaders(table.target()));
                    }
                }
            });
        } finally {
            // The record of this run is among them.
            begun.forEach(Purge::forgetMessages);
        }
    }

    /** A table that failed needs its sources' logs to catch up, unless it never can. */
    private static boolean mayCutLogs(Runner runner) {
        return runner.recorder.failures().stream().allMatch(failure -> failure.code() == ErrorCode.ROWS_EXPIRED);
    }
}
