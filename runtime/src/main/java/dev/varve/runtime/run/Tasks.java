package dev.varve.runtime.run;

import dev.varve.api.Ingest;
import dev.varve.api.Recipe;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Words;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.job.RunOrder;
import dev.varve.runtime.ingest.IngestTask;
import dev.varve.runtime.recipe.RecipeTask;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;

/** Turns a job into tasks in dependency order. It reads no table and needs no Spark. */
public final class Tasks {
    private Tasks() {}

    /** The selected tables. */
    static List<Task> of(Workspace workspace) {
        Map<String, Task> tasks = new LinkedHashMap<>();
        for (Named<Step<?>> table : workspace.job().get(Keys.TABLES)) {
            Place place = Place.table(table.name());
            try {
                String name = workspace.fill(table.name());
                if (ShardPattern.isDated(name)) {
                    throw new VarveException(
                            ErrorCode.INVALID_JOB,
                            name + " is a pattern, and a target is one table",
                            "leave out the date");
                }
                Target target =
                        new Target(workspace, name, workspace.warehouse().locate(name, workspace.folder()));
                refuseOverlap(target, tasks.values());
                tasks.put(
                        name,
                        table.value() instanceof Recipe<?> recipe
                                ? new RecipeTask(workspace, target, recipe, place)
                                : new IngestTask(workspace, target, (Ingest<?>) table.value(), place));
            } catch (VarveException e) {
                throw e.at(place);
            }
        }
        if (tasks.isEmpty()) {
            throw new VarveException(ErrorCode.INVALID_JOB, "the job has no tables", "add one under tables")
                    .at(Place.NOWHERE.at(Keys.TABLES));
        }
        Map<String, List<String>> inputs = new LinkedHashMap<>();
        tasks.forEach((name, task) -> inputs.put(
                name,
                inputOf(task, tasks.values()).map(input -> input.target().name()).stream()
                        .toList()));
        List<String> selected = workspace.options().get(Keys.SELECT);
        Stream.concat(selected.stream(), workspace.options().get(Keys.ALLOW_LOSS).stream())
                .filter(name -> !tasks.containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new VarveException(
                            ErrorCode.UNKNOWN_SOURCE,
                            "the job has no table " + name,
                            Words.suggest(name, tasks.keySet()));
                });
        return RunOrder.of(inputs).stream()
                .filter(name -> selected.isEmpty() || selected.contains(name))
                .map(tasks::get)
                .toList();
    }

    /** The task among {@code tasks} that writes what {@code task} reads. */
    static Optional<Task> inputOf(Task task, Collection<Task> tasks) {
        return task.input().flatMap(input -> tasks.stream()
                .filter(other -> other.target().location().equals(input))
                .findFirst());
    }

    private static void refuseOverlap(Target target, Collection<Task> others) {
        // Some file systems take names that differ only in case for one folder.
        Path own = new Path(SafeNames.fold(target.location().toString()));
        for (Task other : others) {
            Path theirs = new Path(SafeNames.fold(other.target().location().toString()));
            if (Storage.within(own, theirs) || Storage.within(theirs, own)) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB,
                        target.name() + " and " + other.target().name() + " share a folder",
                        "give each table a name of its own");
            }
        }
    }
}
