package dev.varve.runtime.observe.protect;

import com.google.common.base.Splitter;
import dev.varve.api.Concealment;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Type;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.store.Checkpoints;
import dev.varve.runtime.observe.store.Json;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.types.DataType;

/**
 * Which of a table's columns are protected, and how. It is a table property, committed with the rows.
 *
 * @param keyset the id of the keyset
 * @param wasClear whether an earlier version of the table had any of them in the clear
 */
public record ProtectedColumns(String keyset, List<Entry> columns, boolean wasClear) {
    public static final String PROPERTY = "varve.protect";
    public static final ProtectedColumns NONE = new ProtectedColumns("", List.of(), false);

    /**
     * A column, or a field of a struct.
     *
     * @param type of its clear values, as Spark's SQL spells it
     */
    public record Entry(String path, Concealment concealment, String type) {
        List<String> steps() {
            return Splitter.on('.').splitToList(path);
        }

        /** The name that its values are bound to. */
        String binding() {
            return SafeNames.fold(path.substring(path.lastIndexOf('.') + 1));
        }

        DataType clearType() {
            return DataType.fromDDL(type);
        }
    }

    /** A table that another kind of step has since overwritten has none, whatever its property says. */
    public static ProtectedColumns of(TableVersion table) {
        return Checkpoints.of(table)
                .filter(made -> List.of(Checkpoint.MIGRATE, Checkpoint.LOAD).contains(made.stepKind()))
                .flatMap(made -> Json.read(table.properties().getOrDefault(PROPERTY, ""), ProtectedColumns.class))
                .orElse(NONE);
    }

    public boolean isEmpty() {
        return columns.isEmpty();
    }

    public Map<String, String> asProperty() {
        return Map.of(PROPERTY, isEmpty() ? "" : Json.write(this));
    }

    /** The paths of those that an earlier version of the table may hold in the clear. */
    public List<String> clearIn(ProtectedColumns earlier) {
        return columns.stream()
                .map(Entry::path)
                .filter(path -> wasClear
                        && earlier.columns.stream()
                                .noneMatch(column -> column.path().equals(path)))
                .toList();
    }

    /** A table's columns, with the types that the clear values have. */
    public Type.Struct clear(Type.Struct stored) {
        return clear(stored, "");
    }

    private Type.Struct clear(Type.Struct stored, String parent) {
        return new Type.Struct(stored.members().stream()
                .map(member -> member.type() instanceof Type.Struct inner
                        ? member.as(clear(inner, parent + member.name() + "."))
                        : columns.stream()
                                .filter(column -> column.path().equalsIgnoreCase(parent + member.name()))
                                .findFirst()
                                .map(column -> member.as(SparkTypes.fromSpark(column.clearType())))
                                .orElse(member))
                .toList());
    }
}
