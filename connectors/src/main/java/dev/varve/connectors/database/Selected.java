package dev.varve.connectors.database;

import dev.varve.api.spi.Type;
import dev.varve.connectors.encoding.Logical;
import java.util.Optional;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/**
 * How one column is fetched so that its driver changes no value.
 *
 * @param sql what the database is asked for
 * @param stored what Spark takes that for
 * @param logical what it, or each of its elements, stands for, where that is something else
 */
record Selected(String sql, DataType stored, Optional<Logical> logical) {
    static Selected plain(String sql, DataType stored) {
        return new Selected(sql, stored, Optional.empty());
    }

    static Selected text(String sql, Logical logical) {
        return new Selected(sql, DataTypes.StringType, Optional.of(logical));
    }

    /** A decimal of over 38 digits is text. Spark's own reader would give up its decimals first. */
    static Selected wideDecimal(String sql, Vendor.Described column) {
        int most = Type.Numeric.MAX_PRECISION;
        return text(
                sql,
                Logical.text(Logical.Kind.SPELLED, 0)
                        .formerly(new Type.Numeric(
                                most, Math.min(most, Math.max(0, column.scale() - column.precision() + most)))));
    }
}
