package dev.varve.jobs.yaml;

import dev.varve.api.Grain;
import dev.varve.api.Layout;
import dev.varve.api.Varve;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The keys of a layout. */
final class LayoutGrammar {
    private LayoutGrammar() {}

    static Layout layout(Yaml yaml) {
        return new Grammar<Layout>("a layout")
                .key("partition", LayoutGrammar::partition)
                .key("cluster", (layout, columns) -> layout.cluster(columns.texts()))
                .text("expire", (layout, age) -> layout.expire(Spellings.window(age)))
                .key("requireFilter", (layout, value) -> value.truth() ? layout.requireFilter() : layout)
                .read(yaml, Varve::layout);
    }

    private static Layout partition(Layout layout, Yaml yaml) {
        if (!yaml.isMap()) {
            return Spellings.partition(layout, yaml.text());
        }
        Map<String, Yaml> keys = yaml.entries();
        String kind = Stream.of("ingestion", "range")
                .filter(keys::containsKey)
                .findFirst()
                .orElse("per");
        Grammar<Layout> grammar = new Grammar<Layout>(kind.equals("per") ? "a partition" : "a partition by " + kind)
                .allow(kind.equals("ingestion") ? List.of(kind) : List.of("column", kind));
        if (!kind.equals("range")) {
            grammar.text("zone", (on, zone) -> on.zone(Spellings.zone(zone)));
        }
        return grammar.read(yaml, () -> switch (kind) {
            case "ingestion" ->
                layout.partitionByIngestion(grammar.required(yaml, kind).choice(Grain.class));
            case "range" -> range(layout, grammar.required(yaml, "column").text(), grammar.required(yaml, kind));
            default ->
                layout.partition(
                        grammar.required(yaml, "column").text(),
                        keys.containsKey(kind) ? grammar.required(yaml, kind).choice(Grain.class) : Grain.DAY);
        });
    }

    private static Layout range(Layout layout, String column, Yaml yaml) {
        Grammar<Layout> grammar = new Grammar<Layout>("a range").allow(List.of("start", "end", "interval"));
        return grammar.read(
                yaml,
                () -> layout.partitionByRange(
                        column,
                        grammar.required(yaml, "start").number(),
                        grammar.required(yaml, "end").number(),
                        grammar.required(yaml, "interval").number()));
    }
}
