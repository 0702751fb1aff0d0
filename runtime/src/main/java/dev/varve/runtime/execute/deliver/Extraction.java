package dev.varve.runtime.execute.deliver;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.concat;
import static org.apache.spark.sql.functions.date_format;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.udf;

import dev.varve.api.Extract;
import dev.varve.api.Grain;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Keys;
import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.Place;
import dev.varve.api.spi.Settings;
import dev.varve.api.spi.Words;
import dev.varve.connectors.export.Destination;
import dev.varve.connectors.export.Exporter;
import dev.varve.connectors.formats.SchemaFile;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.storage.Storage;
import dev.varve.planner.algebra.Sql;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.planner.refresh.Expiry;
import dev.varve.planner.time.Calendar;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.PartitionColumn;
import dev.varve.runtime.report.Outcome;
import dev.varve.runtime.spark.AnalyzedPlan;
import dev.varve.runtime.spark.ExpressionAnalyzer;
import dev.varve.runtime.spark.Periods;
import java.time.DayOfWeek;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.hadoop.fs.Path;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** One export of a source: checked against its columns, and then written. */
public record Extraction(Sources sources, String from, Extract extract, Place place) {

    Destination destination() {
        return place.within(() -> Destination.of(
                storage(),
                sources.catalog().base(),
                sources.run().fill(settings().get(Keys.TO)),
                settings()));
    }

    /** Those of its files and of its schema file, in that order. */
    List<ExportOwner> owners() {
        Destination files = destination();
        return Stream.concat(
                        Stream.of(new ExportOwner(storage(), files.folder(), files.name())),
                        schemaFile().map(file -> new ExportOwner(storage(), file.getParent(), file.getName())).stream())
                .toList();
    }

    /** Throws if the export cannot be written. {@code own} says that files of its names are from an earlier run of it. */
    void check(Source source, boolean own) {
        Dataset<Row> rows = rows(source);
        place.within(() -> {
            new Exporter(storage(), destination(), settings()).check(rows.schema());
            Optional<Path> existing = Stream.concat(
                            destination().existing(storage()).stream(),
                            schemaFile().filter(file -> storage().status(file).isPresent()).stream())
                    .findFirst();
            if (existing.isPresent() && !own && !settings().get(Keys.OVERWRITE)) {
                throw ErrorCode.WOULD_LOSE_DATA.failure(
                        Storage.display(existing.get()) + " exists",
                        "choose another name; or, to replace the export, give --overwrite (in a job file, overwrite: true)");
            }
            if (existing.isPresent() && source.footprintOf(rows).all().containsKey(Storage.display(existing.get()))) {
                throw ErrorCode.INVALID_JOB.failure(
                        "the export overlaps its source, " + from, "export to another folder");
            }
            return rows;
        });
    }

    /** Returns the number of rows written. */
    long write(Source source, Outcome outcome) {
        Dataset<Row> rows = rows(source);
        writeSchema(rows);
        return write(rows, outliving(source, () -> latestDay(rows)), outcome);
    }

    /** It comes first, since the data files are what makes an export look complete. */
    void writeSchema(Dataset<Row> rows) {
        schemaFile().ifPresent(file -> storage()
                .write(file, SchemaFile.of(rows.drop(Exporter.PERIOD).schema())));
    }

    /** Replaces all files by those of some of its {@link #rows}, but for the periods that begin on {@code kept} days. */
    long write(Dataset<Row> rows, Days kept, Outcome outcome) {
        Exporter.Result result = new Exporter(storage(), destination(), settings()).write(rows, kept);

        outcome.detail("wrote " + Words.count(result.rows(), "row") + " in " + Words.count(result.files(), "file")
                + " to " + destination());
        if (result.formulas() > 0 && !settings().get(Keys.SPREADSHEET)) {
            outcome.warn(
                    destination() + " has " + Words.count(result.formulas(), "value")
                            + " that a spreadsheet would run as a formula; for a file to open in one, give --spreadsheet (in a job file, spreadsheet: true)");
        }
        return result.rows();
    }

    /** The days of the periods that have files, and of which rows have since expired. Those files stay. */
    Days outliving(Source source, Supplier<Days> withRows) {
        Days expired = source.layout().expiredDays();
        Optional<Grain> grain = destination().grain();
        if (expired.isEmpty() || grain.isEmpty()) {
            return Days.NONE;
        }
        Calendar calendar =
                new Calendar(grain.get() == Grain.HOUR ? Grain.DAY : grain.get(), ZoneOffset.UTC, DayOfWeek.MONDAY);
        Days staying = calendar.enclosing(
                Days.unionOf(destination().existing(storage()).stream().map(destination()::firstDay))
                        .intersect(expired));
        Expiry.refuseOpenPeriod(
                staying,
                withRows.get(),
                sources.run().today(),
                from,
                sources.run().allowsLoss(from));
        return staying;
    }

    private static Days latestDay(Dataset<Row> rows) {
        Row latest = rows.agg(functions.max(firstDay())).first();
        return latest.isNullAt(0) ? Days.NONE : Days.of(latest.getInt(0));
    }

    /** Of the {@link #rows} of a dated name, the number of the day on which each one's period begins. */
    static Column firstDay() {
        return Periods.day(functions.to_date(Rows.column(Exporter.PERIOD).substr(1, 8), "yyyyMMdd"));
    }

    private Storage storage() {
        return sources.catalog().storage();
    }

    /** Whether a row that has not changed is certain to be written as before, and into the same period's file. */
    boolean isDatedByRowsAlone(Source source) {
        return destination().grain().isPresent()
                && new AnalyzedPlan(chosen(source).select(timeOf(source, timeSql(source)))).isRowWise();
    }

    private ExpressionAnalyzer analyzer() {
        return sources.catalog().session().analyzer(from);
    }

    private Dataset<Row> chosen(Source source) {
        Dataset<Row> all = source.rows();
        return settings()
                .find(Keys.WHERE)
                .map(sql -> all.where(analyzer().condition(all, new Sql(sql, place.at(Keys.WHERE)))))
                .orElse(all);
    }

    private Sql timeSql(Source source) {
        return settings()
                .find(Keys.TIME)
                .map(text -> new Sql(text, place.at(Keys.TIME)))
                .or(() -> source.time().map(column -> Sql.column(column, place)))
                .orElseThrow(() -> ErrorCode.INVALID_JOB
                        .failure(
                                from + " has no date column to name files by",
                                "give time, with the column or SQL that dates a row")
                        .at(place));
    }

    private Column timeOf(Source source, Sql sql) {
        return analyzer()
                .value(source.rows(), sql, Periods::isTime, "a DATE or a TIMESTAMP", "convert it")
                .column();
    }

    Dataset<Row> rows(Source source) {
        Dataset<Row> rows = chosen(source);
        Optional<Grain> grain = destination().grain();
        if (grain.isEmpty()) {
            return source.visible(rows);
        }
        Sql sql = timeSql(source);
        boolean laidOut = source.layout().partitioning().column().equals(sql.toString());
        TableLayout periods = new TableLayout(
                Partitioning.byTime(Exporter.PERIOD, Grain.HOUR),
                laidOut ? source.layout().zone() : sources.run().zone().getId(),
                List.of(),
                List.of(),
                Optional.empty(),
                false,
                Optional.empty(),
                false);
        Dataset<Row> timed = rows.withColumn(Exporter.PERIOD, timeOf(source, sql));
        Column hour = date_format(new PartitionColumn(periods).local(timed), "yyyyMMddHH");
        int digits = Partitions.id(Partitions.FIRST, grain.get()).length();
        Column undated = udf(new Undated(sql.toString()), DataTypes.StringType).apply();
        return source.visible(timed.withColumn(
                Exporter.PERIOD,
                coalesce(concat(hour.substr(1, digits), lit("0000010100".substring(digits))), undated)));
    }

    private record Undated(String time) implements org.apache.spark.sql.api.java.UDF0<String> {
        @Override
        public String call() {
            throw ErrorCode.BAD_DATA.failure(
                    "a row has a NULL " + time + ", so no day's file can hold it",
                    "leave such rows out with where, or export without a date pattern");
        }
    }

    private Optional<Path> schemaFile() {
        return settings().find(Keys.SCHEMA).map(path -> storage()
                .resolve(sources.catalog().base(), sources.run().fill(path)));
    }

    private Settings settings() {
        return extract.settings();
    }
}
