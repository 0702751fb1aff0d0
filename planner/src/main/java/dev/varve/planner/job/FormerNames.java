package dev.varve.planner.job;

import dev.varve.api.spi.MoreLists;
import dev.varve.planner.decision.InputFacts;
import dev.varve.planner.decision.StepFacts;
import dev.varve.planner.state.Checkpoint;
import dev.varve.planner.state.Pin;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The names that a step's inputs have had. Fingerprints and pins have names in them, so this finds whether a table was computed
 * by the same step from the same tables, before those were renamed.
 *
 * @param renamings those of the table that a name now means, oldest first
 */
public record FormerNames(RunContext run, Function<String, List<Renaming>> renamings) {
    private static final int MOST_TRIED = 1024;

    private static final String PART = "(?:`[^`]++`|\\w++)";

    /** Literals and comments come first, so that nothing within them is taken for a name. */
    private static final Pattern IN_SQL =
            Pattern.compile("(?is)'(?:[^'\\\\]++|\\\\.)*+'|\"(?:[^\"\\\\]++|\\\\.)*+\"|--[^\\n]*+|/\\*.*?\\*/"
                    + "|((?:\\bfrom\\b|\\bjoin\\b|,)\\s*+)(" + PART + "(?:\\." + PART + ")*+)");

    private static final Pattern QUERY = Pattern.compile("(?i)\\bfrom\\b");

    /**
     * The facts with their checkpoint as it would have been written under today's names.
     *
     * @param definition gives the step's, with its texts rewritten
     */
    public StepFacts carry(StepFacts facts, Function<UnaryOperator<String>, String> definition) {
        if (facts.table().result().isEmpty() || (facts.hasItsDefinition() && pinsAll(facts))) {
            return facts;
        }
        Checkpoint made = facts.table().checkpoint().orElseThrow();
        Checkpoint.Result result = made.result().orElseThrow();
        Map<String, Pin> others = new TreeMap<>(result.others());
        Map<String, List<String>> known = new TreeMap<>();
        InputFacts.pins(facts.inputs()).forEach((name, pin) -> {
            boolean isSource = name.equals(facts.inputs().get(0).name())
                    && result.source().map(Pin::id).equals(Optional.of(pin.id()));
            for (Renaming renaming : renamings.apply(name)) {
                // An old name may since have been another table's.
                Pin pinned = result.others().get(renaming.spellings().get(0));
                boolean isOther = pinned != null && pinned.id().equals(pin.id());
                if (isOther && others.remove(renaming.spellings().get(0), pinned)) {
                    others.put(name, pinned);
                }
                if (isSource || isOther) {
                    known.merge(name, renaming.spellings(), MoreLists::concat);
                }
            }
        });
        boolean same = rewritings(known).map(definition).anyMatch(made.definition()::equals);
        return facts.with(made.renamed(same ? facts.definition() : made.definition(), others));
    }

    private static boolean pinsAll(StepFacts facts) {
        Set<String> pinned = facts.table().result().orElseThrow().others().keySet();
        return InputFacts.pins(facts.inputs()).keySet().containsAll(pinned);
    }

    /** What was stored by an input's name, under the names that these inputs have now. */
    public <T> Map<String, T> rekeyed(Map<String, T> stored, List<String> inputs) {
        Map<String, T> now = new TreeMap<>(stored);
        for (String name : inputs) {
            if (!stored.containsKey(name)) {
                spellingsOf(name).stream()
                        .filter(stored::containsKey)
                        .forEach(former -> now.put(name, stored.get(former)));
            }
        }
        return now;
    }

    /** Each way to give some of these inputs a former name, in a name or in a query. */
    public Stream<UnaryOperator<String>> rewritings(List<String> inputs) {
        return rewritings(inputs.stream().distinct().collect(Collectors.toMap(name -> name, this::spellingsOf)));
    }

    private List<String> spellingsOf(String name) {
        return renamings.apply(name).stream()
                .flatMap(renaming -> renaming.spellings().stream())
                .toList();
    }

    private Stream<UnaryOperator<String>> rewritings(Map<String, List<String>> spellings) {
        List<Map<String, String>> choices = new ArrayList<>(List.of(Map.of()));
        spellings.forEach((name, formers) -> {
            for (Map<String, String> chosen : List.copyOf(choices)) {
                for (String former : Set.copyOf(formers)) {
                    Map<String, String> more = new HashMap<>(chosen);
                    more.put(name, former);
                    if (choices.size() < MOST_TRIED) {
                        choices.add(more);
                    }
                }
            }
        });
        return choices.stream().skip(1).map(chosen -> text -> rewritten(text, chosen));
    }

    private String rewritten(String text, Map<String, String> formers) {
        Optional<String> whole = formerOf(text, formers);
        if (whole.isPresent() || !QUERY.matcher(text).find()) {
            return whole.orElse(text);
        }
        return IN_SQL.matcher(text).replaceAll(token -> Matcher.quoteReplacement(inSql(token, formers)));
    }

    private String inSql(MatchResult token, Map<String, String> formers) {
        String name = token.group(2);
        if (name == null) {
            return token.group();
        }
        return token.group(1)
                + formerOf(name.replace("`", ""), formers)
                        .map(former -> quotedLike(name, former))
                        .orElse(name);
    }

    private static String quotedLike(String name, String former) {
        if (!name.startsWith("`")) {
            return former;
        }
        return "`" + (name.contains("`.`") ? former.replace(".", "`.`") : former) + "`";
    }

    private Optional<String> formerOf(String text, Map<String, String> formers) {
        String filled = text;
        for (Map.Entry<String, String> variable : run.variables().values().entrySet()) {
            filled = filled.replace("${" + variable.getKey() + "}", variable.getValue());
        }
        return Optional.ofNullable(formers.get(filled));
    }
}
