package dev.varve.jobs.yaml;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.spi.Limits;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import org.snakeyaml.engine.v2.api.LoadSettings;
import org.snakeyaml.engine.v2.api.lowlevel.Parse;
import org.snakeyaml.engine.v2.common.Anchor;
import org.snakeyaml.engine.v2.events.AliasEvent;
import org.snakeyaml.engine.v2.events.CollectionEndEvent;
import org.snakeyaml.engine.v2.events.CollectionStartEvent;
import org.snakeyaml.engine.v2.events.Event;
import org.snakeyaml.engine.v2.events.ScalarEvent;
import org.snakeyaml.engine.v2.exceptions.Mark;

/** Refuses YAML that is too deep, or too large once its aliases are spelled out, before anything is built of it. */
final class YamlLimits {
    private record Open(Optional<Anchor> anchor, long valuesBefore) {}

    private YamlLimits() {}

    static void check(String name, String text, LoadSettings settings) {
        Deque<Open> open = new ArrayDeque<>();
        Map<Anchor, Long> sizes = new HashMap<>();
        long values = 0;
        int aliases = 0;
        for (Event event : new Parse(settings).parseString(text)) {
            if (event instanceof CollectionStartEvent start) {
                open.push(new Open(start.getAnchor(), values++));
                // An alias inside its own anchor stands for an endless value.
                start.getAnchor().ifPresent(anchor -> sizes.put(anchor, (long) Limits.JOB_FILE_VALUES));
            } else if (event instanceof CollectionEndEvent) {
                Open closed = open.pop();
                long size = values - closed.valuesBefore;
                closed.anchor.ifPresent(anchor -> sizes.put(anchor, size));
            } else if (event instanceof AliasEvent alias) {
                values += sizes.getOrDefault(alias.getAlias(), 1L);
                aliases++;
            } else if (event instanceof ScalarEvent) {
                values++;
            }
            refuseOver(name, event, open.size(), Limits.JOB_FILE_DEPTH, "levels of nesting");
            refuseOver(name, event, aliases, Limits.JOB_FILE_ALIASES, "aliases");
            refuseOver(name, event, values, Limits.JOB_FILE_VALUES, "keys and values, with its aliases spelled out");
        }
    }

    private static void refuseOver(String name, Event event, long count, int limit, String what) {
        if (count > limit) {
            throw invalid(
                    String.format(
                            Locale.ROOT,
                            "by line %d, %s has over %,d %s",
                            event.getStartMark().map(Mark::getLine).orElse(0) + 1,
                            name,
                            limit,
                            what),
                    "is it the right file? If so, split the job");
        }
    }
}
