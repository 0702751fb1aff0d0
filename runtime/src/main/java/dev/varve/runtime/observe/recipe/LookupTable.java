package dev.varve.runtime.observe.recipe;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.delta.TimeTravel;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.algebra.Field;
import dev.varve.planner.algebra.Join;
import dev.varve.planner.algebra.Sql;
import dev.varve.runtime.compile.KeyDays;
import dev.varve.runtime.compile.LookupCompiler;
import dev.varve.runtime.observe.source.KeyedFiles;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;

/** The table of one of a recipe's lookups. */
final class LookupTable {
    final Join node;
    final Source source;
    final Dataset<Row> prepared;
    private final ExpressionAnalyzer analyzer;

    LookupTable(Join node, Source source, ExpressionAnalyzer ofRecipe) {
        this.node = node;
        this.source = source;
        this.analyzer = ofRecipe.over(source.name());
        this.prepared = prepare(source.rows());
        node.asOf().ifPresent(this::refuseUnexplainedShards);
    }

    /** Were the shards full copies, a key that has gone would go on matching its last row. */
    private void refuseUnexplainedShards(Sql asOf) {
        Optional<String> shard =
                source.shardColumn().filter(name -> analyzer.fieldsOf(asOf).contains(SafeNames.fold(name)));
        if (shard.isPresent() && node.of().isEmpty() && node.until().isEmpty()) {
            throw ErrorCode.AMBIGUOUS_JOB
                    .failure(
                            shard.get() + " dates the shards of " + source.name()
                                    + ", and a key that a later one lacks may be deleted or unchanged",
                            "add of: snapshots if each shard is a full copy, or of: changes if it has only the rows that changed")
                    .at(asOf.place());
        }
    }

    /** A lookup's table with its keys in the types of the {@code input}'s, if it is read from text files. */
    static Source keyed(
            Sources sources, Join node, Source table, ExpressionAnalyzer ofRecipe, Supplier<Dataset<Row>> input) {
        if (!KeyedFiles.areText(table)) {
            return table;
        }
        Dataset<Row> rows = input.get();
        Stream<KeyedFiles.Comparison> comparisons = node.keys().stream()
                .map(key -> new KeyedFiles.Comparison(
                        key.theirs(), ofRecipe.key(rows, key.own()).type()));
        return node.place().within(() -> KeyedFiles.typed(sources, table, comparisons.toList()));
    }

    private Dataset<Row> prepare(Dataset<Row> rows) {
        return LookupCompiler.prepare(node, analyzer, rows, source.hidden());
    }

    /** Whether that is certain without reading it, as it is of a table of identities that nobody else has written. */
    boolean hasEachKeyOnce() {
        return node.linking().isPresent()
                && TableLabels.of(source.table()).linking().isPresent()
                && source.table().filter(Checkpoints::isUntouched).isPresent();
    }

    /** Its keys, and the columns that a recipe reads. */
    StructType used(Predicate<String> isRead) {
        return Structs.where(
                prepared.schema(),
                field -> LookupCompiler.matched(node).contains(field.name()) || isRead.test(field.name()));
    }

    /** The keys for which it gives something else than it did in an earlier version. Only the files that differ are read, unless one snapshot ends another. */
    Dataset<Row> changedKeys(KeyDays index, long version, Predicate<String> isRead) {
        TableVersion now = source.table().orElseThrow();
        TableVersion before = new TimeTravel(analyzer.session(), source.name(), now).at(version);
        return index.changedKeys(
                node,
                prepare(source.readFrom(before, node.isOfSnapshots() ? before.files() : without(before, now))),
                prepare(source.readFrom(now, node.isOfSnapshots() ? now.files() : without(now, before))),
                List.of(used(isRead).fieldNames()));
    }

    private static List<DataFile> without(TableVersion table, TableVersion other) {
        Set<String> ids = other.files().stream().map(DataFile::id).collect(Collectors.toSet());
        return table.files().stream().filter(file -> !ids.contains(file.id())).toList();
    }

    /** The table's columns that each added column is computed from, in lower case. */
    Map<String, Set<String>> origins() {
        Map<String, Set<String>> origins = new HashMap<>();
        for (String column : prepared.columns()) {
            origins.put(SafeNames.fold(column), Set.of(source.name() + "." + SafeNames.fold(column)));
        }
        for (Field field : node.columns()) {
            Stream<String> paths = analyzer.fieldsOf(field.sql()).stream().map(path -> source.name() + "." + path);
            origins.put(SafeNames.fold(field.name()), paths.collect(Collectors.toSet()));
        }
        return origins;
    }
}
