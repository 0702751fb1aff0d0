package dev.varve.planner.migration;

import dev.varve.api.spi.Naming;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Decides on columns that are guessed to be numbers, and in which two different texts may spell one: {@code 1.1} and {@code 1.10}
 * may be one price or two versions.
 */
public final class Respellings {
    private Respellings() {}

    /** Whether the shards of these schemas may have two texts for one number, in the column of this name. */
    public static boolean arePossible(String column, Collection<Type.Struct> schemas, Naming naming) {
        return schemas.stream()
                .flatMap(schema -> Reconciler.named(schema, naming).find(column).stream())
                .flatMap(member ->
                        member.type() instanceof Type.AnyOf any ? any.shapes().stream() : Stream.of(member.type()))
                .filter(Type.Text.class::isInstance)
                .map(Type.Text.class::cast)
                .reduce(Type.Text::and)
                .filter(Type.Text::mayRespell)
                .isPresent();
    }

    /**
     * The schema and the warnings, once the suspect columns have been searched. Texts that look like versions keep a new column
     * text. A column that the table has keeps its type, so that no later shard takes a number or a spelling away.
     *
     * @param pairs for each column that has any, two texts of one number
     * @param whole whether every shard that the table will hold was searched
     */
    public static Reconciler.Result settle(
            Reconciler.Result guessed, Map<String, List<String>> pairs, boolean whole, Type.Struct existing) {
        List<String> warnings = new ArrayList<>(guessed.warnings());
        List<Type.Member> columns = new ArrayList<>();
        for (Type.Member column : guessed.schema().members()) {
            List<String> pair = pairs.getOrDefault(column.name(), List.of());
            boolean text = guessed.respelled().contains(column.name())
                    && guessed.moves()
                            .apply(existing)
                            .find(column.name())
                            .map(held -> held.type() == Type.Scalar.STRING)
                            .orElse(!pair.isEmpty()
                                    && pair.stream().allMatch(spelling -> spelling.matches("\\d+[.,]\\d+")));
            if (text || !pair.isEmpty() || (guessed.respelled().contains(column.name()) && !whole)) {
                String texts = pair.isEmpty()
                        ? "numbers are written in several ways, and two texts may"
                        : Words.quote(pair.get(0)) + " and " + Words.quote(pair.get(1));
                warnings.add(
                        text
                                ? column.name() + " stays text: its " + texts
                                        + " spell one number; if they mean the same, give it a type in types"
                                : column.name() + " is " + column.type() + ": its " + texts
                                        + " become one number; to keep them apart, say types: {" + column.name()
                                        + ": string}, and otherwise give it its type there");
            }
            columns.add(text ? column.as(Type.Scalar.STRING) : column);
        }
        return new Reconciler.Result(new Type.Struct(columns), guessed.naming(), guessed.moves(), List.of(), warnings);
    }
}
