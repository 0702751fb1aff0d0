package dev.varve.runtime.observe.recipe;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Select;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.DistinctKeys;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Holds a select to one row for each key of its {@code distinct}, which by itself looks at one day at a time. */
public record RepeatedKeys(BoundRecipe recipe, DistinctKeys keys) {
    /** Nothing, if a key may come on several days, or rows have no days. */
    public static Optional<RepeatedKeys> of(BoundRecipe recipe) {
        return recipe.plan
                .find(Select.class)
                .flatMap(Select::distinct)
                .filter(keys -> recipe.keepsKeysOnce() && recipe.time.isPresent())
                .map(keys -> new RepeatedKeys(recipe, new DistinctKeys(keys, recipe.analyzer)));
    }

    /** Whether the result has the keys and their days. It is then the cheaper to read, and also has those whose source rows expired. */
    public boolean showIn(StagedChange change) {
        List<String> columns = Stream.of(change.write().schema().fieldNames())
                .map(SafeNames::fold)
                .toList();
        return recipe.plan.dateColumn().isPresent()
                && keys.keys().stream()
                        .flatMap(key -> recipe.analyzer.fieldsOf(key).stream())
                        .map(InputColumns::root)
                        .allMatch(columns::contains);
    }

    /** Checks a table as a change would leave it. Unless {@code all}, the rows that stay are known to repeat no key among themselves. */
    public void refuseInTable(Target target, StagedChange change, boolean all) {
        if (change.added().isEmpty() && !all) {
            return;
        }
        Dataset<Row> added = ofResult(change.write().read(change.added()));
        List<DataFile> staying = target.filesBut(change.removed());
        Optional<Dataset<Row>> others =
                staying.isEmpty() ? Optional.empty() : Optional.of(ofResult(target.read(staying)));
        if (all) {
            keys.refuseRepeats(others.map(added::union).orElse(added), Optional.empty());
        } else {
            keys.refuseRepeats(added, others);
        }
    }

    private Dataset<Row> ofResult(Dataset<Row> rows) {
        return keys.of(rows, Rows.column(recipe.plan.dateColumn().orElseThrow()));
    }

    /** Checks the keys that the source has on some days. */
    public void refuseInSource(DayIndex index, Horizon horizon, Days days) {
        if (days.isEmpty()) {
            return;
        }
        keys.refuseRepeats(
                keys.ofSource(recipe.compilation(index, horizon, days)),
                Optional.of(index.days().minus(days))
                        .filter(others -> !others.isEmpty())
                        .map(others -> keys.ofSource(recipe.compilation(index, horizon, others))));
    }
}
