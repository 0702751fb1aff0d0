package dev.varve.runtime.observe.source;

import com.google.common.base.Splitter;
import dev.varve.api.HistoryStep;
import dev.varve.api.Step;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.CatalogTables;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.ForeignScans;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.job.RunContext;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.store.StateFolder;
import dev.varve.runtime.observe.store.StoredView;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.observe.table.PartitionColumn;
import dev.varve.runtime.observe.table.Target;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/** Opens every form of a name: tables with their decorators, wildcards, shard patterns, files, catalog tables and views. */
public record Sources(Catalog catalog, RunContext run) {
    public Views views() {
        return new Views(this);
    }

    /** As {@link #expect}, for a recipe, which can follow the changes of a view that only filters and projects one table. */
    public Source follow(String name, Upstream upstream) {
        return views().followed(name, upstream).orElseGet(() -> expect(name, upstream, UnaryOperator.identity()));
    }

    /** Refuses files that lie in a target's folder, or around it. A table that reads itself is a cycle instead. */
    public void refuseOverlap(String name, Target target) {
        if (FileNames.isPath(name) && !catalog.folder(name).equals(Optional.of(target.location()))) {
            target.refuseOverlap(
                    new FileLister(
                            catalog.storage(),
                            catalog.base(),
                            TableName.of(name).table()),
                    name);
        }
    }

    public Source open(String name) {
        return open(name, UnaryOperator.identity());
    }

    /** {@code choose} filters rows of {@link Source#SUFFIX}. Of many shards or tables, only those that it keeps are opened. */
    public Source open(String name, UnaryOperator<Dataset<Row>> choose) {
        TableName parts = TableName.of(name);
        Optional<TableVersion> table = catalog.source(name).flatMap(catalog::pin);
        Optional<StoredView> view = views().stored(parts.table());
        if (view.isPresent() && parts.isDecorated()) {
            throw ErrorCode.INVALID_JOB.failure(parts.table() + " is a view, so it takes no decorator", "leave it out");
        }
        if (view.isPresent()) {
            return views().whole(name, view.get(), Upstream.NONE);
        }
        if (table.isEmpty() && (FileNames.isPath(name) || !ShardPattern.of(name).isLiteral())) {
            DirectRead files = DirectRead.of(catalog, run, name, choose);
            return files.named(name).awaiting(files.unfinished());
        }
        if (table.isEmpty()) {
            Dataset<Row> rows = inCatalog(parts.table());
            table = DeltaTables.locate(rows)
                    .filter(location -> parts.table().contains("."))
                    .flatMap(catalog::pin);
            if (table.isEmpty() && parts.isDecorated()) {
                throw ErrorCode.INVALID_JOB.failure(
                        parts.table() + " is no Delta table, so it takes no decorator", "leave it out");
            }
            if (table.isEmpty()) {
                return Source.of(name, ForeignScans.guarded(rows), TableLayout.NONE, Footprint.NONE, List.of())
                        .revised(run.revisionOf(name));
            }
        }
        return parts.isDecorated() ? decorated(name, table.get()) : Source.of(catalog.session(), name, table.get());
    }

    /** One version of a Delta table. */
    public Source open(String name, TableVersion table) {
        return Source.of(catalog.session(), name, table);
    }

    /** As it will be, if the job has yet to write it; else as it is. */
    public Source expect(String name, Upstream upstream, UnaryOperator<Dataset<Row>> choose) {
        boolean past = TableName.of(name).time().isPresent();
        return upstream.schema(name)
                .filter(schema -> !past)
                .map(schema -> promised(name, schema))
                .or(() -> views().stored(name).map(view -> views().whole(name, view, upstream)))
                .orElseGet(() -> open(name, choose));
    }

    public Source promised(String name, ExpectedSchema schema) {
        Dataset<Row> none = catalog.session().spark().createDataFrame(List.of(), schema.columns());
        return ShardPattern.of(name).isLiteral()
                ? Source.promised(
                        name, catalog.pinned(name), new PartitionColumn(schema.layout()).attach(none), schema.layout())
                : Source.promised(name, Optional.empty(), DirectRead.like(name, none), TableLayout.NONE);
    }

    /** Whether all are Delta tables that the job does not write, so that what was bound to them still holds when its turn comes. */
    public boolean stayAsPinned(List<String> names, Upstream upstream) {
        return names.stream()
                .allMatch(name -> catalog.pinned(name).isPresent()
                        && upstream.schema(name).isEmpty());
    }

    private Source decorated(String name, TableVersion latest) {
        TableName parts = TableName.of(name);
        Decorator past = decorator(parts, latest);
        TableVersion table = past.version();
        Partitions partitions = new Partitions(Layouts.of(table));
        parts.partition().ifPresent(id -> partitions.check(parts.table(), id));
        List<DataFile> files = past.files(table).stream()
                .filter(file -> parts.partition()
                        .map(partitions.id(table.partitionOf(file))::equals)
                        .orElse(true))
                .toList();
        refuseCleared(parts.table(), table, files);
        Dataset<Row> rows = DeltaTables.read(catalog.session().spark(), table, files);
        return Source.of(name, rows, partitions.layout(), Footprint.NONE, List.of());
    }

    private void refuseCleared(String name, TableVersion past, List<DataFile> files) {
        long oldest =
                new StateFolder(catalog.storage(), past.location()).oldestKept().orElse(0);
        if (past.version() < oldest
                && files.stream().anyMatch(file -> catalog.storage()
                        .status(file.in(past.location()).path())
                        .isEmpty())) {
            throw ErrorCode.UNKNOWN_SOURCE.failure(
                    "version " + past.version() + " of " + name + " is past its retention, and its files are deleted",
                    "read version " + oldest
                            + " or a later one; to keep more, raise the table's delta.deletedFileRetentionDuration");
        }
    }

    private Dataset<Row> inCatalog(String name) {
        List<String> parts = Splitter.on('.').splitToList(name);
        SparkSession spark = catalog.session().spark();
        boolean exists = parts.size() == 1
                ? catalog.session().hasTempView(name)
                : parts.size() > 2 && spark.catalog().tableExists(CatalogTables.quoted(parts));
        if (!exists) {
            throw catalog.noSuchTable(name);
        }
        return spark.table(CatalogTables.quoted(parts));
    }

    public Decorator decorator(TableName name, TableVersion latest) {
        return new Decorator(catalog.session().spark(), run.started(), name, latest);
    }

    /** Whether a name means a Delta table, or one that the job will make. */
    public boolean isTable(String name) {
        return run.tables().contains(name) || catalog.pinned(name).isPresent();
    }

    /** Whether a name means a table that a {@code history} of this job makes, or else one that any has made. */
    public boolean isHistory(String name) {
        for (Named<Step<?>> table : run.job().get(Keys.TABLES)) {
            if (run.fill(table.name()).equals(name)) {
                return meant(table.value()) instanceof HistoryStep;
            }
        }
        return catalog.source(name)
                .flatMap(catalog::pin)
                .flatMap(Checkpoints::of)
                .map(Checkpoint::kind)
                .equals(Optional.of(HistoryStep.KIND));
    }

    /** How rows name their device and user, if a name means a table of identities that this job makes, or else one that any has made. */
    public Optional<Linking> linking(String name) {
        for (Named<Step<?>> table : run.job().get(Keys.TABLES)) {
            if (run.fill(table.name()).equals(name)) {
                return Linking.of(meant(table.value()));
            }
        }
        return TableLabels.of(catalog.source(name).flatMap(catalog::pin)).linking();
    }

    /** A step or, in a test, the one that it stands in for. */
    private static Step<?> meant(Step<?> step) {
        return step.settings().find(Keys.STANDS_FOR).orElse(step);
    }

    /** What is known of a name without Spark, and so without opening it. */
    public InputFacts facts(String name) {
        Optional<TableVersion> table = catalog.pinned(name);
        return views().facts(name).orElseGet(() -> new InputFacts(
                        name,
                        table.map(Checkpoints::pin),
                        table.flatMap(Checkpoints::of),
                        table.map(Layouts::of).orElse(TableLayout.NONE),
                        Optional.empty())
                .revised(run.revisionOf(name)));
    }
}
