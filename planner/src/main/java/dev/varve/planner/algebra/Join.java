package dev.varve.planner.algebra;

import dev.varve.api.spi.Place;
import java.util.List;

/**
 * Adds columns from the one row of another table that matches, or NULLs. A change to that table changes every row.
 *
 * @param columns over the table's row; with none, all of its columns but the keys
 */
public record Join(Node input, String table, List<Match> keys, List<Field> columns, Place place) implements Node.Unary {
    /** SQL over the input's row, and the table's column that it must equal. */
    public record Match(Sql own, Sql theirs) {
        @Override
        public String toString() {
            return own + " = " + theirs;
        }
    }

    @Override
    public <R> R accept(Visitor<R> visitor) {
        return visitor.join(this);
    }
}
