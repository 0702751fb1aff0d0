package dev.varve.runtime.execute.diff;

import dev.varve.api.spi.TableName;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.planner.privacy.Ciphertext;
import dev.varve.planner.privacy.Marks;
import dev.varve.runtime.observe.ciphertext.StoredCiphertext;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * One side of a comparison.
 *
 * @param table its version, if it is all of one
 * @param ciphertext which of its columns are protected, or were made of protected ones
 */
record Side(Source source, Optional<TableVersion> table, Marks<Ciphertext> ciphertext) {
    /** What a past version has in the clear is hidden too, if the table has since come to protect it. */
    static Side of(Sources sources, String name) {
        Source source = sources.open(name);
        TableName parts = TableName.of(name);
        Optional<TableVersion> table = source.table();
        if (parts.time().isPresent() && !parts.isRange() && parts.partition().isEmpty()) {
            table = sources.catalog().pinned(parts.table()).map(latest -> sources.decorator(parts, latest)
                    .version());
        }
        StoredCiphertext stored = new StoredCiphertext(sources);
        List<Marks<Ciphertext>> marks = new ArrayList<>(List.of(stored.of(name), stored.of(parts.table())));
        // A view may give such a column any name.
        source.beneath()
                .sources()
                .forEach(leaf -> marks.add(stored.of(leaf.name()).blended()));
        return new Side(source, table, Marks.ofAll(marks));
    }

    static Side of(Sources sources, String name, TableVersion table) {
        return new Side(sources.open(name, table), Optional.of(table), new StoredCiphertext(sources).of(name, table));
    }

    /** Of an empty result nothing is known, and it has no value to show. */
    boolean hides(String column) {
        return ciphertext.at(column).said().stream().anyMatch(said -> !said.equals(Ciphertext.UNKNOWN));
    }

    Dataset<Row> rows() {
        return source.visible(source.rows());
    }

    /** Its rows, less those of the files that another version of the same table has too. Those are not read. */
    Dataset<Row> rowsBeside(Side other) {
        if (table.isEmpty() || other.table.isEmpty() || !readsFilesAs(table.get(), other.table.get())) {
            return rows();
        }
        Set<List<Object>> theirs =
                other.table.get().files().stream().map(Side::identity).collect(Collectors.toSet());
        return source.visible(source.readFrom(
                table.get(),
                table.get().files().stream()
                        .filter(file -> !theirs.contains(identity(file)))
                        .toList()));
    }

    private static boolean readsFilesAs(TableVersion one, TableVersion other) {
        return one.id().equals(other.id()) && one.physicalNames().equals(other.physicalNames());
    }

    private static List<Object> identity(DataFile file) {
        return List.of(file.id(), file.size(), file.partition());
    }
}
