package dev.varve.jobs.commands;

import dev.varve.jobs.yaml.JobGrammar;
import dev.varve.runtime.Engine;
import picocli.AutoComplete;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Spec;

/** The commands that teach a shell or an editor about Varve. */
final class EditorCommands {
    private EditorCommands() {}

    @Command(
            name = "completion",
            description = "Print a script that completes commands and flags in Bash or Zsh.",
            footer = {
                "  varve completion > ~/.local/share/bash-completion/completions/varve",
                "  source <(varve completion)"
            })
    static final class Completion extends BaseCommand {
        @Spec
        CommandSpec spec;

        @Override
        void execute(Engine engine) {
            out().print(AutoComplete.bash("varve", spec.root().commandLine()));
        }
    }

    @Command(
            name = "schema",
            description = "Print the JSON Schema of job files, for an editor.",
            footer = "  varve schema > job.schema.json")
    static final class Schema extends BaseCommand {
        @Override
        void execute(Engine engine) {
            out().println(JobGrammar.schema().toPrettyString());
        }
    }
}
