package dev.varve.connectors.publish;

import java.io.Serializable;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;

/** What differs between the databases that a table can be published to. Names that it is given are quoted already. */
interface SqlVendor extends Serializable {
    List<SqlVendor> ALL = List.of(new PostgresVendor(), new MariaDbVendor());

    /** The products' names, as their drivers give them. */
    Set<String> products();

    String quote(String name);

    /** Whether a name would be kept whole. */
    boolean takesName(String name);

    /** Makes a session strict, its zone UTC, and its wait for a lock finite. */
    List<String> settings();

    /** A column's type, as the database's catalog spells it. */
    String type(DataType type);

    /** A query of a table's comment with each column's name and type. Its parameters are the schema and the name, in turn. */
    String description();

    /** {@code lasting} says that the table is to outlive a crash. */
    String create(String table, String columns, boolean lasting);

    /** {@code text} needs no escaping. */
    String comment(String table, String text);

    /** Gives a table a name in one step. A table that had that name gets the name {@code aside}. */
    String rename(String schema, String from, String to, Optional<String> aside);

    /** Whether columns can be dropped within a transaction. */
    boolean altersInTransaction();

    /** Keeps other publishers out until the transaction or the connection ends, and lets readers in. */
    String lock(String table);

    String text(String column);

    /** The MD5 of a value's text in UTF-8, in hexadecimal. */
    String md5(String column);

    /** Adds rows of {@link Cells}, each after the number {@code attempt}, in batches. */
    void load(Connection connection, String table, StructType columns, long attempt, Iterator<Row> rows)
            throws SQLException;
}
