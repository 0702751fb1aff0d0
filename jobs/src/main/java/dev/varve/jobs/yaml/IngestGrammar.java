package dev.varve.jobs.yaml;

import dev.varve.api.Compression;
import dev.varve.api.Format;
import dev.varve.api.Gaps;
import dev.varve.api.Ingest;
import dev.varve.api.Jdbc;
import dev.varve.api.Load;
import dev.varve.api.LoadMode;
import dev.varve.api.Migration;
import dev.varve.api.Varve;
import java.util.List;

/** The keys of migrations and loads. */
final class IngestGrammar {
    private static final String FROM = "from";

    private IngestGrammar() {}

    static Migration migrate(Yaml yaml) {
        Grammar<Migration> grammar = IngestGrammar.<Migration>shared("migrate")
                .text("dateColumn", Migration::dateColumn)
                .choice("gaps", Gaps.class, Migration::gaps)
                .key("jdbc", (migration, database) -> migration.jdbc(jdbc(database)));
        return grammar.read(yaml, () -> {
            Yaml from = grammar.required(yaml, FROM);
            return from.isMap()
                    ? from.fold(
                            Varve.migrate(),
                            (migration, origin, patterns) -> migration.origin(origin, patterns.texts()))
                    : Varve.migrate(from.texts());
        });
    }

    static Load load(Yaml yaml) {
        Grammar<Load> grammar = IngestGrammar.<Load>shared("load").choice("mode", LoadMode.class, Load::mode);
        return grammar.read(yaml, () -> Varve.load(grammar.required(yaml, FROM).texts()));
    }

    private static Jdbc jdbc(Yaml yaml) {
        Grammar<Jdbc> grammar = new Grammar<Jdbc>("jdbc")
                .allow(List.of("url"))
                .text("user", Jdbc::user)
                .text("passwordEnv", Jdbc::passwordEnv);
        return grammar.read(yaml, () -> Varve.jdbc(grammar.required(yaml, "url").text()));
    }

    private static <I extends Ingest<I>> Grammar<I> shared(String kind) {
        return new Grammar<I>(kind)
                .allow(List.of(FROM))
                .choice("format", Format.class, (step, format) -> step.format(format))
                .text("schema", (step, schema) -> step.schema(schema))
                .each("rename", (step, column, name) -> step.rename(column, name.text()))
                .each("types", (step, column, type) -> step.type(column, type.text()))
                .each("derive", (step, name, sql) -> step.derive(name, sql.text()))
                .text("delimiter", (step, delimiter) -> step.delimiter(delimiter))
                .text("encoding", (step, charset) -> step.encoding(charset))
                .choice("compression", Compression.class, (step, compression) -> step.compression(compression))
                .key("header", (step, header) -> header.truth() ? step : step.withoutHeader())
                .integer("skipRows", (step, lines) -> step.skipRows(lines))
                .key("nullMarker", (step, marker) -> step.nullMarker(marker.literal()))
                .key("dateFormat", (step, patterns) -> step.dateFormat(patterns.texts()))
                .key("timestampFormat", (step, patterns) -> step.timestampFormat(patterns.texts()))
                .text("decimalMark", (step, mark) -> step.decimalMark(Spellings.mark(mark)))
                .integer("maxBadRecords", (step, records) -> step.maxBadRecords(records));
    }
}
