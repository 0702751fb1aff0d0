package dev.varve.connectors.publish;

import dev.varve.api.error.ErrorCode;
import dev.varve.api.error.VarveException;
import dev.varve.api.spi.Fingerprint;
import dev.varve.api.spi.Words;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.spark.sql.types.StructType;

/** One connection's view of a published table, and of the tables in which its rows are staged. */
final class SqlSession {
    /** A table as the catalog has it, with the type of each column. */
    record Found(String comment, SortedMap<String, String> columns) {}

    final Connection connection;
    final SqlVendor vendor;
    private final String schema;
    private final String name;

    /** {@code table} may have a schema before a dot. */
    SqlSession(Connection connection, String table) throws SQLException {
        String product = connection.getMetaData().getDatabaseProductName();
        this.connection = connection;
        this.vendor = SqlVendor.ALL.stream()
                .filter(known -> known.products().contains(product))
                .findFirst()
                .orElseThrow(() -> new VarveException(
                        ErrorCode.INVALID_JOB,
                        "Varve does not publish to " + product,
                        "use PostgreSQL, MariaDB or MySQL"));
        int dot = table.indexOf('.');
        this.name = table.substring(dot + 1);
        this.schema = dot >= 0
                ? table.substring(0, dot)
                : Objects.toString(vendor.altersInTransaction() ? connection.getSchema() : connection.getCatalog(), "");
        if (schema.isEmpty() || name.isEmpty()) {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    Words.quote(table) + " names no table in a schema",
                    "write it like public.active");
        }
        checkNames(Stream.of(schema, name));
        for (String setting : vendor.settings()) {
            execute(setting);
        }
    }

    void checkNames(Stream<String> names) {
        names.filter(word -> !vendor.takesName(word)).findFirst().ifPresent(word -> {
            throw new VarveException(
                    ErrorCode.INVALID_JOB,
                    "the name " + Words.quote(word) + " is too long for the database",
                    "shorten it");
        });
    }

    /** The published table, in SQL. */
    String table() {
        return beside(name);
    }

    /** Another table of the same schema, in SQL. */
    String beside(String other) {
        return vendor.quote(schema) + "." + vendor.quote(other);
    }

    /** How the names of this table's staging tables begin. */
    String stagingPrefix() {
        return "varve_" + Fingerprint.of(Stream.of(name)).substring(0, 16) + "_";
    }

    /** Drops this run's staging tables, and those that a killed run left. */
    void dropStaging() throws SQLException {
        for (List<String> found : rows(
                "SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_name LIKE ?",
                stagingPrefix() + "%")) {
            if (found.get(0).matches(stagingPrefix() + "\\p{XDigit}{32}(_old)?")) {
                execute("DROP TABLE IF EXISTS " + beside(found.get(0)));
            }
        }
    }

    /** Makes a staging table the published one. */
    void promote(String staging, boolean replacing) throws SQLException {
        execute(vendor.rename(
                vendor.quote(schema),
                vendor.quote(staging),
                vendor.quote(name),
                Optional.of(vendor.quote(staging + "_old")).filter(unused -> replacing)));
    }

    Optional<Found> describe() throws SQLException {
        List<List<String>> rows = rows(vendor.description(), name);
        SortedMap<String, String> columns = new TreeMap<>();
        rows.forEach(row -> columns.put(row.get(1), row.get(2)));
        return rows.stream().findFirst().map(row -> new Found(row.get(0), columns));
    }

    /** The database's type for each column. */
    SortedMap<String, String> typesOf(StructType columns) {
        SortedMap<String, String> types = new TreeMap<>();
        Stream.of(columns.fields()).forEach(field -> types.put(field.name(), vendor.type(field.dataType())));
        return types;
    }

    /** The rows of a query whose parameters are the schema and {@code other} in turn. NULL is empty text. */
    private List<List<String>> rows(String sql, String other) throws SQLException {
        try (PreparedStatement query = connection.prepareStatement(sql)) {
            for (int i = 0; i < StringUtils.countMatches(sql, '?'); i++) {
                query.setString(i + 1, i % 2 == 0 ? schema : other);
            }
            List<List<String>> rows = new ArrayList<>();
            try (ResultSet found = query.executeQuery()) {
                while (found.next()) {
                    List<String> row = new ArrayList<>();
                    for (int i = 1; i <= found.getMetaData().getColumnCount(); i++) {
                        row.add(Objects.toString(found.getString(i), ""));
                    }
                    rows.add(row);
                }
            }
            return rows;
        }
    }

    long count(String table) throws SQLException {
        try (Statement statement = connection.createStatement();
                ResultSet count = statement.executeQuery("SELECT count(*) FROM " + table)) {
            count.next();
            return count.getLong(1);
        }
    }

    /** Returns the number of rows that it changed. */
    long execute(String sql) throws SQLException {
        try (Statement statement = connection.createStatement()) {
            statement.setEscapeProcessing(false);
            return statement.executeLargeUpdate(sql);
        }
    }
}
