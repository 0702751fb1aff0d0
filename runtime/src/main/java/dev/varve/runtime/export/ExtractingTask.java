package dev.varve.runtime.export;

import dev.varve.api.Extract;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.connectors.delta.DataFile;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.run.Places;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/**
 * A table's own work, and then its exports. A note in the table's state folder says which files of the table each export
 * was last made from, so one that failed, or whose files are gone, is made again by the next run.
 */
public record ExtractingTask(Workspace workspace, Task table, List<Extraction> extractions) implements Task {
    /** The task itself, if the step has no exports. */
    public static Task around(Workspace workspace, Task task, Step<?> step, Place table) {
        List<Extract> extracts = step.settings().get(Keys.EXTRACT);
        if (extracts.isEmpty()) {
            return task;
        }
        String name =
                Places.at(table.at(Keys.EXTRACT), () -> task.target().whole().name());
        return new ExtractingTask(
                workspace,
                task,
                IntStream.range(0, extracts.size())
                        .mapToObj(i -> new Extraction(
                                workspace,
                                name,
                                extracts.get(i),
                                table.at(Keys.EXTRACT).at(String.valueOf(i))))
                        .toList());
    }

    @Override
    public Target target() {
        return table.target();
    }

    @Override
    public List<String> inputs() {
        return table.inputs();
    }

    @Override
    public boolean isCurrent(Outcome outcome) {
        return table.isCurrent(outcome) && extractions.stream().noneMatch(this::isDue);
    }

    @Override
    public Promise check(Upstream upstream) {
        Promise promise = table.check(upstream);
        Source source = Sources.promised(workspace, target().name(), promise);
        for (Extraction extraction : extractions) {
            try {
                extraction.check(source, note(extraction).isPresent());
            } catch (VarveException e) {
                if (e.code() != ErrorCode.UNKNOWN_COLUMN || !promise.openEnded()) {
                    throw e;
                }
            }
        }
        return promise;
    }

    @Override
    public Optional<Forecast> plan(Upstream upstream, Outcome outcome) {
        Optional<Forecast> forecast = table.plan(upstream, outcome);
        extractions.stream()
                .filter(extraction -> forecast.isPresent() || isDue(extraction))
                .forEach(extraction -> outcome.detail("extracts to " + extraction.destination()));
        return forecast;
    }

    @Override
    public void run(Outcome outcome) {
        table.run(outcome);
        for (Extraction extraction : extractions) {
            if (isDue(extraction)) {
                target().reached("extracting");
                Source source = Sources.open(workspace, target().name());
                extraction.check(source, note(extraction).isPresent());
                // From here on, files of these names are this export's own.
                workspace.storage().write(noteFile(extraction), new byte[0]);
                extraction.write(source, outcome);
                workspace
                        .storage()
                        .write(noteFile(extraction), stamp(extraction).getBytes(StandardCharsets.UTF_8));
            }
        }
    }

    @Override
    public void verify(Outcome outcome) {
        table.verify(outcome);
    }

    private boolean isDue(Extraction extraction) {
        return !note(extraction).equals(Optional.of(stamp(extraction)));
    }

    private String stamp(Extraction extraction) {
        return workspace.fingerprint(
                extraction.extract(),
                workspace.zone(),
                DataFile.fingerprint(target().files()),
                extraction.destination().existing(workspace.storage()));
    }

    private Optional<String> note(Extraction extraction) {
        return workspace
                .storage()
                .status(noteFile(extraction))
                .map(file -> new String(workspace.storage().read(file.getPath()), StandardCharsets.UTF_8));
    }

    private Path noteFile(Extraction extraction) {
        return target().state().path("extract-" + Fingerprint.of(Stream.of(extraction.destination())));
    }
}
