package dev.varve.runtime.export;

import dev.varve.api.Extract;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.connectors.delta.DataFile;
import dev.varve.planner.decision.ExpectedChange;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.source.ExpectedSchema;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.source.Sources;
import dev.varve.runtime.source.Upstream;
import dev.varve.runtime.step.Task;
import dev.varve.runtime.table.Target;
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
public record ExtractingTask(Sources sources, Task table, List<Extraction> extractions) implements Task {
    /** The task itself, if the step has no exports. */
    public static Task around(Sources sources, Task task, Step<?> step, Place table) {
        List<Extract> extracts = step.settings().get(Keys.EXTRACT);
        if (extracts.isEmpty()) {
            return task;
        }
        String name = table.at(Keys.EXTRACT).within(() -> task.target().whole().name());
        return new ExtractingTask(
                sources,
                task,
                IntStream.range(0, extracts.size())
                        .mapToObj(i -> new Extraction(
                                sources,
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
    public ExpectedSchema check(Upstream upstream) {
        ExpectedSchema expected = table.check(upstream);
        Source source = sources.promised(target().name(), expected);
        for (Extraction extraction : extractions) {
            try {
                extraction.check(source, note(extraction).isPresent());
            } catch (VarveException e) {
                if (e.code() != ErrorCode.UNKNOWN_COLUMN || !expected.openEnded()) {
                    throw e;
                }
            }
        }
        return expected;
    }

    @Override
    public Optional<ExpectedChange> plan(Upstream upstream, Outcome outcome) {
        Optional<ExpectedChange> change = table.plan(upstream, outcome);
        extractions.stream()
                .filter(extraction -> change.isPresent() || isDue(extraction))
                .forEach(extraction -> outcome.detail("extracts to " + extraction.destination()));
        return change;
    }

    @Override
    public void run(Outcome outcome) {
        table.run(outcome);
        for (Extraction extraction : extractions) {
            if (isDue(extraction)) {
                target().reached("extracting");
                Source source = sources.open(target().name());
                extraction.check(source, note(extraction).isPresent());
                // From here on, files of these names are this export's own.
                sources.catalog().storage().write(noteFile(extraction), new byte[0]);
                extraction.write(source, outcome);
                sources.catalog()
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
        return sources.run()
                .variables()
                .fingerprint(
                        extraction.extract(),
                        sources.run().zone(),
                        DataFile.fingerprint(target().files()),
                        extraction.destination().existing(sources.catalog().storage()).stream()
                                .map(Path::toString)
                                .toList());
    }

    private Optional<String> note(Extraction extraction) {
        return sources.catalog()
                .storage()
                .status(noteFile(extraction))
                .map(file -> new String(sources.catalog().storage().read(file.getPath()), StandardCharsets.UTF_8));
    }

    private Path noteFile(Extraction extraction) {
        return target().state().path("extract-" + Fingerprint.of(Stream.of(extraction.destination())));
    }
}
