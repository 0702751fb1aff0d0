package dev.varve.runtime.report.page;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;

import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.AttributionNode;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/**
 * An attribution's credit over all its periods and groups: a row for each channel, with a bar for each model.
 *
 * @param caption says what is credited: the value if there is one, else the conversions
 */
record CreditBars(String caption, List<String> models, List<Line> lines) {
    private static final int CHANNELS = 15;

    record Line(String channel, List<Bar> bars) {}

    /** The width is a share of the longest bar, from 0 to 100. */
    record Bar(String credit, String share, long width) {}

    static List<CreditBars> of(Dataset<Row> result, Settings step, Consumer<String> notes) {
        List<String> models = step.get(Keys.MODELS).stream().map(Words::of).toList();
        Dataset<Row> credit = result.select(
                AttributionNode.MODEL, AttributionNode.CHANNEL, AttributionNode.CONVERSIONS, AttributionNode.VALUE);
        Row all = credit.where(col(AttributionNode.MODEL).equalTo(models.get(0)))
                .agg(sum(AttributionNode.CONVERSIONS), coalesce(sum(AttributionNode.VALUE), lit(0.0)))
                .first();
        if (all.isNullAt(0)) {
            return List.of();
        }
        boolean byValue = step.states(Keys.VALUE);
        Column measure = col(byValue ? AttributionNode.VALUE : AttributionNode.CONVERSIONS);
        Groups channels = Groups.largest(credit, 1, measure, CHANNELS, notes);
        List<Row> cells = channels.rows()
                .groupBy(Groups.PLACE, AttributionNode.MODEL)
                .agg(sum(measure))
                .collectAsList();
        Scale scale = new Scale(
                cells.stream().mapToDouble(cell -> cell.getDouble(2)).max().orElse(0), all.getDouble(byValue ? 1 : 0));
        List<Line> lines = channels.views(
                cells,
                0,
                (label, own) -> new Line(
                        label.substring(label.indexOf(" = ") + " = ".length()),
                        models.stream()
                                .map(model -> scale.bar(creditOf(model, own)))
                                .toList()));
        String conversions = Words.count(Math.round(all.getDouble(0)), "conversion");
        String caption = byValue
                ? "Value by channel and model: " + amount(all.getDouble(1)) + " from " + conversions
                : conversions + " by channel and model";
        return List.of(new CreditBars(caption, models, lines));
    }

    private static double creditOf(String model, List<Row> cells) {
        return cells.stream()
                .filter(cell -> cell.getString(1).equals(model))
                .mapToDouble(cell -> cell.getDouble(2))
                .sum();
    }

    private record Scale(double longest, double total) {
        Bar bar(double credit) {
            String share = total > 0 ? String.format(Locale.ROOT, "%.1f%%", 100 * credit / total) : "";
            return new Bar(amount(credit), share, credit > 0 ? Math.round(100 * credit / longest) : 0);
        }
    }

    private static String amount(double credit) {
        return String.format(Locale.ROOT, Math.abs(credit) < 1000 ? "%.1f" : "%,.0f", credit);
    }
}
