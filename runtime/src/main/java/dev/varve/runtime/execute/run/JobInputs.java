package dev.varve.runtime.execute.run;

import dev.varve.api.spi.Settings;
import dev.varve.connectors.shards.FileNames;
import dev.varve.runtime.execute.JobTable;
import dev.varve.runtime.observe.source.Sources;
import dev.varve.runtime.observe.table.Targets;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/**
 * What a job's tables read.
 *
 * @param names by table, with the job's own tables under their own names. A pattern of paths is among them whichever of those it matches, as it lists a real folder
 * @param hiding the tables whose SQL may read more
 */
public record JobInputs(Map<String, List<String>> names, Set<String> hiding) {

    /** It reads no table. */
    public static JobInputs of(Targets targets, Sources sources) {
        JobGraph graph = new JobGraph(targets, sources);
        Map<String, List<String>> names = new HashMap<>();
        Set<String> hiding = new HashSet<>();
        for (JobTable table : graph.selected(Settings.NONE)) {
            names.put(
                    table.target().name(),
                    Stream.concat(
                                    graph.namesReadBy(table).stream(),
                                    table.patterns().filter(JobInputs::isOutsideWarehouse))
                            .distinct()
                            .toList());
            if (table.hidesNames()) {
                hiding.add(table.target().name());
            }
        }
        return new JobInputs(names, hiding);
    }

    private static boolean isOutsideWarehouse(String pattern) {
        return FileNames.isPath(pattern) || !pattern.contains(".");
    }
}
