package dev.varve.connectors.delta;

import com.google.common.base.Preconditions;
import dev.varve.connectors.spark.BatchScan;
import dev.varve.connectors.spark.Scala;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.FileSourceScanExec;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.sources.IsNotNull;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** One scan that has all rows of some files of a table's version, with the columns of several other scans. */
public record CommonScan(BatchScan scan) {
    /**
     * The version that a scan reads, if a common scan can stand in for it. None can where a filter lets the reader skip
     * part of a file, or where Delta has added a column to tell deleted rows by.
     */
    public static Optional<TableVersion> versionOf(BatchScan own) {
        FileSourceScanExec scan = own.scan();
        return SkippingIndex.of(scan.relation().location())
                .map(SkippingIndex::table)
                .filter(table -> Scala.list(scan.pushedDownFilters()).stream().allMatch(IsNotNull.class::isInstance)
                        && List.of(table.schema().fieldNames()).containsAll(columns(own)));
    }

    /** The scans must have one {@link #versionOf version}, all of these files, and the same type for the same column. */
    public static CommonScan of(List<BatchScan> scans, Set<String> files) {
        HadoopFsRelation first = scans.get(0).scan().relation();
        StructField[] fields = scans.stream()
                .flatMap(own -> Stream.of(own.scan().requiredSchema().fields()))
                .distinct()
                .toArray(StructField[]::new);
        BatchScan common = BatchScan.of(first.sparkSession()
                        .baseRelationToDataFrame(first.copy(
                                first.location(),
                                first.partitionSchema(),
                                new StructType(fields),
                                first.bucketSpec(),
                                first.fileFormat(),
                                first.options(),
                                first.sparkSession())))
                .orElseThrow()
                .only(files::contains);
        Preconditions.checkState(
                common.steps().conditions().isEmpty() && common.files().keySet().equals(files),
                "a common scan would not have just the rows of its files");
        return new CommonScan(common);
    }

    /** For each column of another scan's batches, its place in this one's. */
    public List<Integer> placesOf(BatchScan own) {
        return columns(own).stream().map(columns(scan)::indexOf).toList();
    }

    private static List<String> columns(BatchScan of) {
        return Scala.list(of.scan().output()).stream().map(Attribute::name).toList();
    }
}
