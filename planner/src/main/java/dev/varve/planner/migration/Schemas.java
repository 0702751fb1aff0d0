package dev.varve.planner.migration;

import dev.varve.api.spi.Named;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Compares schemas leaf by leaf. */
public final class Schemas {
    private Schemas() {}

    /** The type of each leaf, by its path in lower case. An array's elements are under {@code name[]}. */
    public static Map<String, Type> leaves(Type.Struct schema, Naming naming) {
        Map<String, Type> leaves = rawLeaves(schema, naming);
        leaves.replaceAll((path, type) -> type == Type.Scalar.JSON || type instanceof Type.AnyOf
                ? Type.Scalar.STRING
                : Reconciler.readable(type));
        return leaves;
    }

    /** The same, with what is known of text before it is given a type. */
    static Map<String, Type> rawLeaves(Type.Struct schema, Naming naming) {
        Map<String, Type> leaves = new LinkedHashMap<>();
        Reconciler.named(schema, naming)
                .members()
                .forEach(member -> collect(SafeNames.fold(member.name()), member.type(), leaves));
        return leaves;
    }

    /** Whether a field is another, or lies within it at any depth of arrays and maps. */
    public static boolean isWithin(String path, String other) {
        return SafeNames.fold(path.replaceAll("\\[(key)?]", "") + ".").startsWith(SafeNames.fold(other) + ".");
    }

    private static void collect(String path, Type type, Map<String, Type> leaves) {
        if (type instanceof Type.Struct struct) {
            rawLeaves(struct, Naming.PLAIN).forEach((name, leaf) -> leaves.put(path + "." + name, leaf));
        } else if (type instanceof Type.ListOf list) {
            collect(path + "[]", list.element(), leaves);
        } else if (type instanceof Type.MapOf map) {
            collect(path + "[key]", map.key(), leaves);
            collect(path + "[]", map.value(), leaves);
        } else {
            leaves.put(path, type);
        }
    }

    /** A schema less the columns of these names. */
    public static Type.Struct without(Type.Struct schema, List<String> columns) {
        return new Type.Struct(schema.members().stream()
                .filter(member -> !columns.contains(member.name()))
                .toList());
    }

    /** The leaves of {@code before} that files written under it no longer hold as {@code after} would have them. */
    public static List<String> retyped(Type.Struct before, Type.Struct after) {
        Map<String, Type> now = leaves(after, Naming.PLAIN);
        return leaves(before, Naming.PLAIN).entrySet().stream()
                .filter(leaf -> !leaf.getValue().equals(now.get(leaf.getKey())))
                .map(leaf -> leaf.getKey() + " from " + leaf.getValue() + " to "
                        + Objects.toString(now.get(leaf.getKey()), instead(leaf.getKey(), now)))
                .toList();
    }

    /** What has become of a leaf that these leaves lack. */
    private static String instead(String leaf, Map<String, Type> leaves) {
        String field = leaf.replaceAll("\\[(key)?]", "");
        return leaves.keySet().stream()
                        .anyMatch(
                                other -> isWithin(other, field) || isWithin(field, other.replaceAll("\\[(key)?]", "")))
                ? "another shape"
                : "no column";
    }

    /**
     * A run of shards that share a schema.
     *
     * @param change how its schema differs from the one before
     */
    public record Era(String first, String last, int shards, String change) {
        @Override
        public String toString() {
            return (first.equals(last) ? first : first + " to " + last) + ": " + change;
        }
    }

    /**
     * The runs of shards that share a schema, each with what changed at its start.
     *
     * @param shards each shard's period and schema, in order of time
     */
    public static List<Era> eras(List<Named<Type.Struct>> shards, Naming naming) {
        List<Era> eras = new ArrayList<>();
        Map<String, Type> current = Map.of();
        for (int i = 0; i < shards.size(); i++) {
            Named<Type.Struct> shard = shards.get(i);
            Map<String, Type> leaves = new LinkedHashMap<>(leaves(shard.value(), naming));
            Map<String, Type> known = current;
            leaves.replaceAll((path, type) -> type == Type.Scalar.NULL ? known.getOrDefault(path, type) : type);
            String difference =
                    i == 0 ? Words.count(leaves.size(), "field") : leaves.isEmpty() ? "" : difference(current, leaves);
            Era era = difference.isEmpty() ? eras.remove(eras.size() - 1) : new Era(shard.name(), "", 0, difference);
            eras.add(new Era(era.first, shard.name(), era.shards + 1, era.change));
            current = leaves.isEmpty() ? current : leaves;
        }
        return eras;
    }

    private static String difference(Map<String, Type> before, Map<String, Type> after) {
        List<String> added = after.keySet().stream()
                .filter(path -> !before.containsKey(path))
                .toList();
        List<String> gone = before.keySet().stream()
                .filter(path -> !after.containsKey(path))
                .toList();
        List<String> changed = after.keySet().stream()
                .filter(path -> before.getOrDefault(path, Type.Scalar.NULL) != Type.Scalar.NULL
                        && !Objects.equals(before.get(path), after.get(path)))
                .map(path -> path + " from " + before.get(path) + " to " + after.get(path))
                .toList();
        return Stream.of(new Named<>("added ", added), new Named<>("without ", gone), new Named<>("changed ", changed))
                .filter(part -> !part.value().isEmpty())
                .map(part -> part.name() + Words.some(part.value()))
                .collect(Collectors.joining("; "));
    }

    /**
     * A shard's schema in which a leaf has the type that an earlier release gave it, if a shard that the table holds has it
     * so. That keeps such a table going as it is.
     */
    public static Type.Struct keepingFormer(Type.Struct schema, List<Type.Struct> former, List<Type.Struct> held) {
        return former.isEmpty() ? schema : (Type.Struct) keeping(schema, List.copyOf(former), List.copyOf(held));
    }

    private static Type keeping(Type type, List<Type> former, List<Type> held) {
        if (type instanceof Type.Struct struct) {
            return new Type.Struct(struct.members().stream()
                    .map(member -> {
                        Function<Type.Struct, Stream<Type>> field =
                                whole -> whole.find(member.name()).map(Type.Member::type).stream();
                        return member.as(within(member.type(), former, held, Type.Struct.class, field));
                    })
                    .toList());
        }
        if (type instanceof Type.ListOf list) {
            return new Type.ListOf(
                    within(list.element(), former, held, Type.ListOf.class, of -> Stream.of(of.element())));
        }
        if (type instanceof Type.MapOf map) {
            Type value = within(map.value(), former, held, Type.MapOf.class, of -> Stream.of(of.value()));
            return new Type.MapOf(map.key(), value);
        }
        return type instanceof Type.AnyOf || held.contains(type)
                ? type
                : former.stream().filter(held::contains).findFirst().orElse(type);
    }

    /** Goes on with a part of a type, and the same part of those former and held types that are of its kind. */
    private static <T extends Type> Type within(
            Type part, List<Type> former, List<Type> held, Class<T> kind, Function<T, Stream<Type>> step) {
        UnaryOperator<List<Type>> parts = types -> types.stream()
                .filter(kind::isInstance)
                .map(kind::cast)
                .flatMap(step)
                .toList();
        return keeping(part, parts.apply(former), parts.apply(held));
    }
}
