package dev.varve.runtime.recipe;

import com.fasterxml.jackson.databind.JsonNode;
import dev.varve.api.spi.Days;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.spark.Rows;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.Top;
import dev.varve.runtime.state.Json;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** Replaces some periods of an unpartitioned result, by rewriting the files that hold them. */
final class ResultFiles {
    /** Smaller files are rewritten whatever their periods, so that nightly runs do not pile them up. */
    private static final long SMALL = 4 << 20;

    private static final int DATE_LENGTH = "2024-03-05".length();

    private ResultFiles() {}

    /** The files to remove. Their rows on other days must be written again. */
    static List<DataFile> touchedBy(List<DataFile> files, Days replaced) {
        return files.stream()
                .filter(file -> file.size() < SMALL || days(file).overlaps(replaced))
                .toList();
    }

    private static Days days(DataFile file) {
        Optional<JsonNode> stats = Json.read(file.stats(), JsonNode.class);
        String least = stats.map(
                        json -> json.path("minValues").path(Plan.PERIOD).asText(""))
                .orElse("");
        String greatest = stats.map(
                        json -> json.path("maxValues").path(Plan.PERIOD).asText(""))
                .orElse("");
        if (!least.matches("\\d{4}-.*") || !greatest.matches("\\d{4}-.*")) {
            return Days.ALL;
        }
        // An hour's statistics may be spelled in another zone than the job's.
        int slack = least.length() > DATE_LENGTH ? 2 : 0;
        return Days.between(day(least) - slack, day(greatest) + slack);
    }

    private static int day(String text) {
        return Days.number(LocalDate.parse(text.substring(0, DATE_LENGTH)));
    }

    /** Rows in the order in which they are stored: by period across files, so that a refresh rewrites few. */
    static Dataset<Row> arranged(Dataset<Row> rows, Plan plan) {
        Column[] identity = Rows.columns(plan.identity());
        if (plan.find(Top.class).isPresent() || identity.length == 0) {
            return rows;
        }
        // Sorting samples its input first, which would compute it twice but for this shuffle.
        Dataset<Row> computed = rows.hint("rebalance");
        return plan.calendar().isPresent()
                ? Rows.dataset(rows.sparkSession(), "result", rows.schema(), () -> Rows.of(computed))
                        .orderBy(identity)
                : computed.sortWithinPartitions(identity);
    }
}
