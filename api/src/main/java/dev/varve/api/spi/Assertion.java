package dev.varve.api.spi;

import java.util.List;

/** What a check demands. */
public sealed interface Assertion {
    /** No row has NULL in any of the columns. */
    record NotNull(List<String> columns) implements Assertion {}

    /** No two rows agree in all of the columns. */
    record Unique(List<String> columns) implements Assertion {}

    /** The condition is not false of any row. */
    record Expect(String condition) implements Assertion {}

    /** The table has at least this many rows. */
    record MinRows(long rows) implements Assertion {}

    /** Each row's values in the columns, unless one is NULL, are those of some row of a table in its key. */
    record References(List<String> columns, String table, List<String> key) implements Assertion {}

    /** Another, which only warns when it does not hold. */
    record Warning(Assertion assertion) implements Assertion {}

    /** What must hold, whatever follows if it does not. */
    default Assertion demand() {
        return this instanceof Warning warning ? warning.assertion() : this;
    }

    /** The source has a row at most this many days old. */
    record Fresh(int days) implements Assertion {}
}
