package dev.varve.jobs.commands;

import dev.varve.api.Job;
import dev.varve.api.RunOptions;
import dev.varve.api.Varve;
import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.jobs.output.QueryOutput;
import dev.varve.jobs.yaml.Spellings;
import dev.varve.runtime.Engine;
import dev.varve.runtime.report.CostRecord;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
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

    @Option(
            names = "--zone",
            paramLabel = "ZONE",
            description = "The zone that timestamps are read and shown in. Default: UTC.")
    String zone = "UTC";

    @Option(names = "--var", paramLabel = "NAME=VALUE", description = "Bind :NAME.")
    Map<String, String> variables = new LinkedHashMap<>();

    @Option(names = "--dry-run", description = "Say which files it would open, and read none.")
    boolean dryRun;

    @Option(
            names = "--max-bytes",
            paramLabel = "N",
            description = "Refuse a query whose files come to more than this, such as 20GB.")
    @Nullable
    String maxBytes;

    @Option(
            names = "--into",
            paramLabel = "TABLE",
            description = "Write the rows as this table, in place of those that it has.")
    @Nullable
    String into;

    @Mixin
    LayoutFlags layout = new LayoutFlags();

    @Override
    void execute(Engine engine) {
        Job job = Varve.job().zone(Spellings.zone(zone));
        RunOptions options = Flags.limited(options(variables), maxBytes);
        if (into == null && !layout.stated().equals(Varve.layout())) {
            throw new VarveException(ErrorCode.INVALID_JOB, "a layout needs a table to lay out", "give --into TABLE");
        }
        if (dryRun) {
            CostRecord cost = CostRecord.of(engine.cost(sql, job, options));
            out().println(root.json ? cost.json() : "would read " + cost);
        } else if (into != null) {
            Job writing = job.table(into, Varve.sql(sql).layout(layout.stated()));
            report(engine, on -> on.run(writing, options.rebuild()));
        } else {
            (root.json ? QueryOutput.JSON : format).print(engine.query(sql, job, options), out(), err());
        }
    }
}
