package dev.varve.jobs.commands;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.api.report.Advice;
import dev.varve.jobs.output.LayoutText;
import dev.varve.jobs.output.Terminal;
import dev.varve.runtime.Engine;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "advise",
        description = "Recommend a layout for a table, with reasons. It changes nothing.",
        footer = "  varve advise app.events")
final class AdviseCommand extends BaseCommand {
    @Parameters(paramLabel = "TABLE", description = "Any Delta table.")
    String table;

    @Override
    void execute(Engine engine) {
        Advice advice = engine.advise(table);
        Optional<String> command = advice.layout()
                .map(layout -> "varve relayout " + LayoutText.shellWord(table) + " " + LayoutText.flags(layout));
        advice.warnings().forEach(warning -> warn(table + ": " + warning));
        if (root.json) {
            ObjectNode json =
                    JsonNodeFactory.instance.objectNode().put("table", table).put("command", command.orElse(null));
            json.set("layout", advice.layout().map(LayoutText::json).orElse(null));
            advice.reasons().forEach(json.putArray("reasons")::add);
            advice.warnings().forEach(json.putArray("warnings")::add);
            out().println(json);
        } else {
            out().println(Terminal.line(command.orElse("leave " + table + " as it is")));
            advice.reasons().forEach(reason -> out().println(Terminal.line("  - " + reason)));
        }
    }
}
