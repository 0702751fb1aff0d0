package dev.varve.jobs.output;

import dev.varve.api.error.VarveException;
import dev.varve.jobs.yaml.JobFile;
import java.util.Optional;

/** A failure as people read it: what, where, the fix, and the entry that says more. */
public final class ErrorText {
    private ErrorText() {}

    public static String of(VarveException failure, Optional<JobFile.Spot> spot) {
        StringBuilder text = new StringBuilder("error[" + failure.code() + "]: "
                + Terminal.lines(failure.problem()).replace("\n", "\n  "));
        String lead = "  ";
        if (spot.isPresent()) {
            JobFile.Spot at = spot.get();
            String where = "  " + at.file() + ":" + at.line() + "   ";
            String line = at.text().replace('\t', ' ');
            text.append('\n').append((where + Terminal.line(line.strip())).stripTrailing());
            if (at.length() > 0) {
                String before =
                        line.substring(0, Math.min(at.column(), line.length())).stripLeading();
                lead = " ".repeat(Terminal.width(where + Terminal.line(before))) + "^".repeat(at.length()) + " ";
            }
        } else if (!failure.place().path().isEmpty()) {
            text.append("\n  at ").append(Terminal.line(failure.place().toString()));
        }
        return text.append(("\n" + lead + Terminal.line(failure.fix())).stripTrailing())
                .append("\n  see: varve errors " + failure.code())
                .toString();
    }
}
