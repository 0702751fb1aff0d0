package dev.varve.planner.erasure;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/**
 * A place that rows went to, or came through. It is stored, outlives the place, and says nothing of any row.
 *
 * @param reads the holders that it is now made from
 * @param everRead those, and all that it was made from before
 * @param cleared by erasing table, the edition of the requests that it is known to be free of, in every version
 * @param waived the same, where the user has vouched for that
 * @param address what it takes to look at the place again, with no secret
 * @param erases what the table obeys, if it has rules of erasure
 */
public record Holder(
        String name,
        Kind kind,
        Set<String> reads,
        Set<String> everRead,
        Map<String, String> cleared,
        Map<String, String> waived,
        Map<String, String> address,
        Optional<Obedience> erases) {

    /** In a destination's address, the table that it is delivered from. */
    public static final String OF_TABLE = "of";

    /** The first four hold rows that Varve put there. The others only say how rows got to those. */
    public enum Kind {
        TABLE,
        EXTRACT,
        PUBLICATION,
        /** A destination of which only its cursor tells, as an earlier release kept no name. */
        CURSOR,
        /** The shards or files of one erasing table. They are the user's. */
        SHARDS,
        /** A name for files or for many tables. It stands for the holders that it takes in. */
        PATTERN,
        /** The older versions of a table. */
        PAST;

        public boolean isPlace() {
            return compareTo(CURSOR) <= 0;
        }
    }

    /**
     * The requests that a table has obeyed.
     *
     * @param edition changes whenever more may have been erased; empty text while that is not known
     * @param version the first of the table's versions that is known to be free of that edition's requests
     * @param rules a fingerprint of each
     */
    public record Obedience(String edition, long version, List<String> rules) {}

    static Holder of(String name, Kind kind) {
        return new Holder(name, kind, Set.of(), Set.of(), Map.of(), Map.of(), Map.of(), Optional.empty());
    }

    Holder reading(Set<String> now, Set<String> ever) {
        return new Holder(name, kind, now, ever, cleared, waived, address, erases);
    }

    Holder renamed(UnaryOperator<String> names) {
        Map<String, String> where = new TreeMap<>(address);
        where.computeIfPresent(OF_TABLE, (key, table) -> names.apply(table));
        return new Holder(
                names.apply(name),
                kind,
                renamed(reads, names),
                renamed(everRead, names),
                renamed(cleared, names),
                renamed(waived, names),
                where,
                erases);
    }

    private static Set<String> renamed(Set<String> some, UnaryOperator<String> names) {
        return some.stream().map(names).collect(Collectors.toCollection(TreeSet::new));
    }

    private static Map<String, String> renamed(Map<String, String> editions, UnaryOperator<String> names) {
        Map<String, String> all = new TreeMap<>();
        editions.forEach((root, edition) -> all.merge(
                names.apply(root), edition, (one, other) -> names.apply(root).equals(root) ? one : other));
        return all;
    }

    Holder vouched(Map<String, String> nowCleared, Map<String, String> nowWaived) {
        return new Holder(name, kind, reads, everRead, nowCleared, nowWaived, address, erases);
    }

    Holder at(Kind nowKind, Map<String, String> where) {
        return new Holder(name, nowKind, reads, everRead, cleared, waived, where, erases);
    }

    Holder obeying(Optional<Obedience> rules) {
        return new Holder(name, kind, reads, everRead, cleared, waived, address, rules);
    }
}
