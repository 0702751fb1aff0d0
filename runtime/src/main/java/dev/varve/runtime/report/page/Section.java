package dev.varve.runtime.report.page;

import static org.apache.spark.sql.functions.avg;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.count_if;
import static org.apache.spark.sql.functions.every;
import static org.apache.spark.sql.functions.lit;

import dev.varve.api.Grain;
import dev.varve.api.Recipe;
import dev.varve.api.Step;
import dev.varve.api.report.Action;
import dev.varve.api.report.Difference;
import dev.varve.api.report.TableReport;
import dev.varve.api.spi.Key;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Named;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.planner.algebra.Linking;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.SessionNode;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.state.Checkpoint;
import dev.varve.runtime.observe.ingest.ShardLog;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Target;
import dev.varve.runtime.observe.table.Targets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** One table on the page: what the run did to it, and a view of it as it now stands. The template reads its fields. */
final class Section {

    /** The kinds whose views have the values of their columns, and not only figures about them. */
    private static final Set<String> SHOWING_VALUES = Set.of(
            "retention", "funnel", "lifecycle", "trailing", "aggregate", "pivot", "cohort", "sql", "attribution");

    /** The words that mark a difference's rows from before. */
    private static final Set<String> PAST = Set.of("removed", "was");

    final String table;
    final String kind;
    final String definition;
    final List<String> description;
    final String action;
    final String reason;
    final String replaced;
    final String rows;
    final String time;
    final List<String> warnings;
    final List<Triangle> triangles = new ArrayList<>();
    final List<FunnelBars> funnels = new ArrayList<>();
    final List<CreditBars> credits = new ArrayList<>();
    final List<LifecycleBars> lifecycles = new ArrayList<>();
    final List<ColumnList> columns = new ArrayList<>();
    final List<Chart> charts = new ArrayList<>();
    final List<Grid> grids = new ArrayList<>();
    final List<ShardCalendar> calendars = new ArrayList<>();
    final List<Counts> differences = new ArrayList<>();
    /** Say what was cut. */
    final List<String> notes = new ArrayList<>();

    /** {@code columns} has a line for each kind of change to them. */
    record Counts(String added, String removed, String changed, List<String> columns) {}

    Section(Targets targets, Sources sources, TableReport report, Optional<Step<?>> step, KeyRedaction discretion) {
        table = report.table();
        kind = step.map(Step::kind).orElse("");
        definition =
                step.filter(Recipe.class::isInstance).map(Section::definition).orElse("");
        description = step.flatMap(made -> made.settings().find(Keys.DESCRIPTION)).stream()
                .toList();
        action = word(report);
        reason = discretion.reason(report);
        replaced = Words.some(report.replaced());
        rows = Text.whole(report.rowsWritten());
        time = String.format(Locale.ROOT, "%.1f s", report.millis() / 1000.0);
        warnings = discretion.warnings(report);
        if (report.difference().isPresent()) {
            show(report.difference().get(), step.map(made -> targets.named(table)), discretion);
            return;
        }
        // A table that failed or was skipped may have the columns of another definition.
        if (step.isPresent() && report.action() != Action.FAILED && report.action() != Action.SKIPPED) {
            fill(sources, targets.named(table), step.get(), discretion);
        }
    }

    static String word(TableReport report) {
        return report.difference()
                .map(found -> found.isEmpty() ? "same" : "differs")
                .orElse(Words.of(report.action()));
    }

    private void fill(Sources sources, Target target, Step<?> step, KeyRedaction discretion) {
        if (discretion.hasSecretNames(table)) {
            notes.add("Not shown: its columns are named after people's keys. To show it, give the table report: rows.");
            return;
        }
        List<String> secret = target.table()
                .filter(stored -> SHOWING_VALUES.contains(kind))
                .map(stored -> discretion.secretColumns(table, stored.schema()))
                .orElse(List.of());
        if (secret.isEmpty()) {
            show(target, step.settings());
        } else {
            notes.add("Not shown: " + Words.some(secret)
                    + " can tell who someone is. To show it, give the table report: rows.");
        }
        target.table().ifPresent(stored -> columns.add(ColumnList.of(sources, stored, step, notes::add)));
    }

    /** Its rows show only where those of a run's page would. Of a source that no job makes, nothing says whose keys it has. */
    private void show(Difference found, Optional<Target> target, KeyRedaction discretion) {
        List<String> lines = new ArrayList<>();
        if (!discretion.hasSecretNames(table)) {
            found.columnsAdded().forEach(column -> lines.add("Added: " + column));
            if (!kind.equals("pivot") || !discretion.hasSecretPast(table)) {
                found.columnsRemoved().forEach(column -> lines.add("Removed: " + column));
            } else if (!found.columnsRemoved().isEmpty()) {
                lines.add("Removed: " + Words.count(found.columnsRemoved().size(), "column"));
            }
            found.columnsRetyped().forEach(column -> lines.add("Retyped: " + column));
        }
        differences.add(
                new Counts(Text.whole(found.added()), Text.whole(found.removed()), Text.whole(found.changed()), lines));
        if (found.sample().isEmpty()) {
            return;
        }
        boolean discreet = SHOWING_VALUES.contains(kind)
                && !discretion.hasSecretNames(table)
                && target.flatMap(Target::table)
                        .filter(stored ->
                                discretion.secretColumns(table, stored.schema()).isEmpty())
                        .isPresent();
        if (discreet || discretion.isOpen(table)) {
            showSample(found.sample(), discretion.hasSecretPast(table));
        } else {
            notes.add("Its rows are not shown, as they may tell who someone is. The command prints a few"
                    + (target.isPresent() ? "; to show them here, give the table report: rows." : "."));
        }
    }

    private void showSample(List<List<String>> sample, boolean hasSecretPast) {
        List<List<String>> shown = sample.stream()
                .filter(row -> !hasSecretPast || !PAST.contains(row.get(0)))
                .toList();
        if (shown.size() > 1) {
            grids.add(Grid.of(shown));
        }
        if (shown.size() < sample.size()) {
            notes.add(
                    "Its earlier rows are not shown, as they may tell who someone is. The command prints a few; to show them here, give the table report: rows.");
        }
    }

    /** What a reader needs to tell what a recipe's figures are of. */
    private static String definition(Step<?> step) {
        Key<Grain> per = step.kind().matches("retention|trailing|lifecycle|attribution") ? Keys.PER_OR_DAY : Keys.PER;
        StringJoiner text = new StringJoiner(" · ");
        for (Key<?> key : List.of(
                Keys.FROM,
                Keys.WHERE,
                Keys.DEVICE,
                Keys.USER_ID,
                Keys.IDENTITIES,
                Keys.ENTITY,
                per,
                Keys.START,
                Keys.RETURNS,
                Keys.ACROSS)) {
            step.settings()
                    .find(key)
                    .ifPresent(value ->
                            text.add(key.word() + ": " + (value instanceof Grain grain ? Words.of(grain) : value)));
        }
        step.settings().find(Keys.TOUCHES).ifPresent(touches -> text.add(
                        "touches: " + touches.settings().get(Keys.FROM))
                .add("within: " + Words.span(step.settings().get(Keys.LOOKBACK))));
        return text.toString();
    }

    /** Loaded and selected tables hold single records, which a page that is passed around should not. */
    private void show(Target target, Settings step) {
        List<String> keys = step.get(Keys.BY).stream().map(Named::name).toList();
        switch (kind) {
            case Checkpoint.MIGRATE ->
                ShardLog.of(target)
                        .filter(log -> !log.receipts().isEmpty())
                        .ifPresent(log -> calendars.add(ShardCalendar.of(log, notes::add)));
            case "retention" -> triangles.addAll(Triangle.of(target.readOwn(target.files()), notes::add));
            case "funnel" -> {
                Dataset<Row> all = target.readOwn(target.files());
                funnels.addAll(FunnelBars.of(all, keys.size(), step.states(Keys.PER), notes::add));
                if (step.states(Keys.PER)) {
                    charts.addAll(
                            FunnelBars.overTime(all, keys, step.get(Keys.STEPS).size(), notes::add));
                }
            }
            case "attribution" -> credits.addAll(CreditBars.of(target.readOwn(target.files()), step, notes::add));
            case "lifecycle" ->
                lifecycles.addAll(LifecycleBars.of(target.readOwn(target.files()), keys.size(), notes::add));
            case "sessions" -> {
                Dataset<Row> days = target.readOwn(target.files())
                        .groupBy(Plan.PERIOD)
                        .agg(
                                count(lit(1)).as("Sessions"),
                                avg(SessionNode.SECONDS).as("Seconds in a session, on average"),
                                every(col(Plan.COMPLETE)).as(Plan.COMPLETE));
                charts.addAll(Chart.of(days, 0, notes::add));
            }
            case "identities" ->
                grids.add(Grid.of(peopleByDevices(target.readOwn(target.files())), List.of(), notes::add));
            case "trailing" -> charts.addAll(Chart.of(target.readOwn(target.files()), keys.size(), notes::add));
            case "aggregate", "pivot", "cohort", "sql" -> {
                Dataset<Row> all = target.readOwn(target.files());
                List<Column> order = step.find(Keys.ORDER_BY)
                        .map(sql -> target.session().analyzer(table).order(all, new Sql(sql, Place.NOWHERE)))
                        .orElseGet(() -> kind.equals("cohort")
                                ? List.of(col(Plan.SIZE).desc())
                                : step.states(Keys.PER)
                                        ? List.of(col(Plan.PERIOD).desc())
                                        : List.of());
                grids.add(Grid.of(all, order, notes::add));
            }
            default -> {}
        }
    }

    /** It shows no id. */
    private static Dataset<Row> peopleByDevices(Dataset<Row> links) {
        return links.groupBy(Linking.PERSON)
                .agg(
                        count(lit(1)).as("Devices"),
                        count_if(col(Linking.USERS).gt(1)).as("shared"))
                .groupBy("Devices")
                .agg(
                        count(lit(1)).as("People with so many"),
                        count_if(col("shared").gt(0)).as("Of those, with a shared one"));
    }

    boolean hasView() {
        return Stream.of(columns, triangles, charts, grids, calendars, notes, warnings)
                        .anyMatch(part -> !part.isEmpty())
                || action.equals("differs");
    }
}
