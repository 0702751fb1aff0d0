package dev.varve.planner.migration;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Type;
import dev.varve.api.spi.Words;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Decides on columns that are guessed to be numbers, and in which two different texts may spell one: {@code 1.1} and {@code 1.10}
 * may be one price or two versions. Such a pair keeps a new column text. It never changes a column that is a number already,
 * and is never merged into one: the run stops.
 */
public final class NumberCollisions {
    /** The forms of numbers that are written with decimals, and with nothing but digits around the mark. */
    private static final String DECIMAL_FORM = "\\d:(=|[1-9]\\d*)~?";
    /** Longer numbers of one fixed width have two forms too, as some of them end in a zero. */
    private static final String SHORT_FORM = "[0-2]:[1-9]\\d*";

    private final Reconciler.Result guessed;
    private final Type.Struct existing;
    private final Collection<Type.Struct> arriving;

    /**
     * @param existing the table's columns
     * @param arriving the schemas of the shards that this run has opened
     */
    public NumberCollisions(Reconciler.Result guessed, Type.Struct existing, Collection<Type.Struct> arriving) {
        this.guessed = guessed;
        this.existing = guessed.moves().apply(existing);
        this.arriving = Set.copyOf(arriving);
    }

    /** The columns to search for pairs. */
    public List<Type.Member> suspects() {
        return guessed.respelled().stream()
                .flatMap(name -> guessed.schema().find(name).stream())
                .toList();
    }

    /** Whether a shard that the table holds must be searched too, since it may have the other half of a pair. */
    public boolean mustSearch(Type.Struct held) {
        return guessed.respelled().stream()
                .anyMatch(column -> isHeldAsNumber(column) && mayPair(column, List.of(held), arriving, DECIMAL_FORM));
    }

    /**
     * The schema and the warnings, once the suspects have been searched. Throws if two versions would become one number.
     *
     * @param pairs for each column that has any, two texts of one number
     * @param unsearched the name and schema of each other shard that the table holds
     */
    public Reconciler.Result settle(Map<String, List<String>> pairs, List<Named<Type.Struct>> unsearched) {
        List<String> warnings = new ArrayList<>(guessed.warnings());
        List<Type.Member> columns = new ArrayList<>(guessed.schema().members());
        for (Type.Member column : suspects()) {
            String name = column.name();
            List<String> pair = pairs.getOrDefault(name, List.of());
            String texts = pair.isEmpty()
                    ? "numbers are written in several ways, and two texts may"
                    : Words.quote(pair.get(0)) + " and " + Words.quote(pair.get(1));
            boolean versions = !pair.isEmpty() && pair.stream().allMatch(text -> text.matches("\\d+[.,]\\d+"));
            if (isHeldAsNumber(name)) {
                if (versions) {
                    throw merging(column, "its " + texts + " would become one number");
                }
                refuseUnknowable(column, unsearched);
            }
            if (versions || wasKeptText(name, unsearched)) {
                columns.set(columns.indexOf(column), column.as(Type.Scalar.STRING));
                warnings.add(name + " stays text: its " + texts
                        + " spell one number; if they mean the same, give it a type in types");
            } else if (!pair.isEmpty() || !unsearched.isEmpty()) {
                warnings.add(
                        name + " is " + column.type() + ": its " + texts + " become one number; " + choice(column));
            }
        }
        return new Reconciler.Result(
                new Type.Struct(columns),
                guessed.naming(),
                guessed.moves(),
                guessed.dropped(),
                guessed.lost(),
                List.of(),
                warnings);
    }

    /** Of a shard that is gone, only the ways in which it wrote its numbers are known. */
    private void refuseUnknowable(Type.Member column, List<Named<Type.Struct>> unsearched) {
        for (Named<Type.Struct> shard : unsearched) {
            if (mayPair(column.name(), List.of(shard.value()), arriving, SHORT_FORM)) {
                throw merging(
                        column,
                        "its decimals are now written in another way than in " + shard.name()
                                + ", which is gone, so texts such as 1.1 and 1.10 may become one number");
            }
        }
    }

    private static VarveException merging(Type.Member column, String problem) {
        return ErrorCode.AMBIGUOUS_DATA.failure(
                column.name() + " is " + column.type() + ": " + problem, choice(column));
    }

    private static String choice(Type.Member column) {
        return "to keep them apart, say types: {" + column.name() + ": string}, and otherwise give it its type there";
    }

    private boolean isHeldAsNumber(String column) {
        return heldType(column).filter(type -> type != Type.Scalar.STRING).isPresent();
    }

    /** A column without any value is text too, and then no shard that the table holds has half of a pair. */
    private boolean wasKeptText(String column, List<Named<Type.Struct>> unsearched) {
        Set<Type.Struct> others = unsearched.stream().map(Named::value).collect(Collectors.toSet());
        return heldType(column).filter(Type.Scalar.STRING::equals).isPresent()
                && (mayPair(column, others, others, DECIMAL_FORM) || mayPair(column, others, arriving, DECIMAL_FORM));
    }

    private Optional<Type> heldType(String column) {
        return existing.find(column).map(Type.Member::type);
    }

    /** Whether one number may be written in one form in some of these schemas, and in another in some of those. */
    private boolean mayPair(String column, Collection<Type.Struct> these, Collection<Type.Struct> those, String kind) {
        Set<String> others = forms(column, those, kind);
        return forms(column, these, kind).stream().anyMatch(form -> others.stream()
                .anyMatch(other -> other.charAt(0) == form.charAt(0) && !other.equals(form)));
    }

    private Set<String> forms(String column, Collection<Type.Struct> schemas, String kind) {
        return schemas.stream()
                .flatMap(schema -> Reconciler.named(schema, guessed.naming()).find(column).stream())
                .flatMap(member ->
                        member.type() instanceof Type.AnyOf any ? any.shapes().stream() : Stream.of(member.type()))
                .flatMap(type -> type instanceof Type.Text text ? text.forms().stream() : Stream.empty())
                .filter(form -> form.matches(kind))
                .collect(Collectors.toSet());
    }
}
