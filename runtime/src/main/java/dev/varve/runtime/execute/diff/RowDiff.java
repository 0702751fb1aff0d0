package dev.varve.runtime.execute.diff;

import static org.apache.spark.sql.functions.coalesce;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.first;
import static org.apache.spark.sql.functions.greatest;
import static org.apache.spark.sql.functions.last;
import static org.apache.spark.sql.functions.least;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.negate;
import static org.apache.spark.sql.functions.not;
import static org.apache.spark.sql.functions.row_number;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;

import com.google.common.collect.ObjectArrays;
import dev.varve.api.report.Difference;
import dev.varve.api.spi.MoreLists;
import dev.varve.runtime.observe.table.Comparison;
import dev.varve.runtime.spark.DisplayText;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.expressions.Window;
import org.apache.spark.sql.expressions.WindowSpec;
import org.apache.spark.storage.StorageLevel;

/**
 * Counts the rows in which two sides differ. Equal rows cancel each other one for one, so repeats count. What is left of one key
 * on both sides is changed, and the rest is added or removed. Doubles agree as they do when a table is verified. Nothing but a
 * few rows reaches the driver.
 */
final class RowDiff {
    private static final String HIDDEN = "(protected)";

    private static final int SHOWN_OF_A_KIND = 3;
    private static final int SHOWN_COLUMNS = 10;
    private static final int SHOWN_WIDTH = 40;

    /** How many more times a row is there afterwards than before. */
    private static final Column NET = col("net");

    // How many rows of a row's key are left on each side, and whether it is the one that counts them.
    private static final Column GONE = col("gone");
    private static final Column CAME = col("came");
    private static final Column COUNTS = col("counts");

    private final SharedColumns columns;
    private final Dataset<Row> both;
    private final Optional<List<Integer>> key;
    private final Predicate<String> hidden;

    /** Rows are matched by the first of {@code keys} whose columns both sides have. */
    RowDiff(Dataset<Row> before, Dataset<Row> after, List<List<String>> keys, Predicate<String> hidden) {
        this.columns = new SharedColumns(before.schema(), after.schema());
        this.hidden = hidden;
        this.both = side(before, SharedColumns.Shared::before, -1).union(side(after, SharedColumns.Shared::after, 1));
        this.key = keys.stream()
                .map(names -> names.stream().map(columns::indexOf).distinct().toList())
                .filter(places -> !places.contains(-1))
                .findFirst();
    }

    /** Columns go by their places, so that no name of the user's meets one of these. */
    private Dataset<Row> side(Dataset<Row> rows, Function<SharedColumns.Shared, Column> value, long sign) {
        return rows.select(Stream.concat(
                        places().stream().map(place -> value.apply(columns.shared.get(place))
                                .as("c" + place)),
                        Stream.of(lit(sign).as("net")))
                .toArray(Column[]::new));
    }

    private List<Integer> places() {
        return IntStream.range(0, columns.shared.size()).boxed().toList();
    }

    private static Column[] at(List<Integer> places) {
        return places.stream().map(place -> col("c" + place)).toArray(Column[]::new);
    }

    Difference find() {
        Dataset<Row> left = byKey(withoutCloseRows(withoutEqualRows())).persist(StorageLevel.DISK_ONLY());
        try {
            Column changed = least(GONE, CAME);
            Row sums = left.where(COUNTS)
                    .agg(total(CAME.minus(changed)), total(GONE.minus(changed)), total(changed))
                    .collectAsList()
                    .get(0);
            boolean differ = sums.getLong(0) + sums.getLong(1) + sums.getLong(2) > 0;
            return new Difference(
                    columns.added,
                    columns.removed,
                    columns.retyped,
                    key.map(places -> places.stream().map(this::nameAt).toList()),
                    sums.getLong(0),
                    sums.getLong(1),
                    sums.getLong(2),
                    differ && !places().stream().map(this::nameAt).allMatch(hidden) ? sample(left) : List.of());
        } finally {
            left.unpersist();
        }
    }

    private String nameAt(int place) {
        return columns.shared.get(place).name();
    }

    private static Column total(Column value) {
        return coalesce(sum(value), lit(0L));
    }

    /** Dealt out by their key, the rows need no second shuffle. */
    private Dataset<Row> withoutEqualRows() {
        Dataset<Row> dealt = key.filter(places -> !places.isEmpty())
                .map(places -> both.repartition(at(places)))
                .orElse(both);
        return dealt.groupBy(at(places())).agg(sum(NET).as("net")).where(NET.notEqual(0));
    }

    /** Among rows that are equal but for their doubles, the first of one side meets the first of the other, and so on. */
    private Dataset<Row> withoutCloseRows(Dataset<Row> rows) {
        List<Integer> inexact = places().stream()
                .filter(place -> Comparison.isInexact(both.schema().apply(place).dataType()))
                .filter(place -> !key.orElse(List.of()).contains(place))
                .toList();
        if (inexact.isEmpty()) {
            return rows;
        }
        Column[] exact =
                at(places().stream().filter(place -> !inexact.contains(place)).toList());
        WindowSpec ofSide =
                Window.partitionBy(ObjectArrays.concat(exact, NET.gt(0))).orderBy(at(inexact));
        WindowSpec pair = Window.partitionBy(ObjectArrays.concat(exact, col("number")));
        Column close = lit(true);
        for (Column value : at(inexact)) {
            Column one = first(value).over(pair);
            Column other = last(value).over(pair);
            close = close.and(one.eqNullSafe(other).or(coalesce(Comparison.areClose(one, other), lit(false))));
        }
        Column rest = sum(NET).over(pair);
        return rows.withColumn("number", row_number().over(ofSide))
                .withColumn(
                        "net",
                        when(not(close), NET)
                                .when(rest.gt(0).equalTo(NET.gt(0)), rest)
                                .otherwise(0))
                .where(NET.notEqual(0))
                .drop("number");
    }

    private Dataset<Row> byKey(Dataset<Row> rows) {
        Column gone = greatest(negate(NET), lit(0L));
        Column came = greatest(NET, lit(0L));
        if (key.isEmpty()) {
            return rows.withColumns(Map.of("gone", gone, "came", came, "counts", lit(true)));
        }
        WindowSpec ordered = Window.partitionBy(at(key.get())).orderBy(NET);
        WindowSpec whole = ordered.rowsBetween(Window.unboundedPreceding(), Window.unboundedFollowing());
        return rows.withColumns(Map.of(
                "gone",
                sum(gone).over(whole),
                "came",
                sum(came).over(whole),
                "counts",
                row_number().over(ordered).equalTo(1)));
    }

    private List<List<String>> sample(Dataset<Row> left) {
        List<Row> found = Stream.of(
                        some(left.where(GONE.equalTo(0)), lit("added"), SHOWN_OF_A_KIND),
                        some(left.where(CAME.equalTo(0)), lit("removed"), SHOWN_OF_A_KIND),
                        some(
                                left.where(least(GONE, CAME).gt(0)),
                                when(NET.lt(0), "was").otherwise("becomes"),
                                2 * SHOWN_OF_A_KIND))
                .reduce(Dataset::union)
                .orElseThrow()
                .collectAsList();
        List<Integer> shown = shownOf(found);
        List<List<String>> sample = new ArrayList<>(
                List.of(MoreLists.prepend("", shown.stream().map(this::nameAt).toList())));
        for (Row row : found) {
            sample.add(MoreLists.prepend(
                    row.getString(0),
                    shown.stream()
                            .map(place -> StringUtils.abbreviate(row.getString(place + 1), SHOWN_WIDTH))
                            .toList()));
        }
        return sample;
    }

    private Dataset<Row> some(Dataset<Row> rows, Column kind, int most) {
        Stream<Column> texts = places().stream()
                .map(place -> hidden.test(nameAt(place))
                        ? lit(HIDDEN)
                        : coalesce(
                                DisplayText.asText(
                                        col("c" + place),
                                        both.schema().apply(place).dataType()),
                                lit("NULL")));
        return rows.orderBy(ObjectArrays.concat(at(key.orElseGet(this::places)), NET))
                .limit(most)
                .select(Stream.concat(Stream.of(kind), texts).toArray(Column[]::new));
    }

    /** Of a wide table, the key comes first, and then the columns in which a row has changed. */
    private List<Integer> shownOf(List<Row> found) {
        Set<Integer> wanted = new LinkedHashSet<>(key.orElse(List.of()));
        for (int i = 1; i < found.size(); i++) {
            Row was = found.get(i - 1);
            Row now = found.get(i);
            if (was.getString(0).equals("was") && now.getString(0).equals("becomes")) {
                places().stream()
                        .filter(place -> !was.get(place + 1).equals(now.get(place + 1)))
                        .forEach(wanted::add);
            }
        }
        wanted.addAll(places());
        return wanted.stream().limit(SHOWN_COLUMNS).sorted().toList();
    }
}
