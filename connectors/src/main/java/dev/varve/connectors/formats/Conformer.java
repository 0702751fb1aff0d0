package dev.varve.connectors.formats;

import static org.apache.spark.sql.functions.date_from_unix_date;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.timestamp_micros;
import static org.apache.spark.sql.functions.to_json;
import static org.apache.spark.sql.functions.transform;
import static org.apache.spark.sql.functions.transform_keys;
import static org.apache.spark.sql.functions.transform_values;
import static org.apache.spark.sql.functions.udf;
import static org.apache.spark.sql.functions.when;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Type;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.text.TextOptions;
import dev.varve.connectors.text.Values;
import java.time.LocalDate;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.FractionalType;
import org.apache.spark.sql.types.IntegralType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;
import org.jspecify.annotations.Nullable;

/** Brings typed rows to a table's schema, matching fields by name at every depth. */
public record Conformer(TextOptions options) {
    /** A column for each of {@code target}'s: NULL where the source has none. */
    public List<Column> columns(StructType source, Naming naming, Type.Struct target) {
        return members(source, naming, target, Rows::column);
    }

    private List<Column> members(StructType source, Naming naming, Type.Struct target, Function<String, Column> field) {
        List<String> names = naming.apply(List.of(source.fieldNames())).stream()
                .map(SafeNames::fold)
                .toList();
        return target.members().stream()
                .map(member -> {
                    int at = names.indexOf(SafeNames.fold(member.name()));
                    Column value = at < 0
                            ? lit(null).cast(SparkTypes.toSpark(member.type()))
                            : conform(
                                    field.apply(source.fields()[at].name()),
                                    source.fields()[at].dataType(),
                                    member.type(),
                                    member);
                    return value.as(member.name());
                })
                .toList();
    }

    private Column conform(Column value, DataType from, Type to, Type.Member member) {
        DataType wanted = SparkTypes.toSpark(to);
        if (DataType.equalsIgnoreNullability(from, wanted)) {
            return value;
        }
        if (from instanceof StructType source && to instanceof Type.Struct target) {
            return when(
                    value.isNotNull(),
                    struct(members(source, Naming.PLAIN, target, value::getField)
                            .toArray(Column[]::new)));
        }
        if (from instanceof ArrayType source && to instanceof Type.ListOf target) {
            return transform(value, element -> conform(element, source.elementType(), target.element(), member));
        }
        if (from instanceof MapType source && to instanceof Type.MapOf target) {
            return transform_values(
                    transform_keys(value, (key, unused) -> conform(key, source.keyType(), target.key(), member)),
                    (unused, entry) -> conform(entry, source.valueType(), target.value(), member));
        }
        if (from instanceof ArrayType source
                && source.elementType() instanceof StructType entry
                && entry.size() == 2
                && to instanceof Type.MapOf) {
            return conform(
                    functions.map_from_entries(value),
                    DataTypes.createMapType(entry.fields()[0].dataType(), entry.fields()[1].dataType()),
                    to,
                    member);
        }
        if (to == Type.Scalar.JSON
                && (from instanceof StructType || from instanceof ArrayType || from instanceof MapType)) {
            return to_json(
                    value,
                    Map.of(
                            "timestampFormat",
                            "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
                            "timestampNTZFormat",
                            "yyyy-MM-dd'T'HH:mm:ss.SSSSSS"));
        }
        if (from instanceof TimestampNTZType && to == Type.Scalar.TIMESTAMP) {
            return timestamp_micros(
                    functions.timestamp_diff("MICROSECOND", lit(LocalDate.EPOCH.atStartOfDay()), value));
        }
        if (from instanceof StringType
                && (to == Type.Scalar.DATE || to == Type.Scalar.DATETIME || to == Type.Scalar.TIMESTAMP)) {
            Column number = udf(new TimeReader(options, member.as(to)), DataTypes.LongType)
                    .apply(value);
            return to == Type.Scalar.DATE
                    ? date_from_unix_date(number.cast(DataTypes.IntegerType))
                    : to == Type.Scalar.TIMESTAMP
                            ? timestamp_micros(number)
                            : functions.timestamp_add("MICROSECOND", number, lit(LocalDate.EPOCH.atStartOfDay()));
        }
        Column converted = value.cast(wanted);
        if ((from instanceof FractionalType && (wanted instanceof IntegralType || wanted instanceof DecimalType))
                || (from instanceof NumericType && wanted instanceof BooleanType)) {
            // These casts round without a word.
            Column misfit = udf(new Misfit(member.name(), to), wanted).apply(value.cast(DataTypes.StringType));
            return when(converted.cast(from).notEqual(value), misfit).otherwise(converted);
        }
        return converted;
    }

    private record Misfit(String column, Type type) implements org.apache.spark.sql.api.java.UDF1<String, Object> {
        @Override
        public Object call(String value) {
            throw new VarveException(
                    ErrorCode.BAD_DATA,
                    "column " + column + " has " + value + ", which is no " + type,
                    "give it a wider type, or round it in derive");
        }
    }

    /** Gives strings in typed files the same spellings of time as text files have. */
    private static final class TimeReader implements org.apache.spark.sql.api.java.UDF1<String, Long> {
        private static final long serialVersionUID = 1;

        private final TextOptions options;
        private final Type.Member column;
        private transient @Nullable Values values;

        TimeReader(TextOptions options, Type.Member column) {
            this.options = options;
            this.column = column;
        }

        @Override
        public @Nullable Long call(@Nullable String text) {
            values = values == null ? new Values(options) : values;
            return text == null ? null : values.readTime(text, column);
        }
    }
}
