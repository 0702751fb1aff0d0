package dev.varve.runtime.execute.write;

import static org.apache.spark.sql.functions.count;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.struct;
import static org.apache.spark.sql.functions.when;
import static org.apache.spark.sql.functions.xxhash64;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.spi.Days;
import dev.varve.api.spi.Limits;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.copy.ShardWriter;
import dev.varve.connectors.delta.DataFile;
import dev.varve.connectors.delta.TableWrite;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.Rows;
import dev.varve.connectors.spark.SparkTypes;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.layout.DailyRows;
import dev.varve.planner.layout.Partitions;
import dev.varve.planner.layout.TableLayout;
import dev.varve.runtime.observe.store.Layouts;
import dev.varve.runtime.observe.table.PartitionColumn;
import dev.varve.runtime.observe.table.Target;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Writes rows as files that suit a layout: one for each partition, sorted, and several for a partition that is large. */
public record LayoutWriter(Target target, TableWrite write, TableLayout layout) {
    private static final String ROW_GROUP_SETTING = "parquet.block.row.count.limit";

    private static final long ROW_GROUPS = 8;
    private static final long LEAST_ROW_GROUP = 10_000;

    /**
     * Says that some rows {@linkplain DailyRows#fit fit} the layout.
     *
     * @param gathered whether each day's rows come from one task already, with no others between them
     */
    record Known(DailyRows days, boolean gathered) {}

    /** Reads the written files back, and throws unless they hold the very rows that were given. */
    public List<DataFile> stageProven(Dataset<Row> rows, List<DataFile> staying) {
        List<DataFile> files = stage(rows, staying);
        Committer.discardingOnFailure(target, () -> files, () -> {
            target.reached("proving");
            Digest given = Digest.of(rows);
            Digest written = Digest.of(write.read(files).select(Rows.columns(List.of(rows.columns()))));
            if (!given.equals(written)) {
                throw ErrorCode.VERIFICATION_FAILED.failure(
                        "the proof failed: there are " + given + ", and the written files have " + written,
                        "nothing was committed; check the storage, and run again");
            }
        });
        return files;
    }

    /** Runs the rows more than once. {@code staying} are the table's files that will be there beside the new ones. */
    public List<DataFile> stage(Dataset<Row> own, List<DataFile> staying) {
        target.reached("writing");
        if (!layout.arrangesRows()) {
            return write.stage(own);
        }
        SparkSession spark = own.sparkSession();
        Dataset<Row> rows = new PartitionColumn(layout).attach(own);
        Column key = functions.to_json(struct(Stream.concat(
                        Stream.of(lit(0).as("_")),
                        layout.partitionColumns().stream().map(Rows::column))
                .toArray(Column[]::new)));
        Column[] partitionColumns = Rows.columns(layout.partitionColumns());
        Column[] texts = Stream.of(partitionColumns)
                .map(column -> column.cast(DataTypes.StringType))
                .toArray(Column[]::new);
        List<Row> counts = rows.groupBy(partitionColumns)
                .agg(count(lit(1)).as("(rows)"))
                .select(key, Rows.column("(rows)"), functions.array(texts))
                .takeAsList(Limits.PARTITIONS + 3);
        new Partitions(layout)
                .checkCount(Stream.concat(
                        staying.stream().map(DataFile::partition),
                        counts.stream().map(row -> values(row.getList(2)))));
        long perFile = Layouts.rowsPerFile(spark, own.schema());
        long total = counts.stream().mapToLong(row -> row.getLong(1)).sum();
        Object[] large = counts.stream()
                .filter(row -> row.getLong(1) > perFile)
                .map(row -> row.getString(0))
                .toArray();
        int files = Math.toIntExact(total / perFile + 1);
        Dataset<Row> shuffled = large.length > 0
                ? spread(rows, key.isin(large), files)
                : partitionColumns.length == 0 ? rows.repartition(1) : byPartition(rows, files, counts.size());
        Dataset<Row> sorted = shuffled.sortWithinPartitions(
                Rows.columns(Stream.concat(layout.partitionColumns().stream(), layout.cluster().stream())
                        .distinct()
                        .toList()));
        // Readers skip by row group, so a clustered file has several.
        long rowGroup =
                Math.max(LEAST_ROW_GROUP, Math.min(perFile, total / Math.max(1, counts.size())) / ROW_GROUPS + 1);
        return write.stage(Rows.under(
                layout.cluster().isEmpty() ? Map.of() : Map.of(ROW_GROUP_SETTING, String.valueOf(rowGroup)), sorted));
    }

    /** Runs the rows once, and counts none. */
    List<DataFile> stage(Dataset<Row> own, Known known) {
        DailyRows days = known.days();
        target.reached("writing");
        SparkSession spark = own.sparkSession();
        long perFile = Layouts.rowsPerFile(spark, own.schema());
        Dataset<Row> rows = new PartitionColumn(layout).attach(own);
        String partition = layout.partitionColumns().get(0);
        Dataset<Row> arranged = known.gathered()
                ? rows
                : byPartition(rows, Math.toIntExact(days.rows() / perFile + 1), days.days())
                        .sortWithinPartitions(Rows.column(partition));
        // Delta's own writer would work out statistics row by row, where a file's footer has them.
        StructType stored =
                Structs.where(write.schema(), column -> !column.name().equals(partition));
        Column tag = functions
                .coalesce(functions.unix_date(Rows.column(partition)), lit(Days.UNDATED))
                .as(ListedFiles.TAG);
        ShardWriter writer = new ShardWriter(
                spark,
                stored.asNullable(),
                new DayFolders(target.location().toUri(), partition),
                layout.ownColumns(),
                perFile);
        return writer
                .rewrite(
                        List.of(arranged.select(ArrayUtils.add(Rows.columns(List.of(stored.fieldNames())), tag))),
                        Set.of())
                .stream()
                .map(ShardWriter.Written::file)
                .toList();
    }

    private record DayFolders(URI table, String column) implements ShardWriter.Homes {
        @Override
        public ShardWriter.Home of(int day) {
            return new ShardWriter.Home(
                    table,
                    day == Days.UNDATED
                            ? Map.of()
                            : Map.of(column, Days.date(day).toString()));
        }
    }

    private Dataset<Row> byPartition(Dataset<Row> rows, int files, int partitions) {
        int usualTasks = rows.sparkSession().sessionState().conf().numShufflePartitions();
        return rows.repartition(
                Math.max(files, Math.min(partitions, usualTasks)), Rows.columns(layout.partitionColumns()));
    }

    /** Cuts the large partitions by their cluster columns and, where one key has many rows, by a hash. Others stay whole. */
    private Dataset<Row> spread(Dataset<Row> rows, Column isLarge, int tasks) {
        Column hash = xxhash64(Stream.concat(
                        Stream.of(lit(0)),
                        Stream.of(rows.schema().fields())
                                .filter(field -> SparkTypes.isOrderable(field.dataType()))
                                .map(field -> Rows.column(field.name())))
                .toArray(Column[]::new));
        Stream<Column> cuts = Stream.concat(layout.cluster().stream().map(Rows::column), Stream.of(hash))
                .map(column -> when(isLarge, column));
        Stream<Column> partitions = layout.partitionColumns().stream().map(Rows::column);
        return rows.repartitionByRange(tasks, Stream.concat(partitions, cuts).toArray(Column[]::new));
    }

    private Map<String, String> values(List<@Nullable String> partition) {
        return IntStream.range(0, partition.size())
                .filter(i -> partition.get(i) != null)
                .boxed()
                .collect(Collectors.toMap(layout.partitionColumns()::get, partition::get));
    }
}
