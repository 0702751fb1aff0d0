package dev.varve.runtime.recipe;

import com.google.common.base.Throwables;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.storage.StoredFile;
import dev.varve.planner.lowering.PivotColumns;
import dev.varve.planner.refresh.Segments;
import dev.varve.planner.time.Horizon;
import dev.varve.runtime.compile.Folding;
import dev.varve.runtime.compile.Past;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.state.StateFolder;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Gives a compilation the result as it stands and its stored partial states, and stores the states that have settled. */
final class StoredPast implements Past {
    private final Workspace workspace;
    private final Target target;
    private final BoundRecipe recipe;
    private final Horizon horizon;
    private final Use use;
    private final Days frozen;
    private RecipeState memory;

    /** How much is relied on, and whether anything is stored. */
    enum Use {
        /** The result as it stands is not relied on, and states are stored. */
        REBUILDING,
        /** It is, and states are stored. */
        REFRESHING,
        /** It is, and nothing is stored. */
        KEEPING
    }

    /** Says that states which stand for expired rows cannot be used. */
    private static final class Unusable extends RuntimeException {
        private static final long serialVersionUID = 1;
    }

    /** Whether a failure comes from stored states, so that a run without them could succeed. */
    static boolean isAtFault(Exception failure) {
        return Throwables.getCausalChain(failure).stream()
                .anyMatch(cause -> cause instanceof Unusable
                        || String.valueOf(cause.getMessage()).contains(StateFolder.NAME + "/" + StateFolder.PARTIALS));
    }

    StoredPast(
            Workspace workspace,
            Target target,
            BoundRecipe recipe,
            RecipeState memory,
            Horizon horizon,
            Use use,
            Days frozen) {
        this.frozen = frozen;
        this.workspace = workspace;
        this.target = target;
        this.recipe = recipe;
        this.memory = memory;
        this.horizon = horizon;
        this.use = use;
    }

    /** With the segments as they are now. */
    RecipeState memory() {
        return memory;
    }

    @Override
    public Dataset<Row> partials(Folding folding, Function<Days, Dataset<Row>> rows, Days needed) {
        if (!recipe.storesPartials()) {
            return folding.partial(rows.apply(needed));
        }
        Map<Segments.Segment, List<StoredFile>> intact = new LinkedHashMap<>();
        memory.segments().stream()
                .filter(segment -> memory.segmentFormat().equals(folding.format()))
                .forEach(segment -> intact.put(segment, files(segment)));
        intact.entrySet()
                .removeIf(entry -> !Objects.equals(
                        bytes(entry.getValue()),
                        memory.segmentBytes().get(entry.getKey().folder())));
        Segments plan = Segments.plan(
                List.copyOf(intact.keySet()), needed, memory.index().days(), horizon.asOf());

        if (plan.read().overlaps(memory.index().expired()) && frozen.isEmpty()) {
            throw new Unusable();
        }
        if (use == Use.KEEPING) {
            return stored(
                            folding,
                            Stream.concat(plan.kept().stream(), plan.absorbed().stream())
                                    .map(intact::get))
                    .unionAll(folding.partial(rows.apply(plan.read())));
        }
        if (!plan.sealed().isEmpty()) {
            Segments.Segment sealed = new Segments.Segment(plan.written(), StateFolder.newPartials());
            target.reached("storing partial states");
            folding.compact(stored(folding, plan.absorbed().stream().map(intact::get))
                            .unionAll(folding.partial(rows.apply(plan.sealed()))))
                    .write()
                    .option("parquet.enable.dictionary", false)
                    .parquet(target.state().path(sealed.folder()).toString());
            intact.keySet().removeIf(segment -> segment.days().overlaps(sealed.days()));
            intact.put(sealed, files(sealed));
        }
        memory = new RecipeState(
                memory.index(),
                memory.values(),
                List.copyOf(intact.keySet()),
                intact.entrySet().stream()
                        .collect(Collectors.toMap(entry -> entry.getKey().folder(), entry -> bytes(entry.getValue()))),
                folding.format());
        return stored(
                        folding,
                        intact.keySet().stream()
                                .filter(segment -> needed.covers(segment.days()))
                                .map(intact::get))
                .unionAll(folding.partial(rows.apply(plan.recent())));
    }

    private Dataset<Row> stored(Folding folding, Stream<List<StoredFile>> segments) {
        return ListedFiles.parquet(
                workspace.spark(),
                folding.partialSchema(),
                segments.flatMap(List::stream).toList());
    }

    private List<StoredFile> files(Segments.Segment segment) {
        return workspace.storage().list(target.state().path(segment.folder())).stream()
                .filter(file -> file.getPath().getName().endsWith(".parquet"))
                .map(StoredFile::of)
                .toList();
    }

    private static long bytes(List<StoredFile> files) {
        return files.stream().mapToLong(StoredFile::size).sum();
    }

    @Override
    public Optional<Dataset<Row>> result() {
        return use != Use.REBUILDING ? Optional.of(target.read(target.files())) : Optional.empty();
    }

    @Override
    public Days frozen() {
        return frozen;
    }

    @Override
    public boolean isBackfill() {
        return workspace.options().states(Keys.BACKFILL);
    }

    @Override
    public List<Found> values() {
        return memory.values();
    }

    @Override
    public List<PivotColumns.Given> names() {
        return RecipeTask.names(target);
    }
}
