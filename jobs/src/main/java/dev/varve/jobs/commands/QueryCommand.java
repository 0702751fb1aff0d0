package dev.varve.jobs.commands;

import static dev.varve.api.spi.Refusals.invalid;

import dev.varve.api.Job;
import dev.varve.api.Layout;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.spi.Keys;
import dev.varve.jobs.output.QueryOutput;
import dev.varve.runtime.Engine;
import dev.varve.runtime.report.CostRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "query",
        description = "Run a Spark SQL query over the warehouse's tables.",
        footer = {
            "  varve query 'select name, count(*) from app.events group by 1'",
            "  varve query 'select * from mart.active' --format csv > active.csv",
            "  varve query 'select count(*) from `app.events$$20260301`' --dry-run"
        })
final class QueryCommand extends BaseCommand {
    @Parameters(paramLabel = "SQL", description = "A query. It cannot write.")
    String sql;

    @Option(
            names = "--format",
            paramLabel = "table|csv|json",
            description = "JSON is one object on each line. Default: table.")
    QueryOutput format = QueryOutput.TABLE;

    @Option(names = "--dry-run", description = "Say which files it would open, and read none.")
    boolean dryRun;

    @Option(
            names = "--into",
            paramLabel = "TABLE",
            description = "Write the rows as this table, in place of those that it has.")
    @Nullable
    String into;

    QueryCommand() {
        flags.add(Keys.ZONE, Keys.VARIABLES, Keys.MAX_BYTES, Keys.KEYSET).add(Layout.class);
    }

    @Override
    void execute(Engine engine) {
        Job job = flags.applyTo(Varve.job());
        RunOptions options = options();
        Layout layout = flags.applyTo(Varve.layout());
        if (into == null && !layout.equals(Varve.layout())) {
            throw invalid("a layout needs a table to lay out", "give --into TABLE");
        }
        if (dryRun) {
            CostRecord cost = CostRecord.of(engine.cost(sql, job, options));
            out().println(root.json ? cost.json() : "would read " + cost);
        } else if (into != null) {
            Job writing = job.table(into, Varve.sql(sql).layout(layout));
            report(engine, on -> on.run(writing, options.rebuild()));
        } else {
            (root.json ? QueryOutput.JSON : format).print(engine.query(sql, job, options), out(), err());
        }
    }
}
