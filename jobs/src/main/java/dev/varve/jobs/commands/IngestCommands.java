package dev.varve.jobs.commands;

import static dev.varve.jobs.commands.Flags.ifGiven;

import dev.varve.api.Compression;
import dev.varve.api.Format;
import dev.varve.api.Gaps;
import dev.varve.api.Ingest;
import dev.varve.api.Jdbc;
import dev.varve.api.Job;
import dev.varve.api.LoadMode;
import dev.varve.api.Migration;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.TableName;
import dev.varve.jobs.yaml.Spellings;
import dev.varve.runtime.Engine;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that run one migration or load, with the keys of a job file as flags. */
final class IngestCommands {
    private IngestCommands() {}

    abstract static class OneStep extends BaseCommand {
        @Option(names = "--dry-run", description = "Survey the input, and write nothing.")
        boolean dryRun;

        @Option(names = "--verify", description = "Compare the table with the input, and write nothing.")
        boolean verify;

        @Option(names = "--rebuild", description = "Read all the input again.")
        boolean rebuild;

        @Option(
                names = "--zone",
                paramLabel = "ZONE",
                description = "The zone that --derive and --partition work in. Default: UTC.")
        @Nullable
        String zone;

        @Option(
                names = "--format",
                paramLabel = "FORMAT",
                description = "csv, json, avro, parquet, orc or delta. Default: by extension, else by content.")
        @Nullable
        String format;

        @Option(names = "--schema", paramLabel = "SCHEMA", description = "A BigQuery schema file, or name:TYPE,...")
        @Nullable
        String schema;

        @Option(names = "--rename", paramLabel = "OLD=NEW", description = "Rename a column.")
        Map<String, String> renames = new LinkedHashMap<>();

        @Option(names = "--types", paramLabel = "COLUMN=TYPE", description = "Give a column a type.")
        Map<String, String> types = new LinkedHashMap<>();

        @Option(names = "--derive", paramLabel = "NAME=SQL", description = "Add a column computed from each row.")
        Map<String, String> derived = new LinkedHashMap<>();

        @Option(
                names = "--delimiter",
                paramLabel = "TEXT",
                description = "What separates the fields of CSV. Default: each file's own.")
        @Nullable
        String delimiter;

        @Option(
                names = "--encoding",
                paramLabel = "CHARSET",
                description = "The character set of text. Default: UTF-8.")
        @Nullable
        String encoding;

        @Option(names = "--compression", paramLabel = "KIND", description = "gzip or none. Default: by content.")
        @Nullable
        String compression;

        @Option(
                names = "--header",
                arity = "1",
                paramLabel = "true|false",
                description = "Whether CSV has a header. Without one it needs --schema.")
        boolean header = true;

        @Option(
                names = "--skip-rows",
                paramLabel = "N",
                description = "The lines above the header or the first record.")
        @Nullable
        Integer skipRows;

        @Option(names = "--null-marker", paramLabel = "TEXT", description = "Text that stands for NULL in CSV.")
        @Nullable
        String nullMarker;

        @Option(
                names = "--date-format",
                paramLabel = "PATTERN",
                description = "A spelling of dates, such as dd/MM/yyyy.")
        List<String> dateFormats = new ArrayList<>();

        @Option(names = "--timestamp-format", paramLabel = "PATTERN", description = "A spelling of timestamps.")
        List<String> timestampFormats = new ArrayList<>();

        @Option(names = "--decimal-mark", paramLabel = ".|,", description = "The decimal mark of numbers in text.")
        @Nullable
        String decimalMark;

        @Option(
                names = "--max-bad-records",
                paramLabel = "N",
                description = "How many bad records may be kept aside. Default: 0.")
        @Nullable
        Integer maxBadRecords;

        @Mixin
        LayoutFlags layout = new LayoutFlags();

        final <I extends Ingest<I>> void run(Engine engine, String table, I start) {
            I step = header ? start : start.withoutHeader();
            step = ifGiven(step, format, (on, text) -> on.format(Spellings.constant(Format.class, text)));
            step = ifGiven(step, schema, (on, text) -> on.schema(text));
            step = ifGiven(step, delimiter, (on, text) -> on.delimiter(text));
            step = ifGiven(step, encoding, (on, text) -> on.encoding(text));
            step = ifGiven(
                    step, compression, (on, text) -> on.compression(Spellings.constant(Compression.class, text)));
            step = ifGiven(step, skipRows, (on, lines) -> on.skipRows(lines));
            step = ifGiven(step, nullMarker, (on, text) -> on.nullMarker(text));
            step = ifGiven(step, decimalMark, (on, text) -> on.decimalMark(Spellings.mark(text)));
            step = ifGiven(step, maxBadRecords, (on, records) -> on.maxBadRecords(records));
            step = step.dateFormat(dateFormats.toArray(String[]::new))
                    .timestampFormat(timestampFormats.toArray(String[]::new));
            for (Map.Entry<String, String> rename : renames.entrySet()) {
                step = step.rename(rename.getKey(), rename.getValue());
            }
            for (Map.Entry<String, String> type : types.entrySet()) {
                step = step.type(type.getKey(), type.getValue());
            }
            for (Map.Entry<String, String> column : derived.entrySet()) {
                step = step.derive(column.getKey(), column.getValue());
            }
            Job job = ifGiven(
                    Varve.job().table(table, step.layout(layout.stated())),
                    zone,
                    (on, text) -> on.zone(Spellings.zone(text)));
            RunOptions options = rebuild ? options(Map.of()).rebuild() : options(Map.of());
            report(
                    engine,
                    on -> verify ? on.verify(job, options) : dryRun ? on.plan(job, options) : on.run(job, options));
        }

        /** The last argument. Those before it are the input. */
        static String table(List<String> arguments) {
            String table = arguments.get(arguments.size() - 1);
            if (table.matches("(?i).*\\.(csv|tsv|json|jsonl|gz|avro|parquet|orc)")) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB,
                        "the last argument, " + table + ", looks like a file",
                        "end with the table to write, such as app.events");
            }
            return table;
        }

        static String[] input(List<String> arguments) {
            return arguments.subList(0, arguments.size() - 1).toArray(String[]::new);
        }
    }

    @Command(
            name = "migrate",
            description =
                    "Keep one partitioned table in step with date-named shards, proving each before it is committed.",
            footer = {
                "  varve migrate 'exports/events_{yyyyMMdd}' app.events --dry-run",
                "  varve migrate 'logs/{yyyy}/{MM}/{dd}/*.json.gz' app.logs --types zip=string",
                "  varve migrate 'ga/events_{yyyyMMdd}' 'ga/events_intraday_{yyyyMMdd}' app.events"
            })
    static final class Migrate extends OneStep {
        @Parameters(
                arity = "2..*",
                paramLabel = "PATTERN... TABLE",
                hideParamSyntax = true,
                description = "The shards' patterns in order of precedence, then the table.")
        List<String> arguments = new ArrayList<>();

        @Option(
                names = "--date-column",
                paramLabel = "NAME",
                description = "The column for each row's shard date. Default: shard_date.")
        @Nullable
        String dateColumn;

        @Option(
                names = "--gaps",
                paramLabel = "report|fail",
                description = "What to do when shards are missing. Default: report.")
        @Nullable
        String gaps;

        @Option(names = "--jdbc-url", paramLabel = "URL", description = "The database whose tables are the shards.")
        @Nullable
        String url;

        @Option(names = "--jdbc-user", paramLabel = "NAME", description = "The user to connect as.")
        @Nullable
        String user;

        @Option(
                names = "--jdbc-password-env",
                paramLabel = "NAME",
                description = "The environment variable that holds the password.")
        @Nullable
        String passwordEnv;

        @Override
        void execute(Engine engine) {
            Migration migration = ifGiven(Varve.migrate(input(arguments)), dateColumn, Migration::dateColumn);
            migration = ifGiven(migration, gaps, (on, text) -> on.gaps(Spellings.constant(Gaps.class, text)));
            migration = ifGiven(
                    migration,
                    url,
                    (on, text) -> on.jdbc(
                            ifGiven(ifGiven(Varve.jdbc(text), user, Jdbc::user), passwordEnv, Jdbc::passwordEnv)));
            run(engine, table(arguments), migration);
        }
    }

    @Command(
            name = "load",
            description = "Load files that are no shards into a table, or into one partition of it.",
            footer = {
                "  varve load users.csv dim.users",
                "  varve load 'drops/*.json' app.orders --mode append --schema orders.json"
            })
    static final class LoadFiles extends OneStep {
        @Parameters(
                arity = "2..*",
                paramLabel = "FILES... TABLE",
                hideParamSyntax = true,
                description = "Files, folders or patterns with a *, then the table.")
        List<String> arguments = new ArrayList<>();

        @Option(
                names = "--mode",
                paramLabel = "MODE",
                description = "replace, append or ifEmpty. Needed when the table exists.")
        @Nullable
        String mode;

        @Override
        void execute(Engine engine) {
            String table = table(arguments);
            if (mode == null && exists(engine, TableName.of(table).table())) {
                throw new VarveException(
                        ErrorCode.INVALID_JOB,
                        table + " exists",
                        "say what to do with its rows: --mode replace, append or ifEmpty");
            }
            run(
                    engine,
                    table,
                    ifGiven(
                            Varve.load(input(arguments)),
                            mode,
                            (on, text) -> on.mode(Spellings.constant(LoadMode.class, text))));
        }

        private static boolean exists(Engine engine, String table) {
            try {
                return engine.table(table).version() >= 0;
            } catch (VarveException e) {
                if (e.code() != ErrorCode.UNKNOWN_SOURCE) {
                    throw e;
                }
                return false;
            }
        }
    }
}
