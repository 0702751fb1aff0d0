package dev.varve.runtime.execute.diff;

import static org.apache.spark.sql.functions.regexp_replace;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.transform;
import static org.apache.spark.sql.functions.when;

import com.google.common.collect.Iterables;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Structs;
import dev.varve.runtime.observe.table.Comparison;
import dev.varve.runtime.spark.DisplayText;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;

/** The columns and nested fields that two sides both have, whatever their case and order, and how the others differ. */
final class SharedColumns {
    /** A column, with its values on each side in one type that can be grouped by. */
    record Shared(String name, Column before, Column after) {}

    final List<Shared> shared = new ArrayList<>();
    final List<String> added = new ArrayList<>();
    final List<String> removed = new ArrayList<>();
    final List<String> retyped = new ArrayList<>();

    SharedColumns(StructType before, StructType after) {
        note("", before, after);
        for (StructField now : after.fields()) {
            find(before, now)
                    .ifPresent(was -> shared.add(new Shared(
                            now.name(),
                            asShared(Rows.column(was.name()), was.dataType(), now.dataType()),
                            asShared(Rows.column(now.name()), now.dataType(), was.dataType()))));
        }
    }

    /** Where a column stands among the shared ones, or -1. */
    int indexOf(String name) {
        return Iterables.indexOf(
                shared,
                column -> column.name().equalsIgnoreCase(name)
                        || SafeNames.quote(column.name()).equalsIgnoreCase(name));
    }

    private static Optional<StructField> find(StructType struct, StructField other) {
        return Structs.first(struct, field -> field.name().equalsIgnoreCase(other.name()));
    }

    private void note(String path, DataType before, DataType after) {
        if (before instanceof StructType was && after instanceof StructType now) {
            String parent = path.isEmpty() ? "" : path + ".";
            for (StructField field : now.fields()) {
                find(was, field)
                        .ifPresentOrElse(
                                old -> note(parent + field.name(), old.dataType(), field.dataType()),
                                () -> added.add(parent + field.name() + " "
                                        + field.dataType().simpleString()));
            }
            Structs.names(was, field -> find(now, field).isEmpty()).forEach(name -> removed.add(parent + name));
        } else if (before instanceof ArrayType was && after instanceof ArrayType now) {
            note(path, was.elementType(), now.elementType());
        } else if (!before.catalogString().equals(after.catalogString())) {
            retyped.add(path + " from " + before.simpleString() + " to " + after.simpleString());
        }
    }

    /** It gives the same type whichever side is {@code own}. Values of two types are equal if they are one number, or one text. */
    private static Column asShared(Column value, DataType own, DataType other) {
        if (own.catalogString().equals(other.catalogString())) {
            return Rows.comparable(value, own);
        }
        if (own instanceof StructType fields && other instanceof StructType others) {
            Column[] both = Stream.of(fields.fields())
                    .sorted(Comparator.comparing(field -> SafeNames.fold(field.name())))
                    .flatMap(field -> find(others, field).stream()
                            .map(twin -> asShared(value.getField(field.name()), field.dataType(), twin.dataType())
                                    .as(SafeNames.fold(field.name()))))
                    .toArray(Column[]::new);
            return when(value.isNotNull(), struct(both));
        }
        if (own instanceof ArrayType list && other instanceof ArrayType others) {
            return transform(value, element -> asShared(element, list.elementType(), others.elementType()));
        }
        if (!(own instanceof NumericType && other instanceof NumericType)) {
            return own instanceof VariantType ? Rows.comparable(value, own) : DisplayText.asText(value, own);
        }
        // No decimal holds every value of two others. As text, a float is the number that it was written as.
        Column text = value.cast(DataTypes.StringType);
        return Comparison.isInexact(own) || Comparison.isInexact(other)
                ? text.cast(DataTypes.DoubleType)
                : regexp_replace(text, "\\.0*$|(\\.\\d*[1-9])0+$", "$1");
    }
}
