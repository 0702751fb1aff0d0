package dev.varve.runtime.observe.ciphertext;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.DeltaTables;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.shards.FileLister;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.shards.ShardPattern;
import dev.varve.planner.privacy.Ciphertext;
import dev.varve.planner.privacy.Marks;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.protect.ProtectedColumns;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.store.Catalog;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Json;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopInputFile;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/**
 * Tells which columns of a stored table are ciphertext. The table that protects them says so. In any other, the values say so
 * themselves, in the bounds that its log and its files keep: that holds for results, copies and other writers' tables alike.
 */
public record StoredCiphertext(Sources sources) {
    /** Whose footers are read, where the log has no bounds of some text. */
    private static final int LARGEST_FILES = 3;

    /** Those of what a name reads. A view has none of its own. */
    public Marks<Ciphertext> of(String name) {
        return tablesOf(name).stream()
                .map(table -> of(TableName.of(name).table(), table))
                .reduce(Marks.none(), Marks::plus);
    }

    private List<TableVersion> tablesOf(String name) {
        Catalog catalog = sources.catalog();
        TableName parts = TableName.of(name);
        if (name.contains("*") && !FileNames.isPath(name)) {
            return catalog.warehouse().tables().stream()
                    .filter(ShardPattern.of(parts.table())::matches)
                    .flatMap(table -> catalog.pinned(table).stream())
                    .toList();
        }
        if (ShardPattern.isDated(name) && !FileNames.isPath(name)) {
            return new FileLister(
                            catalog.storage(),
                            catalog.base(),
                            catalog.warehouse().pathOf(parts.table()))
                    .shards().shards().stream()
                            .flatMap(shard -> shard.delta().stream())
                            .toList();
        }
        Optional<TableVersion> latest = Catalog.isSparkName(name) && !sources.isTable(name)
                ? sources.open(name).table()
                : catalog.source(name).flatMap(catalog::pin);
        return latest
                .map(table -> parts.time().isEmpty()
                        ? table
                        : sources.decorator(parts, table).version())
                .stream()
                .toList();
    }

    /** Those of one version. */
    public Marks<Ciphertext> of(String name, TableVersion table) {
        ProtectedColumns stated = ProtectedColumns.of(table);
        if (!stated.isEmpty()) {
            return Marks.ofAll(stated.columns().stream()
                    .map(column -> Marks.of(
                                    new Ciphertext(name + "." + column.path(), column.concealment(), stated.keyset()))
                            .as(column.path()))
                    .toList());
        }
        boolean computed = Checkpoints.of(table)
                .filter(made -> made.result().isPresent() || made.kind().equals(Checkpoint.COPY))
                .isPresent();
        if (computed && table.files().stream().allMatch(file -> file.rows().orElse(1) == 0)) {
            return Marks.of(Ciphertext.UNKNOWN);
        }
        List<Marks<Ciphertext>> found = new ArrayList<>();
        for (DataFile file : table.files()) {
            table.partitionOf(file)
                    .forEach((column, value) ->
                            found.add(Ciphertext.in(value, name + "." + column).as(column)));
            if (file.stats().contains("~")) {
                Stream.of("minValues", "maxValues")
                        .forEach(side -> found.add(inBounds(statistic(file, side), table.schema(), name)));
            }
        }
        if (computed && lacksBounds(statistic(table.files().get(0), "nullCount"), table.schema(), table)) {
            table.files().stream()
                    .sorted(Comparator.comparingLong(DataFile::size).reversed())
                    .limit(LARGEST_FILES)
                    .forEach(file -> found.add(inFooter(file, table, name)));
        }
        return Marks.ofAll(found);
    }

    private static JsonNode statistic(DataFile file, String kind) {
        return Json.read(file.stats(), JsonNode.class)
                .orElse(MissingNode.getInstance())
                .path(kind);
    }

    private static Marks<Ciphertext> inBounds(JsonNode bounds, StructType columns, String parent) {
        List<Marks<Ciphertext>> found = new ArrayList<>();
        for (StructField field : columns.fields()) {
            JsonNode bound = bounds.path(DeltaTables.physicalName(field));
            String origin = parent + "." + field.name();
            Marks<Ciphertext> marks = field.dataType() instanceof StructType inner
                    ? inBounds(bound, inner, origin)
                    : Ciphertext.in(bound.asText(), origin);
            found.add(marks.as(field.name()));
        }
        return Marks.ofAll(found);
    }

    /** Delta keeps none for arrays, nor past a table's first columns. */
    private static boolean lacksBounds(JsonNode counts, StructType columns, TableVersion table) {
        return Stream.of(columns.fields())
                .filter(field -> !table.partitionColumns().contains(field.name()))
                .anyMatch(field -> {
                    JsonNode count = counts.path(DeltaTables.physicalName(field));
                    if (field.dataType() instanceof StructType inner) {
                        return lacksBounds(count, inner, table);
                    }
                    return field.dataType() instanceof StringType
                            ? count.isMissingNode()
                            : field.dataType().existsRecursively(type -> type instanceof StringType);
                });
    }

    private Marks<Ciphertext> inFooter(DataFile file, TableVersion table, String name) {
        Configuration settings = sources.catalog().storage().configuration();
        try (ParquetFileReader reader = ParquetFileReader.open(
                HadoopInputFile.fromPath(file.in(table.location()).path(), settings),
                HadoopReadOptions.builder(settings).build())) {
            return Marks.ofAll(reader.getRowGroups().stream()
                    .flatMap(group -> group.getColumns().stream())
                    .filter(chunk -> chunk.getStatistics().hasNonNullValue())
                    .map(chunk -> {
                        String path = chunk.getPath().toDotString().replace(".list.element", "");
                        String greatest = new String(chunk.getStatistics().getMaxBytes(), StandardCharsets.UTF_8);
                        return Ciphertext.in(greatest, name + "." + path).as(path);
                    })
                    .toList());
        } catch (IOException | RuntimeException unreadable) {
            // Whoever needs the file's rows will say what is wrong with it.
            return Marks.none();
        }
    }
}
