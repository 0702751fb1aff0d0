package dev.varve.runtime.observe.recipe;

import dev.varve.api.Recipe;
import dev.varve.api.spi.Assertion;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Place;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.job.Labels;
import dev.varve.planner.lowering.Zoneless;
import dev.varve.planner.refresh.Horizons;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.TouchState;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.PriorState;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.table.Checks;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.logging.log4j.LogManager;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.Metadata;
import org.apache.spark.sql.types.MetadataBuilder;
import org.apache.spark.sql.types.StructType;

/** A recipe's rows over its source as that stands, with no table of their own. */
public final class RecipeDataset {
    private RecipeDataset() {}

    /** The recipe's checks are run at once. Warnings go to the log. */
    public static Dataset<Row> of(Sources sources, Recipe<?> recipe) {
        Consumer<String> warnings = LogManager.getLogger("dev.varve")::warn;
        recipe.warnings().forEach(warnings);
        BoundRecipe bound =
                new BoundRecipe(sources, recipe, Place.NOWHERE.at(recipe.kind()), Upstream.NONE, Optional.empty());
        RecipeFlow.checkCiphertext(sources, bound);
        Dataset<Row> rows = rows(sources, bound, warnings);
        List<Assertion> assertions = recipe.settings().get(Keys.CHECKS);
        Checks checks = new Checks(
                sources.run(),
                sources.catalog(),
                assertions,
                Place.NOWHERE.at(Keys.CHECKS),
                Optional.empty(),
                warnings);
        if (bound.time.isEmpty()) {
            checks.refuseFresh();
        } else if (!checks.assertions().isEmpty()) {
            checks.runFresh(bound.index(DayIndex.EMPTY).days());
        }
        checks.run(() -> rows);
        Metadata mark = new MetadataBuilder().putBoolean(TableLabels.TIME, true).build();
        Dataset<Row> dated = bound.plan
                .dateColumn()
                .filter(column -> !bound.plan.groupsRows())
                .map(column -> rows.withColumn(column, Rows.column(column).as(column, mark)))
                .orElse(rows);
        Labels labels = Labels.of(sources.run(), recipe, bound.source.order())
                .with(Zoneless.of(
                        recipe, TableLabels.zoneless(bound.source.columns().schema())));
        StructType labelled = TableLabels.onto(dated.schema(), Labels.NONE, labels);
        return labelled.equals(dated.schema())
                ? dated
                : dated.select(Structs.columns(
                        labelled, field -> Rows.column(field.name()).as(field.name(), field.metadata())));
    }

    static Dataset<Row> rows(Sources sources, BoundRecipe bound, Consumer<String> warnings) {

        Compilation compilation;
        if (bound.plan.calendar().isEmpty()) {
            compilation = bound.whole();
            RepeatedKeys.of(bound)
                    .map(RepeatedKeys::keys)
                    .ifPresent(keys -> keys.refuseRepeats(keys.ofSource(bound.whole()), Optional.empty()));
        } else {
            DayIndex index = bound.index(DayIndex.EMPTY);
            Optional<TouchState> touches = bound.indexTouches();
            List<InputFacts> inputs = bound.inputs().stream()
                    .map(input -> input.facts(Upstream.NONE))
                    .toList();
            Horizon horizon = Horizons.of(sources.run().request(), inputs, index, touches, Optional.empty(), warnings);
            RecipeWarnings surprises = new RecipeWarnings(bound, warnings);
            surprises.ofSources(sources.catalog().storage(), sources.run(), index, horizon);
            touches.ifPresent(state -> surprises.ofTouches(sources.catalog().storage(), state.index()));
            compilation = bound.compilation(
                    index,
                    touches,
                    horizon,
                    Days.ALL,
                    bound.plan.needs(Days.ALL, horizon),
                    PriorState.named(List.of()));
        }
        compilation.checkLookups();
        return compilation.compile(compilation.discover());
    }
}
