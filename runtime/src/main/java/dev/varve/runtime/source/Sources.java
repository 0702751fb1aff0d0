package dev.varve.runtime.source;

import com.google.common.base.Splitter;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.ingest.ConformedReader;
import dev.varve.runtime.ingest.DirectRead;
import dev.varve.runtime.layout.Layouts;
import dev.varve.runtime.layout.PartitionColumn;
import dev.varve.runtime.run.Target;
import dev.varve.runtime.run.Task;
import dev.varve.runtime.run.Upstream;
import dev.varve.runtime.run.Workspace;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Opens every form of a name: tables with their decorators, wildcards, shard patterns, files, catalog tables and views. */
public final class Sources {
    private Sources() {}

    /** The folder that a name means, its decorators aside, if it could mean one Delta table that a job writes. */
    public static Optional<Path> folder(Workspace workspace, String name) {
        String table = TableName.of(name).table();
        boolean inFolder = FileNames.isPath(table)
                || table.chars().filter(c -> c == '.').count() == 1
                || (Workspace.isCatalogName(table) && workspace.makes(table));
        return ShardPattern.of(table).isLiteral() && inFolder ? Optional.of(workspace.locate(table)) : Optional.empty();
    }

    /** The table that an undecorated name in the warehouse, or a path, means. */
    public static Optional<TableVersion> pinned(Workspace workspace, String name) {
        return folder(workspace, name)
                .filter(unused -> !TableName.of(name).isDecorated())
                .flatMap(workspace::pin);
    }

    /** Refuses files that lie in a target's folder, or around it. A table that reads itself is a cycle instead. */
    public static void refuseOverlap(Workspace workspace, String name, Target target) {
        if (FileNames.isPath(name) && !folder(workspace, name).equals(Optional.of(target.location()))) {
            ConformedReader.refuseOverlap(
                    new FileLister(
                            workspace.storage(),
                            workspace.folder(),
                            TableName.of(name).table()),
                    name,
                    target);
        }
    }

    public static Source open(Workspace workspace, String name) {
        return open(workspace, name, UnaryOperator.identity());
    }

    /** {@code choose} filters rows of {@link Source#SUFFIX}. Of many shards or tables, only those that it keeps are opened. */
    public static Source open(Workspace workspace, String name, UnaryOperator<Dataset<Row>> choose) {
        TableName parts = TableName.of(name);
        Optional<TableVersion> table = folder(workspace, name).flatMap(workspace::pin);
        if (table.isEmpty() && (FileNames.isPath(name) || !ShardPattern.of(name).isLiteral())) {
            DirectRead files = DirectRead.of(workspace, name, choose);
            return Source.of(name, files.rows(), files.layout(), files.unscanned(), files.warnings());
        }
        if (table.isEmpty()) {
            Dataset<Row> rows = inCatalog(workspace, parts.table());
            table = DeltaTables.locate(rows)
                    .filter(location -> parts.table().contains("."))
                    .flatMap(workspace::pin);
            if (table.isEmpty() && parts.isDecorated()) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB,
                        parts.table() + " is no Delta table, so it takes no decorator",
                        "leave it out");
            }
            if (table.isEmpty()) {
                return Source.of(name, rows, TableLayout.NONE, Footprint.NONE, List.of());
            }
        }
        return parts.isDecorated() ? decorated(workspace, name, table.get()) : Source.of(workspace, name, table.get());
    }

    /** As it will be, if the job has yet to write it; else as it is. */
    public static Source expect(
            Workspace workspace, String name, Upstream upstream, UnaryOperator<Dataset<Row>> choose) {
        boolean past = TableName.of(name).time().isPresent();
        return upstream.promise(name)
                .filter(promise -> !past)
                .map(promise -> promised(workspace, name, promise))
                .orElseGet(() -> open(workspace, name, choose));
    }

    public static Source promised(Workspace workspace, String name, Task.Promise promise) {
        return ShardPattern.of(name).isLiteral()
                ? Source.promised(
                        name,
                        pinned(workspace, name),
                        new PartitionColumn(promise.layout()).attach(promise.rows()),
                        promise.layout())
                : Source.promised(name, Optional.empty(), DirectRead.like(name, promise.rows()), TableLayout.NONE);
    }

    private static Source decorated(Workspace workspace, String name, TableVersion latest) {
        TableName parts = TableName.of(name);
        Decorator past = new Decorator(workspace, parts, latest);
        TableVersion table = past.version();
        Partitions partitions = new Partitions(Layouts.of(table));
        parts.partition().ifPresent(id -> partitions.check(parts.table(), id));
        List<DataFile> files = past.files(table).stream()
                .filter(file -> parts.partition()
                        .map(partitions.id(table.partitionOf(file))::equals)
                        .orElse(true))
                .toList();
        return Source.of(
                name,
                DeltaTables.read(workspace.spark(), table, files),
                partitions.layout(),
                Footprint.NONE,
                List.of());
    }

    private static Dataset<Row> inCatalog(Workspace workspace, String name) {
        List<String> parts = Splitter.on('.').splitToList(name);
        SparkSession spark = workspace.spark();
        boolean exists = parts.size() == 1
                ? spark.sessionState().catalog().getRawTempView(name).isDefined()
                : parts.size() > 2 && spark.catalog().tableExists(CatalogTables.quoted(parts));
        if (!exists) {
            throw workspace
                    .warehouse()
                    .noSuchTable(
                            name,
                            workspace.job().get(Keys.TABLES).stream()
                                    .map(Named::name)
                                    .toList());
        }
        return spark.table(CatalogTables.quoted(parts));
    }
}
