package dev.varve.runtime.observe.recipe;

import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.algebra.Filter;
import dev.varve.planner.algebra.Flatten;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Node;
import dev.varve.planner.algebra.Scan;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.state.DayIndex;
import dev.varve.runtime.observe.source.Footprint;
import dev.varve.runtime.observe.source.Source;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** What a recipe opens of its inputs for some days, which plans and reports give as its cost. */
public final class RecipeFootprints {
    private final BoundRecipe recipe;
    private final Settings settings;
    private final Source source;

    RecipeFootprints(BoundRecipe recipe, Settings settings) {
        this.recipe = recipe;
        this.settings = settings;
        this.source = recipe.source;
    }

    /** The size of the source's files on some days. It needs no Spark. */
    long bytes(DayIndex index, Days days) {
        return DataFile.bytes(recipe.files(index, days));
    }

    /** What some work opens of an attribution's touches. */
    public Footprint ofTouches(RecipeWork work) {
        return work.touches()
                .map(state -> recipe.touches
                        .orElseThrow()
                        .footprints
                        .of(
                                state.index(),
                                state.lookback().touchesBefore(work.segments().read())))
                .orElse(Footprint.NONE);
    }

    /** The size of those files. It needs no Spark. */
    long bytesOfTouches(RecipeWork work) {
        return work.touches()
                .map(state -> recipe.touches
                        .orElseThrow()
                        .footprints
                        .bytes(
                                state.index(),
                                state.lookback().touchesBefore(work.segments().read())))
                .orElse(0L);
    }

    /** What is opened of some days of a Delta source, or of any other source, once the filter has ruled out what it can. */
    public Footprint of(DayIndex index, Days days) {
        List<DataFile> files = recipe.files(index, days);
        Optional<Filter> where = recipe.plan.find(Filter.class).filter(filter -> settings.states(Keys.WHERE));
        Node rowwise = recipe.plan.nodes().stream()
                .filter(node -> node instanceof Scan
                        || node instanceof Flatten
                        || node instanceof Join
                        || node.equals(where.orElse(null)))
                .findFirst()
                .orElseThrow();
        if (source.table().isPresent() && rowwise instanceof Scan) {
            TableVersion table = source.table().get();
            return Footprint.of(
                    files.stream().map(file -> file.in(table.location())).toList(), table.storedFiles());
        }
        Dataset<Row> rows = source.table().isPresent() ? recipe.read(files) : source.rows();
        return recipe.lookups.stream()
                .map(table -> table.source)
                .map(Source::unscanned)
                .reduce(source.footprintOf(recipe.dry(rows, List.of()).compile(rowwise)), Footprint::plus);
    }
}
