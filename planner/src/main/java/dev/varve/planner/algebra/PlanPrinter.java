package dev.varve.planner.algebra;

import dev.varve.api.spi.Words;
import dev.varve.planner.time.AgeRanges;
import java.util.List;
import java.util.Optional;

/** Prints a plan, a node on each line, with the root first. */
final class PlanPrinter implements Node.Visitor<String> {
    private PlanPrinter() {}

    static String print(Plan plan) {
        StringBuilder text = new StringBuilder();
        String indent = "";
        for (Node node : plan.nodes()) {
            text.append(indent).append(node.accept(new PlanPrinter())).append('\n');
            indent += "  ";
        }
        return text.toString();
    }

    @Override
    public String scan(Scan node) {
        return "Scan " + node.source() + part("time", node.time()) + part("per", node.calendar())
                + part("in order of", node.order())
                + (node.ties().isEmpty() ? "" : " ties by " + node.ties());
    }

    @Override
    public String filter(Filter node) {
        return "Filter " + node.condition();
    }

    @Override
    public String project(Project node) {
        return "Project " + node.fields();
    }

    @Override
    public String flatten(Flatten node) {
        return "Flatten " + node.element();
    }

    @Override
    public String join(Join node) {
        return "Join " + node.table() + part("on", node.keys()) + part("as of", node.asOf())
                + part("until", node.until()) + (node.isOfSnapshots() ? " in snapshots" : "")
                + (node.required() ? " required" : "") + part("for", node.columns());
    }

    @Override
    public String select(Select node) {
        return "Select" + (node.allBut().isPresent() ? " *" : "") + part("columns", node.fields())
                + part("distinct", node.distinct());
    }

    @Override
    public String identify(Identify node) {
        return "Identify " + node.entity();
    }

    @Override
    public String aggregate(Aggregate node) {
        return "Aggregate" + part("per", node.calendar().map(calendar -> Words.of(calendar.grain())))
                + part(node.rollup() ? "rollup" : "by", node.keys()) + part("measures", node.metrics());
    }

    @Override
    public String presence(Presence node) {
        return "Presence" + part("of", node.tracks()) + part("by", node.keys()) + part("with", node.extraMeasures());
    }

    @Override
    public String pivot(PivotNode node) {
        List<String> values = node.values().stream()
                .map(value -> value.name().map(name -> name + " = ").orElse("")
                        + value.text().orElse("NULL"))
                .toList();
        return "Pivot across " + node.across().sql()
                + (node.discovers() ? " discovering up to " + node.maxValues() : part("values", values))
                + part("others", node.others()) + part("total", node.total());
    }

    @Override
    public String window(WindowNode node) {
        return "Window " + node.slides() + (node.quietRows() ? "" : " without quiet rows");
    }

    @Override
    public String retention(RetentionNode node) {
        return "Retention " + Words.of(node.entry()) + " entry, " + Words.of(node.counting()) + " counting"
                + part("cumulative", node.cumulative()) + (node.ages().isRolling() ? " rolling" : "")
                + part("brackets", node.ages().brackets())
                + part("to age", Optional.of(node.ages().maxAge()).filter(age -> age != AgeRanges.ENDLESS))
                + part("by", node.keys())
                + part("measures", node.metrics());
    }

    @Override
    public String top(Top node) {
        return "Top" + node.limit().map(limit -> " " + limit).orElse("") + part("by", node.order())
                + part("ties", node.ties()) + part("per", node.per());
    }

    @Override
    public String lifecycle(LifecycleNode node) {
        return "Lifecycle";
    }

    @Override
    public String sessions(SessionNode node) {
        return "Sessions of " + node.entity() + " with a gap of " + Words.span(node.gap()) + part("by", node.keys())
                + part("measures", node.metrics());
    }

    @Override
    public String funnel(FunnelNode node) {
        return "Funnel of " + Words.of(node.counting()) + part("through", node.steps()) + " within "
                + Words.span(node.within()) + part("by", node.keys()) + part("same", node.same())
                + part("excluding", node.exclude());
    }

    @Override
    public String attribution(AttributionNode node) {
        return "Attribution to touches of " + node.entity() + " within " + Words.span(node.within())
                + part("models", node.models().stream().map(Words::of).toList()) + part("by", node.keys())
                + part("value", node.value());
    }

    private static String part(String label, Optional<?> value) {
        return value.map(present -> " " + label + " " + present).orElse("");
    }

    private static String part(String label, List<?> values) {
        return values.isEmpty() ? "" : " " + label + " " + values;
    }
}
