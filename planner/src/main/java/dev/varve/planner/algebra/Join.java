package dev.varve.planner.algebra;

import dev.varve.api.Capture;
import dev.varve.api.spi.Place;
import java.util.List;
import java.util.Optional;

/**
 * Adds columns from the one row of another table that matches, or NULLs. A change to that table changes the rows that hold a changed key.
 *
 * @param columns over the table's row; with none, all of its columns but the keys
 * @param asOf the time from which a row of the table holds, until its key's next
 * @param until the time at which it ceases to hold, if the table says that
 * @param of what the table has for each time, if that is stated
 * @param linking present if the table is one of identities. The node above then makes each row's person of its device's
 */
public record Join(
        Node input,
        String table,
        List<Match> keys,
        List<Field> columns,
        Optional<Sql> asOf,
        Optional<Sql> until,
        Optional<Capture> of,
        boolean required,
        Optional<Linking> linking,
        Place place)
        implements Node.Unary {
    /** Whether a row holds only until the table's next snapshot. */
    public boolean isOfSnapshots() {
        return of.equals(Optional.of(Capture.SNAPSHOTS));
    }

    /** Whether a row may cease to hold without another of its key beginning. */
    public boolean hasEnds() {
        return until.isPresent() || isOfSnapshots();
    }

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
