package dev.varve.connectors.spark;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import scala.collection.immutable.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** Conversions to and from the collections of Spark's and Delta's Scala APIs. */
public final class Scala {
    private Scala() {}

    public static <T> Seq<T> seq(Collection<? extends T> items) {
        return CollectionConverters.asScala(new ArrayList<T>(items)).toList();
    }

    public static <T> List<T> list(scala.collection.Seq<T> items) {
        return CollectionConverters.asJava(items);
    }

    public static <K, V> scala.collection.immutable.Map<K, V> map(Map<K, V> entries) {
        return scala.collection.immutable.Map.from(CollectionConverters.asScala(entries));
    }
}
