package dev.varve.api.report;

import dev.varve.api.Layout;
import java.time.LocalDate;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/** What a Delta table's log says of it. */
public interface TableInfo {
    /** The name that the table was found by. */
    String name();

    /** The URI of its folder. */
    String location();

    /** The kind of step that made it, if Varve did. */
    Optional<String> kind();

    /** Its latest version. */
    long version();

    /** Its rows, unless some file has no statistics. */
    OptionalLong rows();

    /** The number of its data files. */
    long files();

    /** The size of its data files. */
    long bytes();

    /** The last day that it covers, if it is a result with periods. */
    Optional<LocalDate> asOf();

    /** The columns that it is partitioned by. */
    List<String> partitionColumns();

    /** Its layout: the one that Varve gave it, else what a partition column of dates implies. */
    Layout layout();

    /** Its partitions, in order. A table without any has one, {@code __UNPARTITIONED__}. */
    List<PartitionInfo> partitions();

    /** Its columns. */
    List<ColumnInfo> columns();

    /** One column. */
    interface ColumnInfo {
        /** The column's name. */
        String name();

        /** Its type, as Spark SQL spells it. */
        String type();

        /** Its comment: for a pivot's column or a changed header, the original text. */
        Optional<String> comment();
    }
}
