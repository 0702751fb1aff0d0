package dev.varve.runtime.report;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;

/**
 * How a run's tables hang together.
 *
 * @param inputs what each table reads, by its name
 * @param orphans the tables that remember the job's name, and that it no longer has
 * @param undoes the run that this is a rollback of
 */
public record Outline(Map<String, List<String>> inputs, List<String> orphans, Optional<String> undoes) {
    public static final Outline NONE = new Outline(Map.of(), List.of());

    public Outline(Map<String, List<String>> inputs, List<String> orphans) {
        this(inputs, orphans, Optional.empty());
    }

    public static Outline ofRollback(String run) {
        return new Outline(Map.of(), List.of(), Optional.of(run));
    }

    public List<String> of(String table) {
        return inputs.getOrDefault(table, List.of());
    }

    /** Each table under the last one that it waits for. It is empty where none reads another. */
    String tree(List<String> tables, UnaryOperator<String> verb) {
        Map<String, Integer> places = new HashMap<>();
        Map<String, List<String>> under = new HashMap<>();
        for (String table : tables) {
            String parent = of(table).stream()
                    .filter(places::containsKey)
                    .max(Comparator.comparing(input -> places.getOrDefault(input, 0)))
                    .orElse("");
            under.computeIfAbsent(parent, unused -> new ArrayList<>()).add(table);
            places.put(table, places.size());
        }
        StringBuilder text = new StringBuilder();
        branch("", "", under, verb, text);
        return under.size() > 1 ? "\n" + text : "";
    }

    private void branch(
            String parent,
            String indent,
            Map<String, List<String>> under,
            UnaryOperator<String> verb,
            StringBuilder text) {
        List<String> readers = under.getOrDefault(parent, List.of());
        for (int i = 0; i < readers.size(); i++) {
            String table = readers.get(i);
            List<String> others =
                    of(table).stream().filter(input -> !input.equals(parent)).toList();
            text.append(indent)
                    .append(parent.isEmpty() ? "" : "+- ")
                    .append(table)
                    .append(" (")
                    .append(verb.apply(table))
                    .append(')')
                    .append(
                            others.isEmpty()
                                    ? ""
                                    : (parent.isEmpty() ? " reads " : " also reads ") + String.join(", ", others))
                    .append('\n');
            branch(table, parent.isEmpty() ? "" : indent + (i + 1 < readers.size() ? "|  " : "   "), under, verb, text);
        }
    }
}
