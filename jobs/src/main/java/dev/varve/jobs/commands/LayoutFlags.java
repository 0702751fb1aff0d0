package dev.varve.jobs.commands;

import static dev.varve.jobs.commands.Flags.ifGiven;

import dev.varve.api.Layout;
import dev.varve.api.Varve;
import dev.varve.jobs.yaml.Spellings;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** A layout's keys as flags. With none given, a table keeps the layout that it has. */
final class LayoutFlags {
    @Option(
            names = "--partition",
            paramLabel = "HOW",
            description = "ts:day (or hour, month, year), id:START,END,INTERVAL, ingestion:day for a load, or none.")
    @Nullable
    String partition;

    @Option(
            names = "--cluster",
            paramLabel = "COLUMNS",
            description = "Up to four columns to sort partitions by, such as name,country; or none.")
    @Nullable
    String cluster;

    @Option(
            names = "--expire",
            paramLabel = "AGE",
            description = "How long after its end maintain drops a partition, such as '90 days'; or none.")
    @Nullable
    String expire;

    @Option(
            names = "--require-filter",
            negatable = true,
            description = "Refuse queries that cannot skip partitions, or allow them again.")
    @Nullable
    Boolean requireFilter;

    Layout stated() {
        Layout layout = ifGiven(Varve.layout(), partition, Spellings::partition);
        layout = ifGiven(
                layout,
                cluster,
                (on, text) -> Spellings.isNone(text)
                        ? on.cluster()
                        : on.cluster(text.strip().split("\\s*,\\s*", -1)));
        layout = ifGiven(
                layout,
                expire,
                (on, text) -> Spellings.isNone(text) ? on.withoutExpiry() : on.expire(Spellings.window(text)));
        return ifGiven(
                layout, requireFilter, (on, required) -> required ? on.requireFilter() : on.withoutRequiredFilter());
    }
}
