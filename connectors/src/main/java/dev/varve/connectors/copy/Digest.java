package dev.varve.connectors.copy;

import static org.apache.spark.sql.functions.lit;

import dev.varve.api.spi.Words;
import dev.varve.connectors.spark.ListedFiles;
import dev.varve.connectors.spark.RowHash;
import dev.varve.connectors.spark.parquet.HashedColumns;
import java.io.Serializable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;

/** How many rows there are, and the sum of their hashes. It ignores their order, and notices a repeated row. */
public record Digest(long rows, long sum) implements Serializable {
    public static final Digest EMPTY = new Digest(0, 0);

    public static Digest parse(long rows, String text) {
        return new Digest(rows, HexFormat.fromHexDigitsToLong(text));
    }

    public Digest plus(Digest other) {
        return new Digest(rows + other.rows, sum + other.sum);
    }

    public Digest minus(Digest other) {
        return new Digest(rows - other.rows, sum - other.sum);
    }

    /** Reads every row of a Dataset. */
    public static Digest of(Dataset<Row> rows) {
        return byTag(List.of(rows.withColumn(ListedFiles.TAG, lit(0)))).getOrDefault(0, EMPTY);
    }

    public String text() {
        return HexFormat.of().toHexDigits(sum);
    }

    /** Reads every row of Datasets that end with {@link ListedFiles#TAG}, in one Spark job, and digests them by tag. */
    public static Map<Integer, Digest> byTag(List<Dataset<Row>> parts) {
        Map<Integer, Digest> digests = new HashMap<>();
        TaggedRows.map(parts, schema -> rows -> List.of(digest(rows, schema)).iterator())
                .forEach(found -> found.forEach((tag, digest) -> digests.merge(tag, digest, Digest::plus)));
        return digests;
    }

    /** For each tag, the sum of each column's own hashes. Unlike a digest, these do not notice values that change rows. */
    public static Map<Integer, long[]> byColumn(Dataset<Row> tagged) {
        Map<Integer, long[]> sums = new HashMap<>();
        TaggedRows.map(
                        List.of(tagged),
                        schema -> rows -> List.of(sumColumns(rows, schema)).iterator())
                .forEach(found -> found.forEach((tag, some) -> {
                    long[] all = sums.computeIfAbsent(tag, unused -> new long[some.length]);
                    Arrays.setAll(all, column -> all[column] + some[column]);
                }));
        return sums;
    }

    private static HashMap<Integer, long[]> sumColumns(Iterator<InternalRow> rows, StructType schema) {
        HashMap<Integer, long[]> sums = new HashMap<>();
        RowHash hash = new RowHash(schema);
        int columns = schema.size();
        while (rows.hasNext()) {
            InternalRow row = rows.next();
            long[] own = sums.computeIfAbsent(row.getInt(columns), unused -> new long[columns]);
            for (int column = 0; column < columns; column++) {
                own[column] += hash.of(row, column);
            }
        }
        return sums;
    }

    /** The same digests, with no value of a Parquet file taken from the decoder that reads it for a table. */
    public static Map<Integer, Digest> bySecondDecoder(List<Dataset<Row>> parts) {
        return byTag(parts.stream().map(HashedColumns::of).toList());
    }

    private static HashMap<Integer, Digest> digest(Iterator<InternalRow> rows, StructType schema) {
        HashMap<Integer, Digest> digests = new HashMap<>();
        RowHash hash = new RowHash(schema);
        int tagAt = schema.size();
        int tag = 0;
        long count = 0;
        long sum = 0;
        while (rows.hasNext()) {
            InternalRow row = rows.next();
            if (row.getInt(tagAt) != tag) {
                digests.merge(tag, new Digest(count, sum), Digest::plus);
                tag = row.getInt(tagAt);
                count = 0;
                sum = 0;
            }
            count++;
            sum += hash.of(row);
        }
        digests.merge(tag, new Digest(count, sum), Digest::plus);
        return digests;
    }

    @Override
    public String toString() {
        return Words.count(rows, "row") + " with digest " + text();
    }
}
