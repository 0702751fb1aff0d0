package dev.varve.jobs.commands;

import com.google.common.collect.Sets;
import dev.varve.api.report.Action;
import dev.varve.api.report.RunReport;
import dev.varve.api.report.Status;
import dev.varve.api.report.TableReport;
import dev.varve.jobs.output.Terminal;
import java.time.temporal.ChronoUnit;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.function.Consumer;

/** Prints a watch's rounds: what each did or why it failed, and a warning only when the round before did not have it. */
final class RoundPrinter implements Consumer<RunReport> {
    private final BaseCommand command;
    private Set<String> warned = Set.of();
    private boolean first = true;

    RoundPrinter(BaseCommand command) {
        this.command = command;
    }

    @Override
    public void accept(RunReport round) {
        Set<String> warnings = new LinkedHashSet<>();
        for (TableReport table : round.tables()) {
            table.warnings().forEach(warning -> warnings.add(table.table() + ": " + warning));
            if (round.isIdle() && table.action() == Action.SKIPPED && round.status() == Status.SUCCEEDED) {
                warnings.add(table.table() + ": " + table.reason());
            }
        }
        Sets.difference(warnings, warned).forEach(command::warn);
        warned = warnings;
        if (command.root.json && !round.isIdle()) {
            command.out().println(round.json());
        } else if (!command.root.json && (first || !round.isIdle())) {
            command.out().println(Terminal.lines(round.started().truncatedTo(ChronoUnit.SECONDS) + "\n" + round));
        }
        first = false;
        command.out().flush();
        round.failure().ifPresent(failure -> command.printError(failure, failure));
        command.err().flush();
    }
}
