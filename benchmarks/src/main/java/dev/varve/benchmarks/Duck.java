package dev.varve.benchmarks;

import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;

/** DuckDB over a migrated table's Parquet files, with as many threads as Spark has. */
final class Duck implements AutoCloseable {
    private final Connection connection = DriverManager.getConnection("jdbc:duckdb:");

    Duck(Path table) throws SQLException {
        execute("SET threads = " + Runtime.getRuntime().availableProcessors());
        execute("CREATE VIEW events AS SELECT " + Baselines.duckColumns() + " FROM read_parquet("
                + literal(table.resolve("shard_date=*/*.parquet")) + ", hive_partitioning = true)");
    }

    /** Keeps the result in memory. */
    void compute(String query) {
        execute("CREATE OR REPLACE TEMP TABLE result AS " + query);
    }

    /** Writes the last result, and returns its path. */
    String export(Path file) {
        execute("COPY result TO " + literal(file));
        return file.toString();
    }

    private static String literal(Path path) {
        return "'" + path.toString().replace("'", "''") + "'";
    }

    private void execute(String sql) {
        try (java.sql.Statement statement = connection.createStatement()) {
            statement.execute(sql);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public void close() throws SQLException {
        connection.close();
    }
}
