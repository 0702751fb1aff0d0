package dev.varve.jobs.commands;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.varve.api.error.ErrorCode;
import dev.varve.runtime.Engine;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

@Command(
        name = "errors",
        description = "Explain an error code, or all of them.",
        footer = "  varve errors SHARD_SHRANK")
final class ErrorsCommand extends BaseCommand {
    @Parameters(paramLabel = "CODE", description = "The word between the brackets of error[...].")
    List<ErrorCode> asked = new ArrayList<>();

    @Override
    void execute(Engine engine) {
        List<ErrorCode> codes = asked.isEmpty() ? List.of(ErrorCode.values()) : asked;
        if (root.json) {
            codes.forEach(code -> out().println(JsonNodeFactory.instance
                    .objectNode()
                    .put("code", code.name())
                    .put("exit", code.exitCode())
                    .put("cause", code.cause())
                    .put("fix", code.remedy())));
        } else {
            out().println(codes.stream()
                    .map(code ->
                            "%s (exit %d)%n  %s%n  %s".formatted(code, code.exitCode(), code.cause(), code.remedy()))
                    .collect(Collectors.joining("\n\n")));
        }
    }
}
