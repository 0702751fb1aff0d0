package dev.varve.planner.job;

import dev.varve.api.SqlStep;
import dev.varve.api.Step;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.planner.decision.TableFacts;
import dev.varve.planner.lowering.RowOrder;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * What a job says about a table that decides none of its rows. Tables store this, so its names are part of a format.
 *
 * @param job the name of the job that makes it
 * @param columns their descriptions, by name
 * @param eventTime the column that says when a row happened, if the table has it
 * @param time the column that dates the rows of a query
 */
public record Labels(
        Optional<String> job,
        Optional<String> description,
        Map<String, String> columns,
        Optional<String> eventTime,
        Optional<String> time) {
    public static final Labels NONE =
            new Labels(Optional.empty(), Optional.empty(), Map.of(), Optional.empty(), Optional.empty());

    /** {@code eventTimeOfSource} is that of the table that the step reads. */
    public static Labels of(RunContext run, Step<?> step, Optional<String> eventTimeOfSource) {
        Map<String, String> columns = new TreeMap<>();
        step.settings()
                .get(Keys.DESCRIPTIONS)
                .forEach(column -> columns.put(SafeNames.fold(column.name()), column.value()));
        return new Labels(
                run.name(),
                step.settings().find(Keys.DESCRIPTION),
                columns,
                RowOrder.eventTimeOf(step, eventTimeOfSource).map(SafeNames::fold),
                step.settings()
                        .find(Keys.TIME)
                        .filter(time -> step instanceof SqlStep)
                        .map(SafeNames::fold));
    }

    /** Refuses to let a job take over a table that has these labels, and is another's. */
    public void guard(TableFacts table, Optional<String> writer) {
        job.filter(owner -> !job.equals(writer))
                .ifPresent(owner ->
                        table.refuseLoss(table.name() + " belongs to the job " + Words.quote(owner) + ", and this one "
                                + writer.map(name -> "is " + Words.quote(name)).orElse("has no name")));
    }
}
