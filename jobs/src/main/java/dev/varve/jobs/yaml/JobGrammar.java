package dev.varve.jobs.yaml;

import dev.varve.api.Check;
import dev.varve.api.Compression;
import dev.varve.api.Extract;
import dev.varve.api.Format;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import java.time.DayOfWeek;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The keys of a job and of its tables. Like the other grammars it only calls the DSL, which alone has defaults. */
final class JobGrammar {
    private JobGrammar() {}

    static Job job(Yaml yaml) {
        return new Grammar<Job>("a job")
                .integer("version", (job, version) -> {
                    if (version != 1) {
                        throw new VarveException(
                                ErrorCode.UNSUPPORTED_VERSION,
                                "this Varve reads job files of version 1, not " + version,
                                "write version: 1, or upgrade Varve");
                    }
                    return job;
                })
                .text("zone", (job, zone) -> job.zone(Spellings.zone(zone)))
                .choice("weekStart", DayOfWeek.class, Job::weekStart)
                .each("vars", (job, name, value) -> job.var(name, value.text()))
                .each("tables", (job, name, table) -> job.table(name, table(table)))
                .read(yaml, Varve::job);
    }

    private static Step<?> table(Yaml yaml) {
        Map<String, Function<Yaml, Step<?>>> kinds = Map.of(
                "migrate",
                IngestGrammar::migrate,
                "load",
                IngestGrammar::load,
                "aggregate",
                RecipeGrammar::aggregate,
                "pivot",
                RecipeGrammar::pivot,
                "cohort",
                RecipeGrammar::cohort,
                "retention",
                RecipeGrammar::retention,
                "trailing",
                RecipeGrammar::trailing,
                "select",
                RecipeGrammar::select,
                "sql",
                RecipeGrammar::sql);
        return new Grammar<Step<?>>("a table")
                .key("layout", (step, layout) -> step.layout(LayoutGrammar.layout(layout)))
                .key("checks", JobGrammar::checks)
                .key(
                        "extract",
                        (step, extracts) ->
                                extracts.<Step<?>>foldItems(step, (on, extract) -> on.extract(extract(extract))))
                .integer("revision", (step, revision) -> step.revision(revision))
                .read(yaml, kinds);
    }

    private static Step<?> checks(Step<?> unchecked, Yaml checks) {
        Step<?> step = unchecked;
        for (Yaml check : checks.items()) {
            step = step.check(new Grammar<Check>("a check")
                    .read(
                            check,
                            Map.of(
                                    "notNull", columns -> Varve.notNull(columns.texts()),
                                    "unique", columns -> Varve.unique(columns.texts()),
                                    "expect", sql -> Varve.expect(sql.text()),
                                    "minRows", rows -> Varve.minRows(rows.number()),
                                    "fresh", age -> Varve.fresh(Spellings.window(age.text())))));
        }
        return step;
    }

    private static Extract extract(Yaml yaml) {
        Grammar<Extract> grammar = new Grammar<Extract>("an extract")
                .allow(List.of("to"))
                .choice("format", Format.class, Extract::format)
                .choice("compression", Compression.class, Extract::compression)
                .text("where", Extract::where)
                .text("time", Extract::time)
                .text("schema", Extract::schema)
                .text("delimiter", Extract::delimiter)
                .key("header", (extract, value) -> value.truth() ? extract : extract.withoutHeader())
                .key("spreadsheet", (extract, value) -> value.truth() ? extract.spreadsheet() : extract)
                .key("overwrite", (extract, value) -> value.truth() ? extract.overwrite() : extract);
        return yaml.isMap()
                ? grammar.read(
                        yaml, () -> Varve.extract(grammar.required(yaml, "to").text()))
                : Varve.extract(yaml.text());
    }
}
