package dev.varve.runtime.observe.recipe;

import dev.varve.api.spi.Days;
import dev.varve.planner.refresh.RecipeObserver;
import dev.varve.planner.refresh.RecipeWork;
import dev.varve.planner.refresh.Segments;
import dev.varve.planner.state.DayIndex;
import dev.varve.planner.state.FoundValue;
import dev.varve.planner.state.Pin;
import dev.varve.planner.state.RecipeState;
import dev.varve.planner.state.Segment;
import dev.varve.runtime.compile.Compilation;
import dev.varve.runtime.compile.Folding;
import dev.varve.runtime.compile.KeyDays;
import dev.varve.runtime.compile.PriorState;
import dev.varve.runtime.observe.Binding;
import dev.varve.runtime.observe.source.InputLogs;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.table.Target;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.network.util.JavaUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Answers the planner's questions about a recipe, and compiles the work that it decides on. It writes nothing. */
public final class RecipeInspector extends InputLogs implements RecipeObserver {
    public final BoundRecipe recipe;
    public final PartialStateStore store;
    public final Optional<RecipeState> stored;
    private final boolean upstreamPending;
    private final Map<Boolean, String> formats = new HashMap<>();

    /** A question's compilation is kept, so that the work reuses its shuffle. */
    private final Map<List<Object>, Compilation> compilations = new HashMap<>();

    /** {@code upstreamPending} says that the sources are as the job will leave them, and not yet as they are. */
    RecipeInspector(
            Target target,
            BoundRecipe recipe,
            PartialStateStore store,
            Optional<RecipeState> stored,
            boolean upstreamPending) {
        super(target);
        this.recipe = recipe;
        this.store = store;
        this.stored = stored;
        this.upstreamPending = upstreamPending;
    }

    @Override
    protected List<Source> inputs() {
        return recipe.inputs();
    }

    @Override
    protected boolean reads(String input, String column) {
        return recipe.inputColumns.dependsOn(input, column);
    }

    @Override
    public Binding binding() {
        return recipe.binding();
    }

    @Override
    public DayIndex fileDays(DayIndex known) {
        return fileDays(known, recipe::index, upstreamPending);
    }

    @Override
    public DayIndex touchDays(DayIndex known) {
        return fileDays(known, recipe.touches.orElseThrow()::index, upstreamPending);
    }

    @Override
    public Set<String> intactSegments() {
        if (stored.isEmpty()) {
            return Set.of();
        }
        RecipeState state = stored.get();
        boolean readable = state.segments().isEmpty()
                || storesRows()
                || state.segmentFormat().equals(stateFormat(false));
        Set<String> intact = new HashSet<>(store.intact(state));
        if (!readable) {
            state.segments().forEach(segment -> intact.remove(segment.folder()));
        }
        return Set.copyOf(intact);
    }

    @Override
    public boolean isLarge(DayIndex index, Days days) {
        return recipe.footprints.bytes(index, days)
                >= JavaUtils.byteStringAsBytes(recipe.analyzer.session().conf().get(Folding.STATES_SETTING, "1g"));
    }

    @Override
    public Optional<Days> daysOfChangedKeys(String table, Pin since, Optional<List<Segment>> keyIndex) {
        KeyDays keys = new KeyDays(recipe.dry(recipe.source.columns(), List.of()));
        try {
            Dataset<Row> changed = recipe.lookups.stream()
                    .filter(lookup -> lookup.source.name().equals(table))
                    .map(lookup -> lookup.changedKeys(keys, since.version(), recipe.inputColumns::reads))
                    .reduce(Dataset::union)
                    .orElseThrow();
            return keyIndex.map(parts -> keys.daysOf(changed, store.files(parts)))
                    .or(() -> Optional.of(Days.NONE).filter(none -> changed.isEmpty()));
        } catch (Exception unreadable) {
            // A vacuum may have deleted the old files. Any other fault comes again when the table is computed.
            return Optional.empty();
        }
    }

    /** A table goes on storing states in the form that it has, since those of expired days could not be made again. */
    public String stateFormat(RecipeWork work) {
        return stateFormat(!work.rebuild() && storesRows());
    }

    private boolean storesRows() {
        return stored.filter(state ->
                        !state.segments().isEmpty() && state.segmentFormat().equals(stateFormat(true)))
                .isPresent();
    }

    private String stateFormat(boolean asRows) {
        return formats.computeIfAbsent(asRows, recipe.dry(recipe.source.columns(), List.of())::stateFormat);
    }

    @Override
    public List<FoundValue> pivotValues(RecipeWork work) {
        return compilation(work, work.segments().unwritten()).discover();
    }

    @Override
    public boolean groupStartsMoved(RecipeWork work) {
        return compilation(work, work.segments().unwritten()).groupStartsMoved();
    }

    /** The segments must have been written. */
    public Compilation compilation(RecipeWork work, Segments segments) {
        return compilations.computeIfAbsent(List.of(work.refresh(), segments), unused -> {
            PriorState prior = new PriorState(
                    store.files(segments.used()),
                    !work.rebuild() && storesRows(),
                    work.rebuild() ? Optional.empty() : Optional.of(() -> target.read(target.files())),
                    target.facts().names());
            Days computed = work.refresh().computed();
            return recipe.compilation(work.index(), work.touches(), work.horizon(), computed, segments.recent(), prior);
        });
    }
}
