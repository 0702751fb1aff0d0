package dev.varve.planner.migration;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Naming;
import dev.varve.api.spi.SafeNames;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Type;
import dev.varve.planner.algebra.ValueUse;
import dev.varve.planner.privacy.Marks;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * A column that holds text only because no other type could be guessed for sure, though most of its values spell numbers or dates. As text, 9 comes after 10
 * and n/a after both, so nothing may go by its order.
 *
 * @param column its path, in lower case
 */
public record DoubtfulText(String table, String column) {
    /** The paths of such columns of a table, given the own schema of each of its shards. */
    public static List<String> among(Settings ingest, Reconciler.Result table, List<Type.Struct> shards) {
        if (ingest.states(Keys.SCHEMA)) {
            return List.of();
        }
        Map<String, Long> balance = new TreeMap<>();
        shards.stream()
                .collect(Collectors.groupingBy(schema -> schema, Collectors.counting()))
                .forEach((schema, count) -> Schemas.rawLeaves(schema, table.naming())
                        .forEach((path, type) -> {
                            if (type instanceof Type.Text text && !text.equals(Type.Text.WORDS)) {
                                balance.merge(path, isMostlyTyped(text) ? count : -count, Long::sum);
                            }
                        }));
        Map<String, Type> stored = Schemas.leaves(table.schema(), Naming.PLAIN);
        Set<String> stated = ingest.get(Keys.TYPES).stream()
                .map(type -> SafeNames.fold(type.name()))
                .collect(Collectors.toSet());
        return balance.entrySet().stream()
                .filter(leaf -> leaf.getValue() >= 0 && stored.get(leaf.getKey()) == Type.Scalar.STRING)
                .map(leaf -> leaf.getKey().replace("[]", ""))
                .filter(path -> !stated.contains(path))
                .toList();
    }

    private static boolean isMostlyTyped(Type.Text text) {
        return !text.fits().isEmpty() || text.clues().contains(Type.Text.Clue.STRAY_WORDS);
    }

    /** The marks of what comes of a use of a value. Throws if that goes by the order of doubtful text. */
    public static Marks<DoubtfulText> after(ValueUse.Role role, Marks<DoubtfulText> value) {
        if (role == ValueUse.Role.RANKED && !value.isEmpty()) {
            throw value.said().get(0).refusal();
        }
        return role == ValueUse.Role.KEPT || role == ValueUse.Role.GROUPED ? value : Marks.none();
    }

    private VarveException refusal() {
        return ErrorCode.AMBIGUOUS_DATA.failure(
                column + " of " + table
                        + " is text, though most of its values are numbers or dates, and this would order them as text, with 9 after 10",
                "where " + table + " is migrated or loaded, give the type that is meant, as in types: {" + column
                        + ": bigint}, with nullMarker for a word such as n/a; or types: {" + column
                        + ": string}, to order it as text");
    }
}
