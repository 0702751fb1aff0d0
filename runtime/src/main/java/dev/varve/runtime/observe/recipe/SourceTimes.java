package dev.varve.runtime.observe.recipe;

import dev.varve.api.spi.Partitioning;
import dev.varve.api.spi.SafeNames;
import dev.varve.connectors.shards.FileNames;
import dev.varve.connectors.spark.Structs;
import dev.varve.planner.algebra.Plan;
import dev.varve.planner.algebra.UnstatedOrder;
import dev.varve.planner.lowering.Zoneless;
import dev.varve.runtime.observe.source.Source;
import dev.varve.runtime.observe.store.TableLabels;
import dev.varve.runtime.spark.Periods;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DateType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.types.TimestampNTZType;

/** What a source leaves in doubt about the time of its rows. */
record SourceTimes(Source source) {
    /** These hold the start of a row's shard or period, even where they are timestamps. */
    private static final Set<String> STARTS = Set.of("shard_time", Plan.PERIOD);

    /** As Google Analytics has it, in microseconds. */
    private static final Pattern NUMERIC_TIMESTAMP = Pattern.compile("(.*_)?(timestamp|ts)(_(micros|millis))?");

    /** Present if it has a timestamp, and no order finer than its days or hours. */
    Optional<UnstatedOrder> unstatedOrder() {
        if (source.order().isPresent() || source.time().filter(this::isExact).isPresent()) {
            return Optional.empty();
        }
        return Structs.first(
                        columns(),
                        field -> !isStart(field.name())
                                && !source.hidden().contains(field.name())
                                && holdsTimestamp(field))
                .map(field -> new UnstatedOrder(
                        source.name(), field.name(), source.time().orElse("")));
    }

    private boolean isExact(String time) {
        return !isStart(time) && Periods.isInstant(columns().apply(time).dataType());
    }

    private boolean isStart(String column) {
        return STARTS.contains(column)
                || (source.layout().partitioning().kind() == Partitioning.Kind.INGESTION
                        && source.time().equals(Optional.of(column)));
    }

    private static boolean holdsTimestamp(StructField field) {
        return field.dataType().existsRecursively(Periods::isInstant)
                || (field.dataType() instanceof LongType
                        && NUMERIC_TIMESTAMP
                                .matcher(SafeNames.fold(field.name()))
                                .matches());
    }

    /** The timestamp that may or may not be in UTC, if a time of this type is made of one. {@code paths} are what the time reads. */
    Optional<String> zoneless(DataType time, Set<String> paths) {
        return paths.stream()
                .filter(path -> Stream.of(columns().fields())
                        .filter(field ->
                                SafeNames.fold(field.name()).equals(InputColumns.root(path)) && mayBeInUtc(field))
                        .anyMatch(field -> time instanceof TimestampNTZType
                                || (time instanceof DateType && field.dataType() instanceof TimestampNTZType)))
                .findFirst();
    }

    private boolean mayBeInUtc(StructField field) {
        boolean readsParquet = source.table().isEmpty()
                && FileNames.isPath(source.name())
                && Zoneless.mayBeParquet(source.name())
                && field.dataType() instanceof TimestampNTZType;
        return readsParquet || TableLabels.zoneless(columns()).contains(field.name());
    }

    private StructType columns() {
        return source.columns().schema();
    }
}
