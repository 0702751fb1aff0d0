package dev.varve.runtime.execute.diff;

import dev.varve.api.report.Difference;
import dev.varve.api.spi.Words;
import dev.varve.runtime.observe.table.Checks;
import dev.varve.runtime.report.Outcome;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.apache.spark.sql.SparkSession;

/** Puts a difference into a table's report. */
final class DiffText {
    private DiffText() {}

    static void report(Difference found, SparkSession spark, Outcome outcome) {
        List<String> lines = new ArrayList<>();
        if (!found.isEmpty()) {
            String matched = found.key()
                    .filter(key -> !key.isEmpty())
                    .map(key -> ", matched by " + String.join(", ", key))
                    .orElse("");
            lines.add(String.format(
                    Locale.ROOT,
                    "%s added, %,d removed, %,d changed%s",
                    Words.count(found.added(), "row"),
                    found.removed(),
                    found.changed(),
                    matched));
        }
        list("added", found.columnsAdded(), lines);
        list("removed", found.columnsRemoved(), lines);
        list("retyped", found.columnsRetyped(), lines);
        if (!found.sample().isEmpty()) {
            List<List<String>> rows = found.sample().subList(1, found.sample().size());
            lines.add(Checks.shown(spark, found.sample().get(0), rows));
            // A changed row is shown twice: as it was, and as it becomes.
            long shown = rows.stream().filter(row -> !row.get(0).equals("was")).count();
            long more = found.added() + found.removed() + found.changed() - shown;
            if (more > 0) {
                lines.add("and " + Words.count(more, "other row"));
            }
        }
        outcome.differs(found, lines);
    }

    private static void list(String how, List<String> columns, List<String> lines) {
        if (!columns.isEmpty()) {
            lines.add("columns " + how + ": " + Words.some(columns, 20));
        }
    }
}
