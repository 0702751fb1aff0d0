package dev.varve.jobs.yaml;

import dev.varve.api.error.VarveException;
import dev.varve.runtime.spark.SqlPosition;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;

/** Finds the place of a failure in a file that holds a query. */
final class SqlFile {
    private static final Pattern WORD = Pattern.compile("`[^`]*`|[\\w.]+");

    private SqlFile() {}

    /** Where Spark found the fault, else the word at fault, else the query's first line. */
    static JobFile.Spot locate(SourceText file, VarveException failure) {
        return ofSpark(file, failure)
                .or(() -> firstMention(file, failure.culprit()))
                .or(() -> firstMention(file, ""))
                .orElseGet(() -> file.spot(0, 0, 1));
    }

    /** The position may be one in a view that the query reads, and a view's own text is stored without the space around it. */
    private static Optional<JobFile.Spot> ofSpark(SourceText file, VarveException failure) {
        if (!(failure.getCause() instanceof SqlPosition position)) {
            return Optional.empty();
        }
        String lost = file.text()
                .substring(0, file.text().length() - file.text().stripLeading().length());
        int line = position.line + (position.sql.equals(file.text()) ? 0 : StringUtils.countMatches(lost, '\n'));
        String parsed = position.sql.lines().skip(position.line).findFirst().orElse("");
        int start = file.line(line).indexOf(parsed.substring(0, Math.min(position.column + 1, parsed.length())));
        if (start < 0 || parsed.isEmpty()) {
            return Optional.empty();
        }
        int column = Math.min(start + position.column, file.line(line).length());
        Matcher word = WORD.matcher(file.line(line).substring(column));
        return Optional.of(file.spot(line, column, word.lookingAt() ? word.end() : 1));
    }

    /** Of empty text, the first word of all. */
    private static Optional<JobFile.Spot> firstMention(SourceText file, String culprit) {
        Pattern wanted = culprit.isEmpty() ? WORD : Pattern.compile("(?<!\\w)" + Pattern.quote(culprit) + "(?!\\w)");
        List<String> lines = file.text().lines().toList();
        for (int line = 0; line < lines.size(); line++) {
            Matcher word = wanted.matcher(StringUtils.substringBefore(lines.get(line), "--"));
            if (word.find()) {
                return Optional.of(file.spot(line, word.start(), word.end() - word.start()));
            }
        }
        return Optional.empty();
    }
}
