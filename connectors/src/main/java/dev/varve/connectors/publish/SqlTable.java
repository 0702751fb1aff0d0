package dev.varve.connectors.publish;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.connectors.copy.Digest;
import dev.varve.connectors.database.Login;
import dev.varve.connectors.publish.SqlSession.Found;
import java.sql.SQLException;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.function.MapPartitionsFunction;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Encoders;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.slf4j.LoggerFactory;

/**
 * A table in a database that Varve keeps equal to one of its own. Executors load a staging table, and one transaction
 * then moves its rows over. The table's comment says whose it is, and bears the mark of the last delivery.
 *
 * @param owner the name of the table that is published
 */
public record SqlTable(Login login, String name, String owner) {
    private static final int MOST_CONNECTIONS = 16;

    /** Spark may run a task twice, so each staged row says which attempt wrote it. */
    private static final String ATTEMPT = "varve attempt";

    /**
     * What one delivery does.
     *
     * @param slices those whose rows are replaced; empty for all rows
     * @param expected the mark that the table must still bear, if only some slices are replaced
     * @param total the number of rows that the table must then have
     */
    public record Delivery(
            Dataset<Row> rows,
            Slicing slicing,
            Optional<Set<Integer>> slices,
            Optional<String> expected,
            String mark,
            long total) {}

    interface Work<T> {
        T in(SqlSession session) throws SQLException;
    }

    <T> T ask(String purpose, Work<T> work) {
        return login.ask(purpose + " " + name, connection -> work.in(new SqlSession(connection, name)));
    }

    /** The table's mark and its number of rows, or empty text if it has no mark. It needs no Spark. */
    public String holding() {
        return ask("look at", session -> {
            Optional<String> mark = describe(session).flatMap(this::mark);
            return mark.isEmpty() ? "" : holding(mark.get(), session.count(session.table()));
        });
    }

    public static String holding(String mark, long rows) {
        return mark + " " + rows;
    }

    /** The table's mark, if it can keep its rows and take these columns. Throws if it is not Varve's, or a name is too long. */
    public Optional<String> markFor(StructType columns) {
        return ask("look at", session -> {
            session.checkNames(Stream.of(columns.fieldNames()));
            return describe(session)
                    .filter(found -> onlyGains(found, session.typesOf(columns)))
                    .flatMap(this::mark);
        });
    }

    private Optional<Found> describe(SqlSession session) throws SQLException {
        Optional<Found> found = session.describe();
        if (found.filter(table -> !table.comment().startsWith(signature())).isPresent()) {
            throw new VarveException(
                    ErrorCode.WOULD_LOSE_DATA,
                    this + " exists, and Varve did not make it from " + owner,
                    "choose another table, or drop that one");
        }
        return found;
    }

    private String signature() {
        return "Published by Varve from " + owner.replaceAll("[^\\p{L}\\p{N}_./-]", "_") + "; ";
    }

    private String comment(String mark, SortedMap<String, String> columns) {
        return signature() + "keep this comment: "
                + Fingerprint.of(columns.entrySet().stream()).substring(0, 8) + " " + mark;
    }

    /** A table whose columns someone has changed has none. */
    private Optional<String> mark(Found found) {
        return Optional.of(StringUtils.substringAfterLast(found.comment(), " "))
                .filter(mark -> found.comment().equals(comment(mark, found.columns())));
    }

    private static boolean onlyGains(Found found, Map<String, String> wanted) {
        return wanted.entrySet().containsAll(found.columns().entrySet());
    }

    /** Returns the number of rows sent; or nothing, with the rows as they were, if the table turns out not to be as expected. */
    public Optional<Long> deliver(Delivery delivery) {
        try {
            return ask("publish to", session -> deliver(session, delivery));
        } finally {
            try {
                ask("tidy up after", session -> {
                    session.dropStaging();
                    return true;
                });
            } catch (VarveException e) {
                LoggerFactory.getLogger(SqlTable.class)
                        .warn("the next delivery drops the staging table: {}", e.problem());
            }
        }
    }

    private Optional<Long> deliver(SqlSession session, Delivery delivery) throws SQLException {
        StructType columns = delivery.rows().schema();
        SortedMap<String, String> types = session.typesOf(columns);
        SqlVendor vendor = session.vendor;
        Optional<Found> before = describe(session);
        boolean inPlace = before.filter(found -> vendor.altersInTransaction() || onlyGains(found, types))
                .isPresent();
        if (!inPlace && delivery.slices().isPresent()) {
            return Optional.empty();
        }
        String staging = session.stagingPrefix() + delivery.mark();
        String staged = session.beside(staging);
        session.execute(vendor.create(
                staged,
                Stream.of(columns.fieldNames())
                        .map(column -> vendor.quote(column) + " " + types.get(column))
                        .collect(Collectors.joining(", ", vendor.quote(ATTEMPT) + " bigint, ", "")),
                !inPlace));
        String succeeded = load(vendor, staged, delivery.rows()).stream()
                .map(attempt -> ", " + attempt)
                .collect(Collectors.joining("", vendor.quote(ATTEMPT) + " IN (-1", ")"));
        if (inPlace) {
            return move(session, delivery, staged + " WHERE " + succeeded);
        }
        session.execute("DELETE FROM " + staged + " WHERE NOT (" + succeeded + ")");
        if (session.count(staged) != delivery.total()) {
            return Optional.empty();
        }
        session.execute("ALTER TABLE " + staged + " DROP COLUMN " + vendor.quote(ATTEMPT));
        session.execute(vendor.comment(staged, comment(delivery.mark(), types)));
        session.promote(staging, describe(session).isPresent());
        return Optional.of(delivery.total());
    }

    /** Returns the attempts that succeeded. */
    private List<Long> load(SqlVendor vendor, String staged, Dataset<Row> rows) {
        Login way = login;
        StructType columns = rows.schema();
        String purpose = "publish to " + name;
        MapPartitionsFunction<Row, Long> task = cells -> {
            long attempt = TaskContext.get().taskAttemptId();
            return !cells.hasNext()
                    ? Collections.emptyIterator()
                    : way.ask(purpose, connection -> {
                        try (java.sql.Statement statement = connection.createStatement()) {
                            for (String setting : vendor.settings()) {
                                statement.execute(setting);
                            }
                        }
                        vendor.load(connection, staged, columns, attempt, cells);
                        return List.of(attempt).iterator();
                    });
        };
        return rows.select(Cells.of(columns))
                .coalesce(MOST_CONNECTIONS)
                .mapPartitions(task, Encoders.LONG())
                .collectAsList();
    }

    /** Replaces rows in one transaction, so that indexes, grants and views stay. */
    private Optional<Long> move(SqlSession session, Delivery delivery, String staged) throws SQLException {
        SqlVendor vendor = session.vendor;
        String table = session.table();
        List<String> names = List.of(delivery.rows().columns());
        SortedMap<String, String> types = session.typesOf(delivery.rows().schema());
        session.connection.setAutoCommit(false);
        session.execute(vendor.lock(table));
        Optional<Found> found = describe(session);
        if (found.isEmpty()
                || (delivery.slices().isPresent() && !found.flatMap(this::mark).equals(delivery.expected()))) {
            session.connection.rollback();
            return Optional.empty();
        }
        Map<String, String> had = found.get().columns();
        String alterations = Stream.concat(
                        had.keySet().stream()
                                .filter(column -> !Objects.equals(had.get(column), types.get(column)))
                                .map(column -> "DROP COLUMN " + vendor.quote(column)),
                        names.stream()
                                .filter(column -> !Objects.equals(had.get(column), types.get(column)))
                                .map(column -> "ADD COLUMN " + vendor.quote(column) + " " + types.get(column)))
                .collect(Collectors.joining(", "));
        if (!alterations.isEmpty()) {
            session.execute("ALTER TABLE " + table + " " + alterations);
        }
        session.execute("DELETE FROM " + table
                + delivery.slices()
                        .map(slices -> " WHERE " + delivery.slicing().condition(vendor, slices))
                        .orElse(""));
        String list = names.stream().map(vendor::quote).collect(Collectors.joining(", "));
        long sent = session.execute("INSERT INTO " + table + " (" + list + ") SELECT " + list + " FROM " + staged);
        if (session.count(table) != delivery.total()) {
            session.connection.rollback();
            return Optional.empty();
        }
        session.execute(vendor.comment(table, comment(delivery.mark(), types)));
        session.connection.commit();
        return Optional.of(sent);
    }

    /** How the table differs from these rows, if it does. Every value is read back. */
    public Optional<String> difference(Dataset<Row> rows) {
        Digest wanted = ReadBack.digest(rows);
        return ask("read", session -> {
            Optional<Found> found = describe(session);
            if (found.filter(table -> table.columns().equals(session.typesOf(rows.schema())))
                    .isEmpty()) {
                return Optional.of(found.isEmpty() ? "it does not exist" : "it has other columns");
            }
            Digest held = ReadBack.digest(session, rows.schema());
            return Optional.of("it has " + held + ", and the table " + wanted).filter(unused -> !held.equals(wanted));
        });
    }

    @Override
    public String toString() {
        return name + " of " + login;
    }
}
