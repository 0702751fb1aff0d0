package dev.varve.jobs;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.Streams;
import dev.varve.api.error.ErrorCode;
import dev.varve.jobs.commands.Invocation;
import dev.varve.jobs.commands.Root;
import dev.varve.jobs.output.ErrorEntry;
import dev.varve.jobs.testing.Sandbox;
import dev.varve.jobs.yaml.JobGrammar;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Model.UsageMessageSpec;

/** The reference pages are written from the declarations of keys, commands and errors. */
class ReferencePageTest {

    private static final String LEAD =
            """
            # Keys

            Every key of a [job file](job-files.md), by the map that it stands in. Keys in bold are required.
            `varve COMMAND --help` lists those that a command takes as flags.
            """;

    @Test
    void listsTheDeclaredKeys() throws IOException {
        JsonNode schema = JobGrammar.schema();
        Map<String, JsonNode> maps = new TreeMap<>();
        schema.get("$defs").properties().forEach(map -> maps.put(map.getKey(), map.getValue()));
        StringBuilder page = new StringBuilder(LEAD + section("job", schema) + section("table", maps.remove("table")));
        maps.forEach((name, map) -> page.append(section(name, map)));
        assertWritten("keys.md", page.toString());
    }

    @Test
    void listsTheDeclaredErrors() throws IOException {
        assertWritten(
                "errors.md",
                "# Errors\n\nA failure begins with `error[CODE]`. These are the codes, as `varve errors` prints them.\n"
                        + Stream.of(ErrorCode.values())
                                .map(code -> "\n## %s\n\nExit %d. %s\n\n%s\n"
                                        .formatted(
                                                code,
                                                code.exitCode(),
                                                ErrorEntry.of(code).cause(),
                                                ErrorEntry.of(code).fix()))
                                .collect(Collectors.joining()));
    }

    @Test
    void listsTheDeclaredCommands() throws IOException {
        CommandLine root = Root.commandLine(new Invocation(
                new PrintWriter(new StringWriter()), new PrintWriter(new StringWriter()), Optional.empty()));
        StringBuilder page = new StringBuilder(
                "# Commands\n\nEvery command and flag, as `varve COMMAND --help` lists them. All commands take these flags:\n\n"
                        + arguments(root.getCommandSpec()));
        root.getSubcommands().forEach((name, command) -> {
            UsageMessageSpec usage = command.getCommandSpec().usageMessage();
            page.append("\n## %s\n\n%s\n\n```sh\n%s```\n"
                    .formatted(
                            name,
                            prose(usage.description()),
                            String.join("\n", usage.footer()).stripIndent() + "\n"));
            String arguments = arguments(command.getCommandSpec());
            page.append(arguments.isEmpty() ? "" : "\n" + arguments);
        });
        assertWritten("commands.md", page.toString());
    }

    private static String arguments(CommandSpec command) {
        String rows = Stream.<ArgSpec>concat(command.positionalParameters().stream(), command.options().stream())
                .filter(argument -> !argument.inherited() && !argument.hidden())
                .filter(argument -> command.parent() == null
                        || !(argument instanceof OptionSpec option && (option.usageHelp() || option.versionHelp())))
                .map(argument -> "| `%s` | %s |\n"
                        .formatted(spelling(argument).replace("|", "\\|"), prose(argument.description())))
                .collect(Collectors.joining());
        return rows.isEmpty() ? "" : "| Argument | Meaning |\n|---|---|\n" + rows;
    }

    private static String spelling(ArgSpec argument) {
        return argument instanceof OptionSpec option
                ? option.longestName() + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
                : argument.paramLabel();
    }

    private static String prose(String[] description) {
        return String.join(" ", description).replace("%%", "%").replace("*", "`*`");
    }

    private static void assertWritten(String name, String page) throws IOException {
        Path file = Sandbox.ROOT.resolve("docs").resolve(name);
        if (Boolean.getBoolean("rewrite")) {
            Files.writeString(file, page);
        }
        assertThat(Sandbox.text(file))
                .as("run this test with -Drewrite=true to write the page again")
                .isEqualTo(page);
    }

    private static String section(String name, JsonNode schema) {
        JsonNode map = schema.has("properties") ? schema : schema.findParent("properties");
        StringBuilder text = new StringBuilder("\n## " + name + "\n\n");
        if (schema.has("anyOf")) {
            text.append("A text alone stands for `%s`.\n\n"
                    .formatted(map.get("properties").fieldNames().next()));
        }
        if (map.has("oneOf")) {
            text.append(Streams.stream(map.get("oneOf"))
                    .map(kind -> "`" + kind.at("/required/0").asText() + "`")
                    .collect(Collectors.joining(", ", "Give one of ", ".\n\n")));
        }
        if (map.has("maxProperties")) {
            text.append("Give one of these, or the name of [a sink of your own](publish.md#a-sink-of-your-own).\n\n");
        }
        text.append("| Key | Takes | Meaning |\n|---|---|---|\n");
        for (Map.Entry<String, JsonNode> key : map.get("properties").properties()) {
            boolean required = Streams.stream(map.get("required"))
                    .anyMatch(word -> word.asText().equals(key.getKey()));
            text.append("| %s | %s | %s |\n"
                    .formatted(
                            (required ? "**`%s`**" : "`%s`").formatted(key.getKey()),
                            takes(key.getValue()),
                            key.getValue().path("description").asText().replace("*", "`*`")));
        }
        return text.toString();
    }

    private static String takes(JsonNode value) {
        if (value.has("$ref")) {
            return value.get("$ref").asText().replaceFirst(".*/(.*)", "[$1](#$1)");
        }
        if (value.has("anyOf")) {
            return Streams.stream(value.get("anyOf"))
                    .map(ReferencePageTest::takes)
                    .collect(Collectors.joining(", or "));
        }
        if (value.has("enum")) {
            return Streams.stream(value.get("enum"))
                    .map(word -> "`" + word.asText() + "`")
                    .collect(Collectors.joining(", "));
        }
        if (value.has("properties")) {
            return value.get("properties").properties().stream()
                    .map(Map.Entry::getKey)
                    .collect(Collectors.joining(", ", "`{", "}`"));
        }
        return switch (value.path("type").asText()) {
            case "array" -> "a list of such";
            case "object" -> "names, each with " + takes(value.get("additionalProperties"));
            case "boolean" -> "`true`, `false`";
            case "integer" -> "a whole number";
            case "number" -> "a number";
            default -> value.has("const") ? "`" + value.get("const") + "`" : "text";
        };
    }
}
