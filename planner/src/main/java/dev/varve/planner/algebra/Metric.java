package dev.varve.planner.algebra;

import dev.varve.api.spi.Aggregation;
import dev.varve.api.spi.Words;
import java.util.Optional;

/** A named aggregate function. With no argument it counts rows. */
public record Metric(String name, Aggregation function, Optional<Sql> argument, Optional<Sql> condition) {
    public Metric {
        if (argument.isEmpty() && function != Aggregation.COUNT) {
            throw new IllegalArgumentException(function + " needs an argument");
        }
    }

    @Override
    public String toString() {
        return name + " = " + Words.of(function) + "(" + argument.map(Sql::text).orElse("*")
                + condition.map(sql -> " where " + sql).orElse("") + ")";
    }
}
