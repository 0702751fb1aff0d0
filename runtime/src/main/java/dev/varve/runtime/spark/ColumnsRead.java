package dev.varve.runtime.spark;

import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.delta.SkippingIndex;
import dev.varve.connectors.delta.TableVersion;
import dev.varve.connectors.spark.Scans;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;

/** The columns of Delta tables that some rows depend on. They are those that Spark would scan, so nothing is known of any operator. */
public final class ColumnsRead {
    /** By the table's id, in lower case. */
    private final Map<String, Set<String>> scanned = new HashMap<>();

    private ColumnsRead() {}

    public static ColumnsRead by(Dataset<Row> rows) {
        ColumnsRead read = new ColumnsRead();
        AnalyzedPlan plan = new AnalyzedPlan(rows);
        List<Scans.Scan> scans = Scans.of(rows);
        // The optimizer answers typeof without its column, and a recursive query plans its scans only as it runs.
        if (plan.callsTypeOf() || scans.size() != plan.relations()) {
            return read;
        }
        for (Scans.Scan scan : scans) {
            SkippingIndex.of(scan).ifPresent(index -> read.scanned
                    .computeIfAbsent(index.table().id(), unused -> new HashSet<>())
                    .addAll(scan.columns().stream().map(SafeNames::fold).toList()));
        }

        return read;
    }

    /** Every column counts of a table of which no scan was found. So do its partition columns, which a scan need not name. */
    public boolean test(TableVersion table, String column) {
        Set<String> columns = scanned.get(table.id());
        return columns == null
                || columns.contains(SafeNames.fold(column))
                || table.partitionColumns().stream().anyMatch(column::equalsIgnoreCase);
    }
}
