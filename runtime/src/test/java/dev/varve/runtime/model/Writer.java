package dev.varve.runtime.model;

import dev.varve.runtime.oracle.Event;
import dev.varve.runtime.testing.DeltaRs;
import dev.varve.runtime.testing.TestSpark;
import java.math.BigDecimal;
import java.nio.file.Path;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.delta.DeltaLog;
import scala.Option;

/** Someone other than Varve who writes Delta tables. */
interface Writer {
    /** Makes the table if there is none, with these partition columns. */
    void append(Path table, List<Event> events, List<String> partitions);

    void delete(Path table, String where);

    void update(Path table, String column, String value, String where);

    /** Updates the rows with these ids, and inserts the others. */
    void merge(Path table, List<Event> events);

    void compact(Path table);

    void restore(Path table, long version);

    void checkpoint(Path table);

    record Spark() implements Writer {
        static void sql(String statement, Path table) {
            // In any other zone, Spark would shift the rows that it rewrites from delta-rs's partitions of instants.
            SparkSession utc = ((org.apache.spark.sql.classic.SparkSession) TestSpark.SPARK).cloneSession();
            utc.conf().set("spark.sql.session.timeZone", "UTC");
            utc.sql(statement.replace("<table>", "delta.`" + table + "`"));
        }

        @Override
        public void append(Path table, List<Event> events, List<String> partitions) {
            Event.dataset(events)
                    .coalesce(2)
                    .write()
                    .format("delta")
                    .mode("append")
                    .partitionBy(partitions.toArray(String[]::new))
                    .save(table.toString());
        }

        @Override
        public void delete(Path table, String where) {
            sql("DELETE FROM <table> WHERE " + where, table);
        }

        @Override
        public void update(Path table, String column, String value, String where) {
            sql("UPDATE <table> SET " + column + " = " + value + " WHERE " + where, table);
        }

        @Override
        public void merge(Path table, List<Event> events) {
            sql(
                    "MERGE INTO <table> t USING " + TestSpark.view(Event.dataset(events))
                            + " s ON t.id = s.id WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *",
                    table);
        }

        @Override
        public void compact(Path table) {
            sql("OPTIMIZE <table>", table);
        }

        @Override
        public void restore(Path table, long version) {
            sql("RESTORE TABLE <table> TO VERSION AS OF " + version, table);
        }

        @Override
        public void checkpoint(Path table) {
            DeltaLog log = DeltaLog.forTable(TestSpark.SPARK, table.toString());
            log.checkpoint(log.update(false, Option.empty(), Option.empty()), Option.empty());
        }
    }

    record Rust(DeltaRs python) implements Writer {
        private static final String SCHEMA =
                """
                pa.schema({'id': pa.int32(), 'day': pa.date32(), 'ts': pa.timestamp('us', 'UTC'), 'wall': pa.timestamp('us'),
                    'who': pa.string(), 'account': pa.int64(), 'country': pa.string(), 'name': pa.string(), 'amount': pa.int64(),
                    'price': pa.float64(), 'fee': pa.decimal128(9, 2), 'amounts': pa.list_(pa.int64())})""";

        private static String arrow(List<Event> events) {
            List<Row> rows = events.stream().map(Event::row).toList();
            return "pa.table(%s, schema=%s)"
                    .formatted(
                            literal(IntStream.range(0, rows.get(0).size())
                                    .mapToObj(column -> rows.stream()
                                            .map(row -> row.get(column))
                                            .toList())
                                    .toList()),
                            SCHEMA);
        }

        private static String literal(Object value) {
            if (value instanceof List<?> list) {
                return list.stream().map(Rust::literal).collect(Collectors.joining(", ", "[", "]"));
            } else if (value instanceof Instant || value instanceof LocalDateTime) {
                return "datetime.fromisoformat('" + value + "')";
            } else if (value instanceof LocalDate) {
                return "date.fromisoformat('" + value + "')";
            } else if (value instanceof BigDecimal) {
                return "Decimal('" + value + "')";
            }
            return value == null ? "None" : value instanceof String ? '"' + value.toString() + '"' : value.toString();
        }

        @Override
        public void append(Path table, List<Event> events, List<String> partitions) {
            python.run(
                    table,
                    "write_deltalake(table, %s, mode='append', partition_by=%s or None)"
                            .formatted(arrow(events), literal(partitions)));
        }

        @Override
        public void delete(Path table, String where) {
            python.run(table, "DeltaTable(table).delete(%s)".formatted(literal(where)));
        }

        @Override
        public void update(Path table, String column, String value, String where) {
            python.run(
                    table,
                    "DeltaTable(table).update({%s: %s}, predicate=%s)"
                            .formatted(literal(column), literal(value), literal(where)));
        }

        @Override
        public void merge(Path table, List<Event> events) {
            python.run(
                    table,
                    "DeltaTable(table).merge(%s, 't.id = s.id', 's', 't').when_matched_update_all().when_not_matched_insert_all().execute()"
                            .formatted(arrow(events)));
        }

        @Override
        public void compact(Path table) {
            python.run(table, "DeltaTable(table).optimize.compact()");
        }

        @Override
        public void restore(Path table, long version) {
            python.run(table, "DeltaTable(table).restore(" + version + ")");
        }

        @Override
        public void checkpoint(Path table) {
            python.run(table, "DeltaTable(table).create_checkpoint()");
        }
    }
}
