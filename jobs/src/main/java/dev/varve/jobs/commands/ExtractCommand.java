package dev.varve.jobs.commands;

import static dev.varve.jobs.commands.Flags.ifGiven;

import dev.varve.api.Compression;
import dev.varve.api.Extract;
import dev.varve.api.Format;
import dev.varve.api.Varve;
import dev.varve.jobs.yaml.Spellings;
import dev.varve.runtime.Engine;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "extract",
        description = "Write a table as CSV, JSON lines, Avro or Parquet, in BigQuery's spellings.",
        footer = {
            "  varve extract mart.active active.csv --spreadsheet",
            "  varve extract app.events 'out/events-*.json.gz' --schema out/schema.json",
            "  varve extract app.events 'out/events_{yyyyMMdd}.parquet' --where \"name = 'purchase'\""
        })
final class ExtractCommand extends UpkeepCommands.Upkeep {
    @Parameters(index = "0", paramLabel = "TABLE", description = "Any source, with or without decorators.")
    String source;

    @Parameters(
            index = "1",
            paramLabel = "URI",
            description = "One file; a name with a * for numbered parts; or a date pattern for a file a day.")
    String to;

    @Option(
            names = "--format",
            paramLabel = "FORMAT",
            description = "csv, json, avro or parquet. Default: by extension, else csv.")
    @Nullable
    String format;

    @Option(names = "--compression", paramLabel = "KIND", description = "gzip or none. Default: by extension.")
    @Nullable
    String compression;

    @Option(names = "--where", paramLabel = "SQL", description = "Write only these rows.")
    @Nullable
    String where;

    @Option(
            names = "--time",
            paramLabel = "SQL",
            description = "What dates a row, for a date pattern. Default: the partition column.")
    @Nullable
    String time;

    @Option(names = "--schema", paramLabel = "FILE", description = "Also write a BigQuery schema file.")
    @Nullable
    String schema;

    @Option(
            names = "--delimiter",
            paramLabel = "TEXT",
            description = "What separates the fields of CSV. Default: a comma.")
    @Nullable
    String delimiter;

    @Option(
            names = "--header",
            arity = "1",
            paramLabel = "true|false",
            description = "Whether CSV gets a header. Default: true.")
    boolean header = true;

    @Option(names = "--spreadsheet", description = "In CSV, keep text that would run as a formula from doing so.")
    boolean spreadsheet;

    @Option(names = "--overwrite", description = "Replace an export of this name, and leave none of its parts.")
    boolean overwrite;

    @Option(names = "--max-bytes", paramLabel = "N", description = "Refuse to read more than this, such as 20GB.")
    @Nullable
    String maxBytes;

    @Override
    void execute(Engine engine) {
        report(engine, on -> on.extract(source, stated(), Flags.limited(options(), maxBytes)));
    }

    private Extract stated() {
        Extract extract =
                ifGiven(Varve.extract(to), format, (on, text) -> on.format(Spellings.constant(Format.class, text)));
        extract = ifGiven(
                extract, compression, (on, text) -> on.compression(Spellings.constant(Compression.class, text)));
        extract = ifGiven(extract, where, Extract::where);
        extract = ifGiven(extract, time, Extract::time);
        extract = ifGiven(extract, schema, Extract::schema);
        extract = ifGiven(extract, delimiter, Extract::delimiter);
        extract = header ? extract : extract.withoutHeader();
        extract = spreadsheet ? extract.spreadsheet() : extract;
        return overwrite ? extract.overwrite() : extract;
    }
}
