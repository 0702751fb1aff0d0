package dev.varve.runtime.recipe;

import dev.varve.api.spi.Words;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.Statistics;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.RetentionNode;
import dev.varve.planner.algebra.Sql;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.apache.spark.sql.types.StructType;

/** Warns of a whole result that is empty, or in which nobody returns, since a mistyped value looks just like that. It reads no rows. */
final class EmptyResult {
    private static final String ADVICE = "; text is compared exactly, with its letter case and spaces";

    private EmptyResult() {}

    static void warn(Plan plan, StructType columns, List<DataFile> files, Consumer<String> warnings) {
        Optional<RetentionNode> follow = plan.find(RetentionNode.class);
        if (DataFile.rows(files) == 0) {
            List<Sql> conditions = Stream.concat(
                            plan.all(Filter.class).stream().map(Filter::condition),
                            follow.flatMap(node -> node.start().condition()).stream())
                    .toList();
            if (!conditions.isEmpty()) {
                warnings.accept("it is empty, so check " + Words.some(conditions) + ADVICE);
            }
        } else {
            follow.flatMap(node -> node.returns().condition())
                    .filter(returns -> files.stream()
                            .allMatch(file -> Statistics.of(file, columns.apply(Plan.RETAINED))
                                            .greatest()
                                            .asLong(-1)
                                    == 0))
                    .ifPresent(returns -> warnings.accept("nobody returns, so check " + returns + ADVICE));
        }
    }
}
