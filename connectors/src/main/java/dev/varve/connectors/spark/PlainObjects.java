package dev.varve.connectors.spark;

import com.google.common.collect.Lists;
import java.io.Serializable;
import java.util.Iterator;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.broadcast.Broadcast;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/**
 * Sends Varve's own objects to tasks and back. Left to Spark, they would go by the cluster's {@code spark.serializer}, and Kryo
 * takes neither records nor Java's immutable collections. So they travel as bytes, in Java's serialization.
 */
public final class PlainObjects {
    private PlainObjects() {}

    /** Deals the items out in order to so many tasks, of which there must be at least one. */
    public static <T> JavaRDD<T> parallelize(SparkSession spark, List<T> items, int tasks) {
        List<byte[]> shares = LongStream.range(0, tasks)
                .mapToObj(task -> pack(
                        items.subList((int) (task * items.size() / tasks), (int) ((task + 1) * items.size() / tasks))
                                .iterator()))
                .toList();
        return JavaSparkContext.fromSparkContext(spark.sparkContext())
                .parallelize(shares, tasks)
                .flatMap(share -> PlainObjects.<T>unpack(share).iterator());
    }

    /** In the order of the tasks. */
    public static <T> List<T> collect(JavaRDD<T> results) {
        return results.mapPartitions(share -> List.of(pack(share)).iterator()).collect().stream()
                .flatMap(share -> PlainObjects.<T>unpack(share).stream())
                .toList();
    }

    /** Sends one object to each executor once. Each call of the supplier, which may go to tasks, makes a copy of it. */
    public static <T> Supplier<T> broadcast(SparkSession spark, T item) {
        Broadcast<byte[]> sent = JavaSparkContext.fromSparkContext(spark.sparkContext())
                .broadcast(pack(List.of(item).iterator()));
        return (Supplier<T> & Serializable)
                () -> PlainObjects.<T>unpack(sent.value()).get(0);
    }

    private static byte[] pack(Iterator<?> items) {
        return Utils.serialize(Lists.newArrayList(items));
    }

    private static <T> List<T> unpack(byte[] bytes) {
        return Utils.deserialize(bytes, PlainObjects.class.getClassLoader());
    }
}
