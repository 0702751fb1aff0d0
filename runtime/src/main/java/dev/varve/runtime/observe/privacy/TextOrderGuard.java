package dev.varve.runtime.observe.privacy;

import dev.varve.api.Ingest;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.migration.DoubtfulText;
import dev.varve.planner.privacy.Marks;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.source.Upstream;
import dev.varve.runtime.observe.store.Json;
import dev.varve.runtime.observe.table.Targets;
import dev.varve.runtime.spark.flow.FlowRules;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.types.StructType;

/** Refuses a step that would go by the order of {@link DoubtfulText}, also through the job's tables that pass it on. A step that none reaches is not analysed. */
public final class TextOrderGuard implements FlowRules<DoubtfulText> {
    private static final String PROPERTY = "varve.doubtfulText";

    private final Sources sources;
    private final JobSteps steps;
    private final Map<String, Marks<DoubtfulText>> known = new HashMap<>();

    private TextOrderGuard(Targets targets, Sources sources) {
        this.sources = sources;
        this.steps = JobSteps.of(targets, sources);
    }

    /** How a migrated or loaded table says which of its columns are doubtful. */
    public static Map<String, String> propertyOf(List<String> paths) {
        return Map.of(PROPERTY, paths.isEmpty() ? "" : Json.write(paths));
    }

    /**
     * Checks a step against its inputs as they are.
     *
     * @param inputsOf gives what one of the job's computed tables reads, through any views, and nothing for any other name
     */
    public static void check(Targets targets, Sources sources, String table, Function<String, List<String>> inputsOf) {
        List<String> upstream = new ArrayList<>(inputsOf.apply(table));
        for (int i = 0; i < upstream.size(); i++) {
            inputsOf.apply(upstream.get(i)).stream()
                    .filter(name -> !upstream.contains(name))
                    .forEach(upstream::add);
        }

        TextOrderGuard guard = new TextOrderGuard(targets, sources);
        if (upstream.stream().anyMatch(name -> !guard.stored(name).isEmpty())) {
            guard.steps.follow(table, Upstream.NONE, guard);
        }
    }

    private Marks<DoubtfulText> stored(String name) {
        List<String> paths = sources.catalog()
                .pinned(name)
                .flatMap(table -> Json.read(table.properties().getOrDefault(PROPERTY, ""), String[].class))
                .map(List::of)
                .orElse(sources.catalog().doubtfulTextOfFiles().getOrDefault(name, List.of()));
        return Marks.ofAll(paths.stream()
                .map(path -> Marks.of(new DoubtfulText(name, path)).as(path))
                .toList());
    }

    @Override
    public Marks<DoubtfulText> ofSource(String name, StructType columns) {
        if (!steps.tables().contains(name) || steps.of(name) instanceof Ingest<?>) {
            return stored(name);
        }
        // A step may read its own table.
        if (known.putIfAbsent(name, Marks.none()) == null) {
            known.put(name, passedOnBy(name));
        }
        return known.getOrDefault(name, Marks.none());
    }

    private Marks<DoubtfulText> passedOnBy(String table) {
        try {
            return steps.follow(table, Upstream.NONE, this);
        } catch (VarveException e) {
            // A table that is not selected may have outlived its sources.
            if (e.code() == ErrorCode.UNKNOWN_SOURCE) {
                return Marks.none();
            }
            throw e;
        }
    }

    @Override
    public Marks<DoubtfulText> after(ValueUse.Role role, Marks<DoubtfulText> value) {
        return DoubtfulText.after(role, value);
    }

    @Override
    public void compare(Marks<DoubtfulText> one, Marks<DoubtfulText> other) {}

    @Override
    public Marks<DoubtfulText> ofDigest(Marks<DoubtfulText> value) {
        return Marks.none();
    }
}
