package dev.varve.runtime.recipe;

import com.google.common.collect.Lists;
import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.ingest.MissingColumns;
import dev.varve.runtime.source.Source;
import dev.varve.runtime.sql.Periods;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;

/** Warns of what may surprise in a recipe's sources and in its result. */
record RecipeWarnings(BoundRecipe recipe, Consumer<String> warnings) {
    private static final String ADVICE = "; text is compared exactly, with its letter case and spaces";

    /** Warns of the rows that are left out, and of whatever else in the sources may surprise. */
    void ofSources(Storage storage, RunContext run, DayIndex index, Horizon horizon) {
        Source source = recipe.source;
        recipe.inputs().forEach(one -> one.warnings().forEach(warnings));
        source.table()
                .ifPresent(
                        table -> MissingColumns.warn(storage, source.name(), table, recipe.fields.named(), warnings));
        ofRepeatedValues();
        if (recipe.ordersByDate()) {
            warnings.accept("rows are ordered by " + recipe.plan.scan().time().orElseThrow()
                    + ", which is a DATE, so within a day the least value counts as the earliest; add eventTime where "
                    + source.name() + " is migrated or loaded, or give a timestamp as time");
        }
        if (index.undated() > 0
                && (recipe.plan.calendar().isPresent() || recipe.plan.sequence().isPresent())) {
            warnings.accept(
                    "left out " + Words.count(index.undated(), "row") + " of " + source.name() + " with a NULL time");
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
        if (recipe.time.orElseThrow().type() instanceof TimestampNTZType
                && !run.zone().equals(ZoneOffset.UTC)) {
            warnings.accept(recipe.plan.scan().time().orElseThrow() + " has no zone, so it is not shifted to "
                    + run.zone() + "; if it is in UTC, as BigQuery's are, make it a timestamp in types");
        }
    }

    /** After flattening, a value from outside the last array is on every one of its elements' rows. */
    private void ofRepeatedValues() {
        List<String> elements = recipe.plan.all(Flatten.class).stream()
                .map(flatten -> SafeNames.fold(flatten.element().name()))
                .toList();
        if (elements.isEmpty()) {
            return;
        }
        String last = elements.get(elements.size() - 1);
        Set<String> parents = Stream.concat(
                        Stream.of(recipe.source.columns().columns()).map(SafeNames::fold), elements.stream())
                .filter(name -> !name.equals(last))
                .collect(Collectors.toSet());
        recipe.plan.sourceMetrics().stream()
                .filter(metric -> metric.function() == Aggregation.SUM || metric.function() == Aggregation.AVG)
                .forEach(metric -> {
                    Set<String> used =
                            recipe.analyzer.fieldsOf(metric.argument().orElseThrow());
                    if (!used.isEmpty() && used.stream().map(BoundRecipe::root).allMatch(parents::contains)) {
                        warnings.accept(
                                metric.name() + " takes " + metric.argument().get() + " once for each element of "
                                        + last
                                        + ", as it is a column of the parent row; measure it in a recipe that does not flatten");
                    }
                });
    }

    /** Of a whole result that is empty, or in which nobody returns, since a mistyped value looks just like that. It reads no rows. */
    void ofResult(StructType columns, List<DataFile> files) {
        if (DataFile.rows(files) == 0) {
            List<Sql> conditions = Lists.reverse(recipe.plan.nodes()).stream()
                    .flatMap(node -> node.conditions().stream())
                    .toList();
            if (!conditions.isEmpty()) {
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
