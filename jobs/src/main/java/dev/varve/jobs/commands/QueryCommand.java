package dev.varve.jobs.commands;

import dev.varve.api.Varve;
import dev.varve.jobs.output.QueryOutput;
import dev.varve.jobs.yaml.Spellings;
import dev.varve.runtime.Engine;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "query",
        description = "Run a Spark SQL query over the warehouse's tables.",
        footer = {
            "  varve query 'select name, count(*) from app.events group by 1'",
            "  varve query 'select * from mart.active' --format csv > active.csv"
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

    @Override
    void execute(Engine engine) {
        (root.json ? QueryOutput.JSON : format)
                .print(engine.query(sql, Varve.job().zone(Spellings.zone(zone)), options(variables)), out(), err());
    }
}
