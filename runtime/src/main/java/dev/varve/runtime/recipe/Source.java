package dev.varve.runtime.recipe;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.algebra.Plan;
import dev.varve.runtime.ingest.Intake;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Workspace;
import dev.varve.runtime.sql.Periods;
import dev.varve.runtime.state.Checkpoint;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/**
 * What a recipe reads.
 *
 * @param table its pinned version, if it is a Delta table; anything else is read whole on every run
 * @param columns a Dataset with its columns, and with all its rows unless it is a Delta table
 * @param bytes the size of its files, if it is files
 */
record Source(
        String name,
        Optional<TableVersion> table,
        Supplier<Dataset<Row>> columns,
        Optional<String> defaultTime,
        long bytes,
        List<String> warnings) {
    private static final List<String> SHARD_TIMES = List.of("shard_date", "shard_time");

    /** The folder that a name means, if it could mean a Delta table that a job writes. */
    static Optional<Path> folder(Workspace workspace, String name) {
        return !ShardPattern.of(name).isLiteral()
                        || (!FileNames.isPath(name)
                                && name.chars().filter(c -> c == '.').count() != 1)
                ? Optional.empty()
                : Optional.of(workspace.warehouse().locate(name, workspace.folder()));
    }

    static Source open(Workspace workspace, String name) {
        Optional<TableVersion> table = folder(workspace, name).flatMap(workspace::pin);
        if (table.isPresent()) {
            return of(workspace, name, table.get());
        }
        if (FileNames.isPath(name) || ShardPattern.isDated(name)) {
            Intake.Direct files = Intake.direct(workspace, name);
            return new Source(name, Optional.empty(), files::rows, files.dateColumn(), files.bytes(), files.warnings());
        }
        List<String> parts = Splitter.on('.').splitToList(name);
        String quoted = parts.stream().map(SafeNames::quote).collect(Collectors.joining("."));
        boolean view = parts.size() == 1
                && workspace
                        .spark()
                        .sessionState()
                        .catalog()
                        .getRawTempView(name)
                        .isDefined();
        if (!view && (parts.size() < 3 || !workspace.spark().catalog().tableExists(quoted))) {
            throw workspace
                    .warehouse()
                    .noSuchTable(
                            name,
                            workspace.job().get(Keys.TABLES).stream()
                                    .map(Named::name)
                                    .toList());
        }
        Dataset<Row> rows = workspace.spark().table(quoted);
        return DeltaTables.locate(rows)
                .filter(location -> !view)
                .flatMap(workspace::pin)
                .map(delta -> of(workspace, name, delta))
                .orElseGet(() -> new Source(
                        name, Optional.empty(), () -> rows, defaultTime(rows.schema(), List.of()), 0, List.of()));
    }

    /** A table that the job has yet to bring up to date, by what it will be like. */
    static Source promised(Workspace workspace, String name, Task.Promise promise) {
        return new Source(
                name,
                folder(workspace, name).flatMap(workspace::pin),
                promise::rows,
                promise.defaultTime(),
                0,
                List.of());
    }

    private static Source of(Workspace workspace, String name, TableVersion table) {
        return new Source(
                name,
                Optional.of(table),
                Suppliers.memoize(() -> DeltaTables.read(workspace.spark(), table, List.of())),
                Optional.empty(),
                0,
                List.of());
    }

    /** The column that dates rows when the recipe names none. */
    Optional<String> time() {
        return defaultTime.or(() -> table.flatMap(delta -> defaultTime(delta.schema(), delta.partitionColumns())));
    }

    private static Optional<String> defaultTime(StructType schema, List<String> partitionColumns) {
        return Stream.of(partitionColumns, SHARD_TIMES, List.of(Plan.PERIOD))
                .flatMap(List::stream)
                .filter(name -> Stream.of(schema.fields())
                        .anyMatch(field -> field.name().equals(name) && Periods.isTime(field.dataType())))
                .findFirst();
    }

    Optional<Checkpoint> checkpoint() {
        return table.flatMap(Checkpoint::of);
    }
}
