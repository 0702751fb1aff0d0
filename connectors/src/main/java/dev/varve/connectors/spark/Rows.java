package dev.varve.connectors.spark;

import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.to_json;
import static org.apache.spark.sql.functions.transform;
import static org.apache.spark.sql.functions.when;

import com.google.common.base.Suppliers;
import dev.varve.api.spi.SafeNames;
import java.util.Collection;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.rdd.RDD;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SQLContext;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.execution.SQLExecution;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.sources.BaseRelation;
import org.apache.spark.sql.sources.TableScan;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Passes between Datasets and Spark's internal rows, which tasks work on without decoding them. */
public final class Rows {
    private Rows() {}

    /** A Dataset's rows. Spark reuses the row object, and may run the Dataset's shuffles before this returns. */
    public static JavaRDD<InternalRow> of(Dataset<Row> dataset) {
        return dataset.queryExecution().toRdd().toJavaRDD();
    }

    /**
     * Rows as a Dataset. {@code rows} is asked at most once, and not before the Dataset is run, so building one costs
     * nothing and running it twice reuses its shuffles.
     */
    public static Dataset<Row> dataset(
            SparkSession spark, String name, StructType schema, Supplier<JavaRDD<InternalRow>> rows) {
        return spark.baseRelationToDataFrame(
                new Deferred(spark, name, schema.asNullable(), Suppliers.memoize(rows::get)));
    }

    /** The same rows, in a session of their own that has some more settings. */
    public static Dataset<Row> under(Map<String, String> settings, Dataset<Row> rows) {
        if (settings.isEmpty()) {
            return rows;
        }
        org.apache.spark.sql.classic.SparkSession own =
                ((org.apache.spark.sql.classic.SparkSession) rows.sparkSession()).cloneSession();
        settings.forEach(own.conf()::set);
        return ofPlan(own, rows.queryExecution().analyzed());
    }

    /**
     * The same rows behind a shuffle, so that running them again does not compute them again. Without columns to deal
     * them out by, Spark sorts them first.
     */
    public static Dataset<Row> materialized(Dataset<Row> rows, Column... identity) {
        Dataset<Row> shuffled = rows.hint("rebalance", (Object[]) identity);
        return dataset(rows.sparkSession(), "computed rows", rows.schema(), () -> of(shuffled));
    }

    /** The rows in order, computed once, before this returns. Where they fit one task, no ranges are sampled, which spares two jobs. */
    public static Dataset<Row> sorted(Dataset<Row> rows, Column... identity) {
        JavaRDD<InternalRow> computed =
                withSettingsOf(rows.sparkSession(), () -> of(rows.hint("rebalance", (Object[]) identity)));
        Dataset<Row> settled = dataset(rows.sparkSession(), "computed rows", rows.schema(), () -> computed);
        return computed.getNumPartitions() <= 1 ? settled.sortWithinPartitions(identity) : settled.orderBy(identity);
    }

    /** A value in a form that can be grouped and ordered, and that is equal where the value is. */
    public static Column comparable(Column value, DataType type) {
        if (RowOrdering.isOrderable(type)) {
            return value;
        }
        if (type instanceof MapType map) {
            return functions.sort_array(comparable(
                    functions.map_entries(value),
                    DataTypes.createArrayType(
                            new StructType().add("key", map.keyType()).add("value", map.valueType()))));
        }
        if (type instanceof ArrayType array) {
            return transform(value, element -> comparable(element, array.elementType()));
        }
        if (!(type instanceof StructType struct)) {
            return to_json(value);
        }
        Column[] fields = Structs.columns(struct, field -> comparable(value.getField(field.name()), field.dataType())
                .as(field.name()));
        return when(value.isNotNull(), struct(fields));
    }

    /** A column by its exact name, whatever characters that has. */
    public static Column column(String name) {
        return col(SafeNames.quote(name));
    }

    public static Dataset<Row> without(Dataset<Row> rows, Collection<String> names) {
        return rows.drop(names.toArray(String[]::new));
    }

    public static Column[] columns(Collection<String> names) {
        return names.stream().map(Rows::column).toArray(Column[]::new);
    }

    private static final class Deferred extends BaseRelation implements TableScan {
        private final SparkSession spark;
        private final String name;
        private final StructType schema;
        private final Supplier<JavaRDD<InternalRow>> rows;

        Deferred(SparkSession spark, String name, StructType schema, Supplier<JavaRDD<InternalRow>> rows) {
            this.spark = spark;
            this.name = name;
            this.schema = schema;
            this.rows = rows;
        }

        @Override
        public SQLContext sqlContext() {
            return spark.sqlContext();
        }

        @Override
        public StructType schema() {
            return schema;
        }

        @Override
        public boolean needConversion() {
            return false;
        }

        @Override
        @SuppressWarnings("unchecked") // without conversion, Spark takes these for internal rows
        public RDD<Row> buildScan() {
            return (RDD<Row>) (RDD<?>) rows.get().rdd();
        }

        @Override
        public String toString() {
            return name;
        }
    }

    public static Dataset<Row> ofPlan(SparkSession spark, LogicalPlan plan) {
        return org.apache.spark.sql.classic.Dataset.ofRows((org.apache.spark.sql.classic.SparkSession) spark, plan);
    }

    /** Does some work whose tasks see the session's settings, as those of a Dataset's own actions do. */
    public static <T> T withSettingsOf(SparkSession spark, Supplier<T> work) {
        return SQLExecution.withSQLConfPropagated((org.apache.spark.sql.classic.SparkSession) spark, work::get);
    }

    /** The plan that Spark would run, as text. */
    public static String explain(Dataset<Row> rows) {
        return rows.queryExecution().executedPlan().toString();
    }

    /** A constant array of values in Spark's internal form. */
    public static Column array(@Nullable Object[] values, DataType type) {
        return ExpressionUtils.column(new Literal(new GenericArrayData(values), DataTypes.createArrayType(type)));
    }
}
