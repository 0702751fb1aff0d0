package dev.varve.runtime.observe.recipe;

import com.google.common.collect.Lists;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.observe.ingest.MissingColumns;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.spark.Periods;
import java.util.List;
import java.util.function.Consumer;
import org.apache.spark.sql.types.StructType;

/** Warns of what may surprise in a recipe's sources and in its result. */
public record RecipeWarnings(BoundRecipe recipe, Consumer<String> warnings) {
    private static final String ADVICE = "; text is compared exactly, with its letter case and spaces";

    /** Warns of the rows that are left out, and of whatever else in the sources may surprise. */
    public void ofSources(Storage storage, RunContext run, DayIndex index, Horizon horizon) {
        Source source = recipe.source;
        recipe.inputs().forEach(one -> one.warnings().forEach(warnings));
        source.table()
                .ifPresent(
                        table -> MissingColumns.warn(storage, source.name(), table, recipe.fields.named(), warnings));
        if (recipe.ordersByDate()) {
            warnings.accept("rows are ordered by "
                    + recipe.plan.scan().order().or(recipe.plan.scan()::time).orElseThrow()
                    + ", which is a DATE, so within a day the least value counts as the earliest; " + source.name()
                    + " has no timestamp for an eventTime");
        }
        if (recipe.plan.calendar().isPresent() || recipe.plan.sequence().isPresent()) {
            ofUndated(index);
        }
        if (recipe.plan.calendar().isEmpty()) {
            return;
        }
        Days future = index.days().minus(Days.ALL.upTo(run.today()));
        if (!future.isEmpty()) {
            long rows = recipe.rows(index, future)
                    .where(Periods.within(recipe.time.orElseThrow().column(), future))
                    .count();
            warnings.accept(source.name() + " has " + Words.count(rows, "row") + " dated after today (" + future + ")"
                    + (future.first() > horizon.asOf() ? ", which the result leaves out" : ""));
        }
    }

    /** The same of an attribution's touches. */
    public void ofTouches(Storage storage, DayIndex index) {
        BoundRecipe touches = recipe.touches.orElseThrow();
        touches.source
                .table()
                .ifPresent(table ->
                        MissingColumns.warn(storage, touches.source.name(), table, touches.fields.named(), warnings));
        new RecipeWarnings(touches, warnings).ofUndated(index);
    }

    /** For a recipe that leaves out the rows without a time. If that is all of them, the time is mistaken, and it throws. */
    void ofUndated(DayIndex index) {
        if (index.undated() == 0) {
            return;
        }
        String rows = Words.count(index.undated(), "row") + " of " + recipe.source.name();
        if (index.days().withoutUndated().isEmpty()) {
            Sql time = recipe.plan.scan().time().orElseThrow();
            throw ErrorCode.BAD_DATA
                    .failure(
                            time + " is NULL in all " + rows
                                    + (recipe.plan.groupsRows()
                                            ? ", so the table would be empty"
                                            : ", so none could earn credit"),
                            "give a time that the rows have")
                    .at(time.place());
        }
        warnings.accept("left out " + rows + " with a NULL time");
    }

    /** Of a whole result that is empty, or in which nobody returns, since a mistyped value looks just like that. It reads no rows. */
    public void ofResult(StructType columns, List<DataFile> files) {
        if (DataFile.rows(files) == 0) {
            List<Sql> conditions = Lists.reverse(recipe.plan.nodes()).stream()
                    .flatMap(node -> node.conditions().stream())
                    .toList();
            if (recipe.linksDevices()) {
                warnings.accept("no row has both a device and a user, so each device counts as a person of its own");
            } else if (!conditions.isEmpty()) {
                warnings.accept("it is empty, so check " + Words.some(conditions) + ADVICE);
            }
        } else {
            recipe.plan
                    .walk()
                    .flatMap(Node.Walk::returnsCounted)
                    .filter(returns -> files.stream()
                            .allMatch(file -> Statistics.of(file, columns.apply(returns.name()))
                                            .greatest()
                                            .asLong(-1)
                                    == 0))
                    .ifPresent(returns -> warnings.accept("nobody returns, so check " + returns.value() + ADVICE));
        }
    }
}
