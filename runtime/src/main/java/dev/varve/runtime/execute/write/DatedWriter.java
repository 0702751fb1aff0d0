package dev.varve.runtime.execute.write;

import static org.apache.spark.sql.functions.col;

import com.google.common.collect.Lists;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Words;
import dev.varve.connectors.copy.ShardWriter;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.StagedChange;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.refresh.DatedPlanner;
import dev.varve.planner.state.DayIndex;
import dev.varve.runtime.observe.recipe.BoundRecipe;
import dev.varve.runtime.observe.recipe.DatedStep;
import dev.varve.runtime.observe.recipe.RepeatedKeys;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.SparkErrors;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** Writes the tables of a dated name. One Spark job writes the files of all, and a table that fails holds up no other. */
public final class DatedWriter {
    /** Bad data fails a whole job, so its days are tried again in halves. After so many bad days the rest are given up. */
    private static final int MOST_ISOLATED = 10;

    private final DatedStep step;
    private final BoundRecipe recipe;
    private final DayIndex index;
    private final Outcome outcome;
    private final Map<String, VarveException> failed = new TreeMap<>();

    public DatedWriter(DatedStep.Bound bound, Outcome outcome) {
        this.step = bound.step();
        this.recipe = bound.recipe();
        this.index = bound.index();
        this.outcome = outcome;
    }

    public void replace(List<DatedPlanner.Table> due) {
        RepeatedKeys.of(recipe).ifPresent(keys -> keys.refuseInSource(index, step.horizon(), DatedPlanner.daysOf(due)));
        write(due);
        failed.forEach((name, failure) -> outcome.detail(
                name + ": failed, " + failure.problem().lines().findFirst().orElse("")));
        failed.values().stream().findFirst().ifPresent(first -> {
            throw new VarveException(
                            first.code(),
                            failed.size() + " of " + Words.count(due.size(), "table") + " failed ("
                                    + Words.some(failed.keySet()) + "), the first with: " + first.problem(),
                            first.fix())
                    .causedBy(first);
        });
    }

    private void write(List<DatedPlanner.Table> tables) {
        step.target().reached("writing");
        Dataset<Row> rows = step.numbered(recipe, index, tables);
        StructType columns =
                SparkTypes.withCommentsOnly(rows.drop(ListedFiles.TAG).schema());
        Map<Integer, ShardWriter.Home> homes = new HashMap<>();
        for (DatedPlanner.Table table : tables) {
            Target target = step.targetOf(table.days());
            Committer.claimFolder(target);
            homes.put(table.period(), new ShardWriter.Home(target.location().toUri(), Map.of()));
        }
        Map<Integer, List<DataFile>> files;
        try {
            files = stage(rows, columns, homes);
        } catch (Exception e) {
            VarveException failure = SparkErrors.translate(e);
            if (failure.code() == ErrorCode.BAD_DATA && tables.size() > 1 && failed.size() < MOST_ISOLATED) {
                Lists.partition(tables, (tables.size() + 1) / 2).forEach(this::write);
            } else {
                tables.forEach(table -> failed.put(step.targetOf(table.days()).name(), failure));
            }
            return;
        }
        outcome.read(recipe.footprints.of(index, DatedPlanner.daysOf(tables)).bytes());
        tables.forEach(table -> commit(table, columns, files.getOrDefault(table.period(), List.of())));
    }

    private Map<Integer, List<DataFile>> stage(
            Dataset<Row> rows, StructType columns, Map<Integer, ShardWriter.Home> homes) {
        List<String> cluster = step.layoutOf(columns).cluster();
        Column[] order = Rows.columns(MoreLists.prepend(ListedFiles.TAG, cluster));
        Dataset<Row> sorted = rows.repartition(col(ListedFiles.TAG)).sortWithinPartitions(order);
        ShardWriter writer = new ShardWriter(step.target().session().spark(), columns, homes, cluster);
        return writer.rewrite(List.of(sorted), Set.of()).stream()
                .collect(Collectors.groupingBy(
                        ShardWriter.Written::tag, Collectors.mapping(ShardWriter.Written::file, Collectors.toList())));
    }

    private void commit(DatedPlanner.Table table, StructType columns, List<DataFile> files) {
        Target day = step.targetOf(table.days());
        Committer committer = new Committer(day, Optional.empty());
        try {
            Committer.whileLocked(
                    day,
                    () -> committer.commit(
                            new StagedChange(
                                    committer.begin(columns, step.layoutOf(columns), List.of()), files, day.files()),
                            step.checks,
                            Optional.empty(),
                            Optional.empty(),
                            table.facts().next(Days.NONE, Optional.empty())));
        } catch (VarveException e) {
            failed.put(day.name(), e);
            return;
        }
        outcome.wrote(DataFile.rows(files));
        outcome.replaced(table.days());
        outcome.detail(day.name() + ": done, " + Words.count(DataFile.rows(files), "row"));
    }
}
