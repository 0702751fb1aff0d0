package dev.varve.planner.erasure;

import dev.varve.planner.erasure.Holder.Kind;
import dev.varve.planner.erasure.Holder.Obedience;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * Where a warehouse's rows went, and which of those places may still hold someone who was erased.
 *
 * <p>A root is a table with an {@code erase}, or one that protects what it once had in the clear.
 * Every place that its rows or its shards ever reached is suspect until it is
 * cleared, waived or gone. A place is cleared for one edition of a root's requests, by being made anew or purged while all that
 * it reads is free of them. It stays so until it is written from something that is not.
 */
public final class Whereabouts {
    private final Map<String, Holder> holders = new TreeMap<>();

    /** Emptied whenever a holder reads something new. */
    private final Map<String, Set<String>> reaches = new TreeMap<>();

    public Whereabouts(Collection<Holder> stored) {
        stored.forEach(holder -> holders.put(holder.name(), holder));
    }

    public Collection<Holder> all() {
        return List.copyOf(holders.values());
    }

    public Optional<Holder> find(String name) {
        return Optional.ofNullable(holders.get(name));
    }

    private Holder get(String name) {
        return Objects.requireNonNull(holders.get(name));
    }

    private void change(String name, UnaryOperator<Holder> how) {
        put(how.apply(get(name)));
    }

    private void put(Holder holder) {
        Holder before = holders.put(holder.name(), holder);
        if (before == null || !before.everRead().equals(holder.everRead())) {
            reaches.clear();
        }
    }

    /** The name of the holder that stands for a root's shards. */
    public static String shardsOf(String root) {
        return "the shards of " + root;
    }

    /** The name of the holder that stands for a table's older versions. */
    public static String pastOf(String table) {
        return "the older versions of " + table;
    }

    /** Gives all that is known of a table its new name. Doing so again changes nothing. */
    public void rename(String from, String to) {
        Map<String, String> names = Map.of(from, to, shardsOf(from), shardsOf(to), pastOf(from), pastOf(to));
        UnaryOperator<String> renamed = name -> names.getOrDefault(name, name);
        List<Holder> before = List.copyOf(holders.values());
        holders.clear();
        reaches.clear();
        before.stream()
                .filter(holder -> !names.containsKey(holder.name()))
                .forEach(holder -> put(holder.renamed(renamed)));
        for (Holder holder : before) {
            if (names.containsKey(holder.name())) {
                // A table that had the new name before may have passed on what it read.
                Holder moved = holder.renamed(renamed);
                Set<String> earlier = find(moved.name()).map(Holder::everRead).orElse(Set.of());
                Set<String> ever = union(moved.everRead(), earlier);
                ever.remove(moved.name());
                put(moved.reading(moved.reads(), ever));
            }
        }
    }

    /** Makes a name for files or tables known, so that {@link #link} can say what it takes in. */
    public void pattern(String name) {
        holders.putIfAbsent(name, Holder.of(name, Kind.PATTERN));
    }

    /** Before a place is written from some holders. What it had may stay, if only in older versions. */
    public void writing(String name, Kind kind, Set<String> reads, Map<String, String> address) {
        Holder before = holders.getOrDefault(name, Holder.of(name, kind));
        put(before.at(kind, address).reading(new TreeSet<>(reads), union(before.everRead(), reads)));
        Map<String, String> cleared = new TreeMap<>(before.cleared());
        cleared.entrySet()
                .removeIf(entry ->
                        !obeys(name, entry.getKey()) && !readsOnlyClean(name, entry.getKey(), entry.getValue()));
        change(name, holder -> holder.vouched(cleared, holder.waived()));
    }

    /** Before a place that holds nothing is written. */
    public void making(String name, Kind kind, Set<String> reads, Map<String, String> address) {
        writing(name, kind, reads, address);
        change(name, holder -> holder.vouched(Map.of(), Map.of()));
        rootsOf(name).stream()
                .filter(root -> readsOnlyClean(name, root, edition(root)))
                .forEach(root -> clear(name, root));
    }

    /** After a run of a table, with what its latest version obeys. */
    public void erases(String table, Optional<Obedience> rules) {
        change(table, holder -> holder.obeying(rules));
    }

    /** After a purge has read a root's shards. {@code address} is to tell later whether they are still those. */
    public void lookedAtShards(String root, boolean holdSomeone, Map<String, String> address) {
        String name = shardsOf(root);
        Map<String, String> cleared = holdSomeone ? Map.of() : Map.of(root, edition(root));
        put(Holder.of(name, Kind.SHARDS)
                .at(Kind.SHARDS, address)
                .reading(Set.of(root), Set.of(root))
                .vouched(cleared, Map.of()));
    }

    /** After the files of a holder of shards were found to be others than those that were read. */
    public void shardsChanged(String name) {
        change(name, holder -> holder.vouched(Map.of(), Map.of()));
    }

    /** Says that a pattern takes in a holder's files. What was cleared without knowing that is suspect again. */
    public void link(String pattern, String origin) {
        if (get(pattern).everRead().contains(origin)) {
            return;
        }
        Set<String> origins = union(get(pattern).everRead(), Set.of(origin));
        change(pattern, holder -> holder.reading(origins, origins));
        for (String root : union(rootsOf(origin), Set.of(origin))) {
            for (String name : below(pattern, root)) {
                Map<String, String> cleared = new TreeMap<>(get(name).cleared());
                cleared.remove(root);
                change(name, holder -> holder.vouched(cleared, holder.waived()));
            }
        }
    }

    /**
     * After a place was brought up to date and lost its older versions.
     *
     * @param mirrors whether it now has only what its inputs give, unlike a table that keeps the rows of shards that are gone
     * @param exists whether a place still has any rows
     */
    public void purged(String name, boolean mirrors, Predicate<Holder> exists) {
        for (String root : rootsOf(name)) {
            Predicate<Holder> clean = input ->
                    holds(input.cleared(), root, edition(root)) || (input.kind().isPlace() && !exists.test(input));
            if (obeys(name, root) || (mirrors && inputsOf(name, root).allMatch(clean))) {
                clear(name, root);
            }
        }
    }

    /** The user vouches for a place, until more is erased. What is made from it is not vouched for. */
    public void waive(String name) {
        Map<String, String> waived = new TreeMap<>(get(name).waived());
        rootsOf(name).forEach(root -> waived.put(root, edition(root)));
        change(name, holder -> holder.vouched(holder.cleared(), waived));
    }

    public boolean isWaived(String name) {
        Set<String> roots = rootsOf(name);
        return !roots.isEmpty()
                && roots.stream().allMatch(root -> holds(get(name).waived(), root, edition(root)));
    }

    /**
     * The places that a purge of some tables must name. For a root among them those are all that it reaches; for another job's,
     * those tables and what is made from them.
     *
     * @param asked whether anyone has asked a root to be erased
     */
    public List<Holder> suspects(Set<String> own, Predicate<String> asked, Predicate<Holder> exists) {
        Set<String> found = new TreeSet<>();
        for (String root : roots()) {
            Set<String> reach = reachOf(root);
            Set<String> concerned = new TreeSet<>(own.contains(root) ? reach : Set.of());
            own.stream()
                    .filter(table -> reach.contains(table) && !concerned.contains(table))
                    .forEach(table -> concerned.addAll(union(Set.of(table), below(table, root))));
            concerned.removeIf(name -> holds(get(name).cleared(), root, edition(root))
                    || holds(get(name).waived(), root, edition(root)));
            if (!concerned.isEmpty() && asked.test(root)) {
                found.addAll(concerned);
            }
        }
        return found.stream()
                .map(this::get)
                .filter(holder -> holder.kind().isPlace() && exists.test(holder))
                .toList();
    }

    private List<String> roots() {
        return holders.values().stream()
                .filter(holder -> holder.erases().isPresent())
                .map(Holder::name)
                .toList();
    }

    /** The other tables with an {@code erase} whose rows or shards have reached a holder. */
    public Set<String> rootsOf(String name) {
        Set<String> found = new TreeSet<>(roots());
        found.removeIf(root -> !reachOf(root).contains(name));
        return found;
    }

    /** All that a table's rows or shards have reached, itself aside. */
    public Set<String> reachOf(String table) {
        return reaches.computeIfAbsent(table, unused -> Set.copyOf(below(table, table)));
    }

    /** A root lets none of its requested rows through, and another table's shards get nothing from that table. */
    private Set<String> below(String start, String root) {
        Map<String, Set<String>> readers = new TreeMap<>();
        holders.values().stream()
                .filter(holder -> !holder.name().equals(root))
                .filter(holder -> holder.kind() != Kind.SHARDS || holder.name().equals(shardsOf(root)))
                .forEach(holder -> holder.everRead()
                        .forEach(read -> readers.computeIfAbsent(read, unused -> new TreeSet<>())
                                .add(holder.name())));
        Set<String> found = new TreeSet<>();
        Deque<String> open = new ArrayDeque<>(List.of(start));
        while (!open.isEmpty()) {
            readers.getOrDefault(open.pop(), Set.of()).stream()
                    .filter(found::add)
                    .forEach(open::push);
        }
        return found;
    }

    private String edition(String root) {
        return find(root).flatMap(Holder::erases).map(Obedience::edition).orElse("");
    }

    private static boolean holds(Map<String, String> editions, String root, String edition) {
        return !edition.isEmpty() && edition.equals(editions.get(root));
    }

    private void clear(String name, String root) {
        Map<String, String> cleared = new TreeMap<>(get(name).cleared());
        cleared.put(root, edition(root));
        change(name, holder -> holder.vouched(cleared, holder.waived()));
    }

    /** Whether a table erases by all of a root's rules itself. */
    private boolean obeys(String table, String root) {
        Optional<Obedience> wanted = find(root).flatMap(Holder::erases);
        return wanted.isPresent()
                && get(table)
                        .erases()
                        .filter(own -> own.rules().containsAll(wanted.get().rules()))
                        .isPresent();
    }

    /** Shards may be exported again at any time, so only a purge, which looks, can rely on them. */
    private boolean readsOnlyClean(String name, String root, String edition) {
        return inputsOf(name, root)
                .allMatch(input -> input.kind() != Kind.SHARDS && holds(input.cleared(), root, edition));
    }

    /** What a place now reads, through patterns too, of all that a root reaches. */
    private Stream<Holder> inputsOf(String name, String root) {
        Set<String> reach = reachOf(root);
        return get(name).reads().stream()
                .filter(reach::contains)
                .flatMap(read -> get(read).kind() == Kind.PATTERN ? get(read).reads().stream() : Stream.of(read))
                .filter(reach::contains)
                .map(this::get);
    }

    private static Set<String> union(Set<String> some, Set<String> others) {
        Set<String> all = new TreeSet<>(some);
        all.addAll(others);
        return all;
    }
}
