package dev.varve.jobs.yaml;

import dev.varve.api.Check;
import dev.varve.api.Job;
import dev.varve.api.Step;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import java.time.DayOfWeek;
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
                RecipeGrammar::trailing);
        return new Grammar<Step<?>>("a table")
                .key("checks", JobGrammar::checks)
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
                                    "minRows", rows -> Varve.minRows(rows.parsed("a whole number", Long::parseLong)),
                                    "fresh", age -> Varve.fresh(Spellings.window(age.text())))));
        }
        return step;
    }
}
