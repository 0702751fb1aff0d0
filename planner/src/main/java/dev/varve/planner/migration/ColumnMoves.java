package dev.varve.planner.migration;

import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Type;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where the values that a table has belong, now that a rename has come or gone, or a shard has shown two names to be two
 * fields. All maps lead from a column's present name, in lower case, to its next.
 *
 * @param byShard for each schema that shards came with, the columns that have their values
 * @param usual for a row whose shard is not known
 */
public record ColumnMoves(Map<Type.Struct, Map<String, String>> byShard, Map<String, String> usual) {
    public static final ColumnMoves NONE = new ColumnMoves(Map.of(), Map.of());

    static ColumnMoves between(Naming before, Naming after, List<Type.Struct> held, Type.Struct table) {
        Map<Type.Struct, Map<String, String>> byShard = new LinkedHashMap<>();
        Map<String, String> usual = new HashMap<>();
        for (Type.Struct shard : held) {
            Map<String, String> own = new HashMap<>();
            Iterator<String> next = after.apply(shard.names()).iterator();
            before.apply(shard.names()).forEach(name -> own.put(SafeNames.fold(name), next.next()));
            own.keySet().removeIf(name -> table.find(name).isEmpty());
            byShard.put(shard, own);
            // A column stays while any shard's values stay in it.
            own.forEach((from, to) -> usual.merge(from, to, (known, other) -> stays(from, other) ? other : known));
        }
        for (Type.Member column : table.members()) {
            // No shard that is known has this column, so only its own name tells.
            String key = SafeNames.fold(column.name());
            String renamed = after.rename(column.original(), column.name());
            if (!renamed.equals(before.rename(column.original(), column.name()))) {
                usual.putIfAbsent(key, SafeNames.of(renamed));
            }
        }
        return new ColumnMoves(byShard, usual);
    }

    /** A phrase for each of the table's columns of which some values move, so that their rows must be rewritten. */
    public List<String> describe(Type.Struct table) {
        return table.names().stream()
                .flatMap(name -> Stream.concat(Stream.of(usual), byShard.values().stream())
                        .map(moves -> moves.getOrDefault(SafeNames.fold(name), name))
                        .filter(next -> !next.equalsIgnoreCase(name))
                        .map(next -> name + " to " + next))
                .distinct()
                .toList();
    }

    /** The next name of each of the table's columns, in the rows of a shard that came with this schema. */
    public List<String> apply(List<String> columns, Optional<Type.Struct> shard) {
        Map<String, String> own = shard.map(byShard::get).orElse(Map.of());
        return columns.stream()
                .map(name -> {
                    String key = SafeNames.fold(name);
                    String next = own.getOrDefault(key, usual.getOrDefault(key, name));
                    return stays(key, next) ? name : next;
                })
                .toList();
    }

    /** The table's columns under their next names. Of two that become one, the one that had that name is kept. */
    public Type.Struct apply(Type.Struct table) {
        Iterator<String> names = apply(table.names(), Optional.empty()).iterator();
        Map<String, Type.Member> columns = new LinkedHashMap<>();
        for (Type.Member column : table.members()) {
            String name = names.next();
            columns.merge(
                    SafeNames.fold(name),
                    new Type.Member(name, column.type(), column.original(), column.clues()),
                    (known, other) -> name.equals(column.name()) ? other : known);
        }
        return new Type.Struct(List.copyOf(columns.values()));
    }

    private static boolean stays(String from, String to) {
        return from.equals(SafeNames.fold(to));
    }
}
