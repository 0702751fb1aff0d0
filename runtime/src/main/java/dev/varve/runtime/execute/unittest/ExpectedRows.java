package dev.varve.runtime.execute.unittest;

import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;

import com.google.common.collect.Iterables;
import dev.varve.api.Fixture;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.MoreLists;
import dev.varve.api.spi.Words;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.Structs;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.observe.table.Comparison;
import dev.varve.runtime.spark.DisplayText;
import dev.varve.runtime.spark.SparkErrors;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.VariantType;
import org.jspecify.annotations.Nullable;
import scala.collection.Seq;

/** Compares a table with the rows that a test expects of it, which are read in the types of its columns. Both are few. */
final class ExpectedRows {
    private static final int SHOWN = 20;

    private ExpectedRows() {}

    /** Says how they differ, if they do. */
    static Optional<String> differences(Sources sources, String table, Fixture fixture) {
        Dataset<Row> all = sources.open(table).rows();
        Map<String, String> plainTypes = Stream.of(all.schema().fields())
                .filter(field -> !isNested(field.dataType()) && !(field.dataType() instanceof VariantType))
                .collect(Collectors.toMap(
                        StructField::name, field -> field.dataType().simpleString()));
        FixtureRows written = FixtureRows.of(sources, fixture, plainTypes);
        // Where no row is expected, those that there are show with all their columns.
        List<StructField> fields = written.columns().isEmpty() && written.rows().isEmpty()
                ? List.of(all.schema().fields())
                : written.columns().stream()
                        .map(name -> column(table, all.schema(), name))
                        .toList();
        List<Row> missing = new ArrayList<>();
        List<Row> extra = new ArrayList<>(valuesAndTexts(all, fields).collectAsList());
        for (Row row : typed(all.sparkSession(), written, fields)) {
            int found = Iterables.indexOf(extra, other -> areEqual(row.get(0), other.get(0)));
            if (found < 0) {
                missing.add(row);
            } else {
                extra.remove(found);
            }
        }
        if (missing.isEmpty() && extra.isEmpty()) {
            return Optional.empty();
        }
        List<List<String>> shown = Stream.concat(texts("expected", missing), texts("found", extra))
                .sorted(Comparator.comparing(row -> row.size() > 1 ? row.get(1) : ""))
                .toList();
        return Optional.of(table + " lacks " + Words.count(missing.size(), "row") + " that the test expects, and has "
                + Words.count(extra.size(), "other") + "\n"
                + Checks.shown(
                        all.sparkSession(),
                        MoreLists.prepend(
                                "", fields.stream().map(StructField::name).toList()),
                        shown));
    }

    private static StructField column(String table, StructType columns, String name) {
        return Structs.first(columns, field -> field.name().equalsIgnoreCase(name))
                .orElseThrow(() -> ErrorCode.UNKNOWN_COLUMN
                        .failure(
                                table + " has no column " + Words.quote(name),
                                Words.suggest(name, List.of(columns.fieldNames())))
                        .blaming(name));
    }

    private static Stream<List<String>> texts(String side, List<Row> rows) {
        return rows.stream()
                .map(row -> MoreLists.prepend(side, row.<String>getList(1)))
                .sorted(Comparator.comparing(List::toString))
                .limit(SHOWN);
    }

    private static Dataset<Row> valuesAndTexts(Dataset<Row> rows, List<StructField> fields) {
        return rows.select(
                struct(fields.stream()
                        .map(field -> Rows.comparable(Rows.column(field.name()), field.dataType()))
                        .toArray(Column[]::new)),
                array(fields.stream()
                        .map(field ->
                                coalesce(DisplayText.asText(Rows.column(field.name()), field.dataType()), lit("NULL")))
                        .toArray(Column[]::new)));
    }

    /** It runs no job. */
    private static List<Row> typed(SparkSession spark, FixtureRows written, List<StructField> fields) {
        StructType texts = new StructType();
        List<Column> values = new ArrayList<>();
        for (StructField field : fields) {
            texts = texts.add(field.name(), DataTypes.StringType);
            values.add(read(Rows.column(field.name()), field.dataType()).as(field.name()));
        }
        List<Row> rows = written.rows().stream()
                .map(row -> RowFactory.create(fields.stream()
                        .map(field -> text(row.get(field.name()), field))
                        .toArray()))
                .toList();
        try {
            return valuesAndTexts(spark.createDataFrame(rows, texts).select(values.toArray(Column[]::new)), fields)
                    .collectAsList();
        } catch (Exception e) {
            throw ErrorCode.WRONG_TYPE.failure(
                    "an expected value does not fit its column: "
                            + SparkErrors.translate(e).problem(),
                    "the columns are "
                            + fields.stream()
                                    .map(field -> field.name() + " "
                                            + field.dataType().simpleString())
                                    .collect(Collectors.joining(", ")));
        }
    }

    private static Column read(Column text, DataType type) {
        if (isNested(type)) {
            return functions.from_json(text, type, Map.of("mode", "FAILFAST"));
        }
        if (type instanceof VariantType) {
            return functions.parse_json(text);
        }
        return type instanceof BinaryType ? functions.unbase64(text) : text.cast(type);
    }

    private static @Nullable String text(@Nullable Object value, StructField field) {
        if (value == null) {
            return null;
        }
        refuseLoss(value, field.dataType(), field.name());
        if (value instanceof BigDecimal number) {
            return (field.dataType() instanceof IntegralType ? number.stripTrailingZeros() : number).toPlainString();
        }
        return value instanceof Map || value instanceof List ? FixtureRows.json(value) : value.toString();
    }

    /** Spark would round a number, cut the time off a date and pass over an unknown field, and the test would then pass. */
    private static void refuseLoss(@Nullable Object value, DataType type, String path) {
        if (value instanceof Map<?, ?> fields && type instanceof StructType struct) {
            fields.forEach((name, inner) -> {
                if (struct.getFieldIndex(name.toString()).isEmpty()) {
                    throw ErrorCode.UNKNOWN_COLUMN.failure(
                            path + " has no field " + Words.quote(name.toString()),
                            Words.suggest(name.toString(), List.of(struct.fieldNames())));
                }
                refuseLoss(inner, struct.apply(name.toString()).dataType(), path + "." + name);
            });
        } else if (value instanceof List<?> list && type instanceof ArrayType array) {
            list.forEach(element -> refuseLoss(element, array.elementType(), path));
        } else if (value != null && isCut(value.toString(), type)) {
            throw ErrorCode.WRONG_TYPE.failure(
                    path + " is " + type.simpleString() + ", and cannot be " + value,
                    "write the value as the table would hold it");
        }
    }

    private static boolean isCut(String text, DataType type) {
        if (type instanceof DecimalType decimal && NumberUtils.isCreatable(text) && !text.matches(".*[^-+.eE\\d].*")) {
            return new BigDecimal(text).stripTrailingZeros().scale() > decimal.scale();
        }
        return type instanceof DateType && !text.matches("\\d{4}-\\d\\d?-\\d\\d?");
    }

    private static boolean isNested(DataType type) {
        return type instanceof StructType || type instanceof ArrayType || type instanceof MapType;
    }

    /** Floating-point numbers agree as they do when a table is verified. */
    private static boolean areEqual(@Nullable Object one, @Nullable Object other) {
        if (one instanceof Row first && other instanceof Row second) {
            return areEqual(first.toSeq(), second.toSeq());
        }
        if (one instanceof Seq<?> first && other instanceof Seq<?> second) {
            return first.size() == second.size()
                    && IntStream.range(0, first.size()).allMatch(i -> areEqual(first.apply(i), second.apply(i)));
        }
        if (one instanceof Double first
                && other instanceof Double second
                && Double.isFinite(first)
                && Double.isFinite(second)) {
            return Math.abs(first - second)
                    <= Comparison.TOLERANCE * Math.max(1, Math.max(Math.abs(first), Math.abs(second)));
        }
        return Objects.deepEquals(one, other);
    }
}
